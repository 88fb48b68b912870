#pragma once

#include "model/analysis/peak/failure.h"
#include "widgets/viewspec/view_request.h"

/// Which history and which moment the Peak view is about, and what it is compared with.
namespace shardscope {

inline const Option historyOption{"--history", "History",
                                  "a device's history or a program, by name; by default the worst"};
inline const Option atOption{"--at", "Moment",
                             "the entry or instruction to look at; by default the failure, else the peak"};
inline const Option baseOption{"--base", "Compared with",
                               "the history to compare with, by name; `other` and a name for one of --against"};
inline const Option baseAtOption{"--base-at", "Moment compared with", "the entry or instruction to compare with"};

/// A history with what is known of it whatever the moment.
struct AnalysedHistory {
    explicit AnalysedHistory(HistoryPtr loaded);

    /// The last failure, or else the peak.
    Moment usualMoment() const { return failure ? failure->failure.moment : peak.moment; }

    std::string key;  ///< Tells it from the other histories of the run.
    HistoryPtr history;
    HistoryPeak peak;
    std::vector<Moment> rounds;
    std::optional<Leak> leak;
    std::optional<FailureExplanation> failure;
};

/// By --history, else that of the selected device, else the worst.
std::shared_ptr<const AnalysedHistory> chosenHistory(ViewRequest& request);
/// By --at, else the selected time if the history covers it, else the usual moment.
Moment chosenMoment(ViewRequest& request, const AnalysedHistory& analysed);

struct ComparisonBase {
    HistoryPtr history;
    std::string name;  ///< Empty for the history in view.
    Moment moment = 0;
};
/// By default the second run's like history at its peak, or without one the same point of the step before.
ComparisonBase chosenBase(ViewRequest& request, const AnalysedHistory& analysed, Moment moment);

}  // namespace shardscope
