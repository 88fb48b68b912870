#pragma once

#include <mutex>
#include <typeindex>

#include "model/core/error.h"
#include "widgets/session/session.h"
#include "widgets/viewspec/option.h"

namespace shardscope {

/// Thrown by a view that has nothing to show. The window says so calmly in the figure's place; `export` fails.
class NothingToShow : public Error {
public:
    explicit NothingToShow(std::string what, std::string advice = {});

    std::string heading;
    std::string detail;
};

/// Results that a view keeps from one request to the next: the latest of each type.
struct ViewMemo {
    std::mutex mutex;
    std::map<std::type_index, std::pair<std::string, std::shared_ptr<const void>>> entries;
};

/// All that a view is made from, whether the window, `export` or the report asks.
struct ViewInputs {
    RunContext context;
    Selection selection;
    OptionValues options;
    MeasuredCapturePtr recorded;  ///< The run's own capture where the context has a planned one; may be null.
    SourcePtr other;              ///< A second run to compare with; may be null.
    Thresholds thresholds;
    DeviceGroupingPtr deviceGrouping;

    /// These may read files, or throw NothingToShow while the window does. By default the context's timeline is taken
    /// as it is, and the checks are run.
    std::function<TimelinePtr()> timeline;
    std::function<std::shared_ptr<const Findings>()> findings;

    /// For typed flags: a value that does not apply is an Error. Otherwise the default takes its place, since the
    /// window keeps its options as the data changes.
    bool isStrict = false;
    /// The zoom, which holds only while the topic stays `viewportTopic`.
    QRectF viewport{0, 0, 1, 1};
    std::string viewportTopic;
    /// To be replaced whenever the run, the capture or the second run is.
    std::shared_ptr<ViewMemo> memo = std::make_shared<ViewMemo>();
};

/// What a view asked for while it was made. The window shows these controls, and makes it again when any of it changes.
struct ViewUsage {
    Aspects aspects = Aspect::Run | Aspect::MeasuredCapture;
    bool usesViewport = false;
    bool usesRecordedCapture = false;
    std::vector<Control> controls;
    std::string topic;
};

/// A view's only way to its inputs. It notes what is asked for, so no view can miss a change that concerns it.
class ViewRequest {
public:
    explicit ViewRequest(ViewInputs inputs, Job job = {}) : inputs_(std::move(inputs)), job_(std::move(job)) {}

    const Job& job() const { return job_; }
    const ViewUsage& usage() const { return usage_; }
    bool isStrict() const { return inputs_.isStrict; }

    const MeasuredCapturePtr& capture() const { return inputs_.context.measured; }
    /// The capture; throws NothingToShow where it has no arrays.
    const MeasuredCapturePtr& captureWithArrays() const;
    /// The capture as it was recorded, also while the window shows a plan. What the view remembers then outlasts plans.
    const MeasuredCapturePtr& recordedCapture();
    /// The run and the capture. Its timeline may be empty; use contextWithTimeline() for that.
    const RunContext& context() const { return inputs_.context; }
    const RunContext& contextWithTimeline();
    /// The run's lists of captures and other data, which grow while a job is live.
    const RunInfo& runInfo();
    const SourcePtr& other();
    const Thresholds& thresholds();
    std::shared_ptr<const Findings> findings();
    const DeviceGroupingPtr& deviceGrouping();

    /// The selected array; throws NothingToShow where the capture lacks it.
    ArrayRow array();
    /// The path of the selected array if the user chose it, and empty while it is only the default one.
    std::string chosenArray();
    /// The selected device or else the fullest; throws NothingToShow without devices.
    DeviceId device();
    std::optional<DeviceId> chosenDevice();
    std::optional<double> moment();
    Times times();

    /// Names what is shown, as in an array's path. It goes into file names, and another topic starts unzoomed.
    void setTopic(std::string topic) { usage_.topic = std::move(topic); }
    /// The zoom, for a view that reads only what is in sight. Call setTopic() first.
    QRectF viewport();

    /// An option's values as they were given, with no control. Empty where it was not.
    std::vector<std::string> values(const Option& option) const;
    std::string value(const Option& option) const;
    bool has(const Option& option) const { return !values(option).empty(); }
    /// An option's whole numbers, with no control.
    std::vector<int64_t> numbers(const Option& option) const;
    /// Adds a control. The functions below do so themselves.
    void offer(Control control) { usage_.controls.push_back(std::move(control)); }

    /// The place of the alternative whose value was given, or its last word, in any case.
    size_t choose(const Option& option, std::vector<Alternative> alternatives, size_t usual = 0);
    /// choose() among (name, value) pairs.
    template <typename T>
    T chooseNamed(const Option& option, const std::vector<std::pair<std::string, T>>& named, size_t usual = 0) {
        std::vector<Alternative> alternatives;
        alternatives.reserve(named.size());
        for (const auto& entry : named) alternatives.push_back({entry.first});
        return named.at(choose(option, std::move(alternatives), usual)).second;
    }
    /// A check box. The flag takes `on` or `off`, unless it is a Switch.
    bool toggle(const Option& option, bool usual, bool isOffered = true);
    /// A text field.
    std::string text(const Option& option);
    /// One of `count` things, or nothing for all of them.
    std::optional<int64_t> index(const Option& option, int64_t count, std::string prefix, std::string noneText);
    /// The path within a tree that a double click opened; empty at the top.
    std::string branch(const Option& option, std::string (*parentOf)(const std::string& path));

    /// What `make` gave for the same type and key last time, or else what it gives now.
    template <typename T, typename Make>
    std::shared_ptr<const T> remember(const std::string& key, Make make) {
        ViewMemo& memo = *inputs_.memo;
        if (const std::scoped_lock lock(memo.mutex); memo.entries[typeid(T)].second) {
            const auto& [knownKey, known] = memo.entries[typeid(T)];
            if (knownKey == key) return std::static_pointer_cast<const T>(known);
        }
        auto made = std::make_shared<const T>(make());
        const std::scoped_lock lock(memo.mutex);
        memo.entries[typeid(T)] = {key, made};
        return made;
    }

private:
    template <typename T>
    const T& noting(Aspect aspect, const T& input) {
        usage_.aspects |= aspect;
        return input;
    }

    ViewInputs inputs_;
    Job job_;
    ViewUsage usage_;
};

}  // namespace shardscope
