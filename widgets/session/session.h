#pragma once

#include "model/analysis/checks/findings.h"
#include "model/data/run_context.h"
#include "widgets/canvas/scene.h"
#include "widgets/session/selection.h"
#include "widgets/session/task_runner.h"

namespace shardscope {

/// The parts of a Session that can change.
enum class Aspect {
    Run = 1 << 0,  ///< Another run was opened.
    Captures = 1 << 1,
    MeasuredCapture = 1 << 2,
    Timeline = 1 << 3,
    Findings = 1 << 4,
    Other = 1 << 5,
    Array = 1 << 6,
    Device = 1 << 7,
    Moment = 1 << 8,
    Times = 1 << 9,
    Pointed = 1 << 10,
    Thresholds = 1 << 11,
    DeviceGrouping = 1 << 12,
    Following = 1 << 13,
};
Q_DECLARE_FLAGS(Aspects, Aspect)
Q_DECLARE_OPERATORS_FOR_FLAGS(Aspects)

/// The open run and the one selection that all views share. Views never call each other: they change this and listen.
class Session : public QObject {
    Q_OBJECT

public:
    using OpenRun = std::function<SourcePtr(const Job&)>;

    Session();

    TaskRunner& tasks() { return tasks_; }
    bool isOpen() const { return context_.source != nullptr; }
    /// The open run. Its capture is never null, but empty while nothing is open.
    const RunContext& context() const { return context_; }
    /// Why the context's timeline is not to be trusted yet; empty once it is read.
    const std::string& timelineStatus() const { return timelineStatus_; }
    /// The findings of the context's capture; null while they are being worked out.
    const std::shared_ptr<const Findings>& findings() const { return findings_; }
    /// A second run to compare with: the one that was open before, unless another was chosen. May be null.
    const SourcePtr& other() const { return other_; }

    /// Whether other() is the run that the last open() replaced.
    bool hasReplacedOther() const { return hasReplacedOther_; }

    /// Replaces the open run. On failure, what is open stays as it is.
    void open(OpenRun opener);
    void openOther(OpenRun opener);
    /// Reads the open run anew, keeping the selection, the zoom, the bindings and the history.
    void reload(OpenRun opener);
    /// Takes in a newer state of the open run, if `newer` gives one, keeping the selection.
    void follow(OpenRun newer);
    bool isFollowing() const { return following_.isRunning(); }
    /// Why following has stopped working; empty while it works.
    const std::string& followingProblem() const { return followingProblem_; }
    /// Whether following has lately found the run changed.
    bool isLive() const { return isLive_; }
    /// Whether each new capture of a live run is selected as it comes in. Selecting another one turns that off.
    bool followsLatest() const { return followsLatest_; }
    void setFollowsLatest(bool followsLatest);
    /// How long the last follow() took.
    std::chrono::milliseconds lastFollow() const { return lastFollow_; }
    void close();

    /// Puts a planned capture in the context, without memory samples, until null or another capture takes its place.
    void showPlan(const MeasuredCapturePtr& planned);
    /// The run's own capture, also while a plan is shown.
    const MeasuredCapturePtr& recordedCapture() const { return recorded_ ? recorded_->measured : context_.measured; }

    const Thresholds& thresholds() const { return thresholds_; }
    void setThresholds(const Thresholds& thresholds);
    void bind(const Bindings& bindings);

    const Selection& selection() const { return selection_; }
    Focus selectedFocus() const;
    /// The selected array's row, if the capture has it.
    std::optional<ArrayRow> selectedArray() const { return context_.measured->find(selection_.array); }
    /// The selected array, or null if this capture lacks it.
    const Array* currentArray() const;

    /// Replaces the selection. Choosing a moment goes to the nearest capture too.
    void select(Selection selection);
    template <typename Edit>
    void edit(Edit edit) {
        Selection next = selection_;
        edit(next);
        select(std::move(next));
    }
    const History& history() const { return history_; }
    void goBack() { moveTo(history_.back(selection_)); }
    void goForward() { moveTo(history_.forward(selection_)); }

    const Focus& pointed() const { return pointed_; }
    void point(const Focus& focus);
    /// What the device grid colours in place of its measure; may be null.
    const DeviceGroupingPtr& deviceGrouping() const { return deviceGrouping_; }
    void setDeviceGrouping(DeviceGroupingPtr grouping);

signals:
    void changed(shardscope::Aspects aspects);
    void failed(const std::string& message);
    /// Asks for the first of these views that the run has anything for, with these options.
    void viewWanted(const std::vector<std::string>& ids, const shardscope::OptionValues& options);

private:
    void adopt(RunContext context);
    void moveTo(Selection selection);
    void loadMeasuredCapture();
    void loadTimeline();
    void checkAgain();
    /// The work of reading the selected capture and the timeline of a newer state of the run, and taking them in.
    TaskRunner::Work renewal(OpenRun newer);
    void takeNewer(const RunContext& context);
    void noteFollowing(bool foundChange, const std::string& problem);
    TaskRunner::Failure complaint();

    TaskRunner tasks_;
    LatestTask opening_;
    LatestTask openingOther_;
    LatestTask following_;
    LatestTask loadingCapture_;
    LatestTask loadingTimeline_;
    LatestTask checking_;
    RunContext context_;
    std::optional<RunContext> recorded_;  ///< Set aside while a plan is shown.
    SourcePtr other_;
    bool hasReplacedOther_ = false;
    std::string timelineStatus_;
    std::shared_ptr<const Findings> findings_;
    Thresholds thresholds_;
    Bindings bindings_;
    Selection selection_;
    History history_;
    Focus pointed_;
    DeviceGroupingPtr deviceGrouping_;
    std::string followingProblem_;
    int failedFollows_ = 0;
    bool isLive_ = false;
    bool followsLatest_ = false;
    std::optional<std::chrono::steady_clock::time_point> lastChange_;
    std::chrono::milliseconds lastFollow_{};
};

}  // namespace shardscope
