#pragma once

#include "widgets/viewspec/view_request.h"

namespace shardscope {

inline const Option sinceOption{"--since", "What to compare with",
                                "the capture to compare with; by default the one before, or the last of --against"};

/// One side of a comparison.
struct ComparedCapture {
    SourcePtr source;
    CaptureInfo info;
    std::string label;        ///< The capture's name, and its run's where there are two.
    MeasuredCapturePtr open;  ///< Set for the capture that is open, which may be a plan and so in no file.

    MeasuredCapturePtr load(const Job& job) const { return open ? open : loadCapture(*source, info.name, {}, job); }
};

struct ComparedCaptures {
    ComparedCapture before;
    ComparedCapture after;
};

/// The open capture, and one that the user chooses among the run's others and those of the second run. The earlier is
/// `before`, unless typed flags gave the order. Throws NothingToShow where there is no other.
ComparedCaptures comparedCaptures(ViewRequest& request);

}  // namespace shardscope
