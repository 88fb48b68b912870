#include "widgets/session/session.h"

namespace shardscope {
namespace {

RunContext emptyContext() {
    return {nullptr, std::make_shared<const MeasuredCapture>(Capture(), std::make_shared<const DeviceTable>())};
}

}  // namespace

Session::Session()
    : opening_(tasks_, "Opening"),
      openingOther_(tasks_, "Opening"),
      following_(tasks_, {}),
      loadingCapture_(tasks_, "Reading the capture"),
      loadingTimeline_(tasks_, "Reading memory samples"),
      checking_(tasks_, "Looking for mistakes"),
      context_(emptyContext()) {}

TaskRunner::Failure Session::complaint() {
    return [this](const std::string& message, bool wasCancelled) {
        if (!wasCancelled) emit failed(message);
    };
}

void Session::open(OpenRun opener) {
    const auto work = [this, opener = std::move(opener)](const Job& job) {
        RunContext context{opener(job)};
        context.measured = loadCapture(*context.source, {}, {}, job);
        return [this, context] { adopt(context); };
    };
    opening_.start(work, complaint());
}

void Session::openOther(OpenRun opener) {
    const auto work = [this, opener = std::move(opener)](const Job& job) {
        return [this, source = opener(job)] {
            other_ = source;
            emit changed(Aspect::Other);
        };
    };
    openingOther_.start(work, complaint());
}

void Session::close() {
    opening_.abandon();
    adopt(emptyContext());
}

void Session::adopt(RunContext context) {
    for (LatestTask* work : {&following_, &loadingCapture_, &loadingTimeline_, &checking_}) work->abandon();
    other_ = context.source ? context_.source : nullptr;
    hasReplacedOther_ = other_ != nullptr;
    context_ = std::move(context);
    recorded_.reset();
    const auto array = leadingArray(*context_.measured);
    selection_ = {context_.measured->capture().info.name, array ? context_.measured->arrays()[*array].path : ""};
    history_ = {};
    bindings_ = {};
    pointed_ = {};
    deviceGrouping_ = nullptr;
    followingProblem_.clear();
    failedFollows_ = 0;
    isLive_ = false;
    followsLatest_ = false;
    lastChange_.reset();
    findings_ = nullptr;
    timelineStatus_.clear();
    if (isOpen()) loadTimeline();
    emit changed(~Aspects());
}

void Session::loadTimeline() {
    if (context_.runInfo().logs.empty()) return checkAgain();
    const auto finish = [this](TimelinePtr timeline, const std::string& reason) {
        (recorded_ ? *recorded_ : context_).timeline = std::move(timeline);
        timelineStatus_ = reason;
        checkAgain();
        emit changed(Aspect::Timeline);
    };
    timelineStatus_ = "Reading memory samples …";
    loadingTimeline_.start(
        [finish, source = context_.source](const Job& job) {
            return [finish, timeline = overviewOf(*source, job)] { finish(timeline, {}); };
        },
        [this, finish](const std::string& message, bool) {
            finish(context_.timeline, "The memory samples were not read. " + message);
        });
}

void Session::loadMeasuredCapture() {
    following_.abandon();
    const auto work = [this, source = context_.source, name = selection_.capture,
                       bindings = bindings_](const Job& job) {
        return [this, measured = loadCapture(*source, name, bindings, job)] {
            showPlan(nullptr);
            context_.measured = measured;
            findings_ = nullptr;
            checkAgain();
            emit changed(Aspect::MeasuredCapture | Aspect::Findings);
        };
    };
    loadingCapture_.start(work, [this](const std::string& message, bool wasCancelled) {
        selection_.capture = context_.measured->capture().info.name;
        bindings_ = context_.measured->capture().bindings;
        complaint()(message, wasCancelled);
        emit changed(Aspect::Captures);
    });
}

void Session::checkAgain() {
    if (!isOpen() || loadingTimeline_.isRunning()) return;
    const auto finish = [this](Findings findings) {
        if (!timelineStatus_.empty()) findings.unjudged.push_back(timelineStatus_);
        findings_ = std::make_shared<const Findings>(std::move(findings));
        emit changed(Aspect::Findings);
    };
    const auto work = [finish, context = context_, thresholds = thresholds_,
                       isPlan = recorded_.has_value()](const Job& job) {
        return [finish, findings = std::make_shared<Findings>(isPlan ? runChecks(*context.measured, {}, thresholds, job)
                                                                     : findingsOf(context, thresholds, job))] {
            finish(std::move(*findings));
        };
    };
    checking_.start(work, [finish](const std::string& message, bool) {
        finish({.unjudged = {"Nothing was checked. " + message}});
    });
}

TaskRunner::Work Session::renewal(OpenRun newer) {
    return [this, newer = std::move(newer), name = followsLatest_ ? "" : selection_.capture,
            bindings = bindings_](const Job& job) {
        const auto start = std::chrono::steady_clock::now();
        RunContext context{newer(job)};
        if (context.source) {
            const auto& captures = context.runInfo().captures;
            const bool isStillThere = std::ranges::find(captures, name, &CaptureInfo::name) != captures.end();
            context.measured = loadCapture(*context.source, isStillThere ? name : "", bindings, job);
            context.timeline = overviewOf(*context.source, job);
        }
        return [this, context, took = std::chrono::steady_clock::now() - start] {
            lastFollow_ = duration_cast<std::chrono::milliseconds>(took);
            if (context.source) takeNewer(context);
        };
    };
}

void Session::takeNewer(const RunContext& context) {
    for (LatestTask* work : {&loadingCapture_, &loadingTimeline_}) work->abandon();
    Aspects aspects = Aspect::Captures | Aspect::Timeline;
    if (context.measured != context_.measured) {
        aspects |= Aspect::MeasuredCapture | Aspect::Findings;
        findings_ = nullptr;
    }
    context_ = context;
    recorded_.reset();
    if (std::exchange(selection_.capture, context.measured->capture().info.name) !=
        context.measured->capture().info.name) {
        selection_.moment.reset();
        aspects |= Aspect::Moment;
    }
    if (const auto array = selection_.array.empty() ? leadingArray(*context.measured) : std::nullopt) {
        selection_.array = context.measured->arrays()[*array].path;
        aspects |= Aspect::Array;
    }
    timelineStatus_.clear();
    checkAgain();
    emit changed(aspects);
}

void Session::reload(OpenRun opener) {
    following_.abandon();
    opening_.start(renewal(std::move(opener)), complaint());
}

void Session::follow(OpenRun newer) {
    const std::array busy{&opening_, &following_, &loadingCapture_, &loadingTimeline_, &checking_};
    if (!isOpen() || recorded_ || std::ranges::any_of(busy, &LatestTask::isRunning)) return;
    const auto work = [this, renew = renewal(std::move(newer)), before = context_.source.get()](const Job& job) {
        return [this, before, takeIn = renew(job)] {
            takeIn();
            noteFollowing(context_.source.get() != before, {});
        };
    };
    following_.start(work, [this](const std::string& message, bool) { noteFollowing(false, message); });
}

void Session::setFollowsLatest(bool followsLatest) {
    const auto latest = isOpen() && followsLatest ? defaultCapture(context_.runInfo()) : std::nullopt;
    if (latest) edit([&](Selection& next) { next.capture = context_.runInfo().captures[*latest].name; });
    followsLatest_ = followsLatest;
    emit changed(Aspect::Following);
}

void Session::noteFollowing(bool foundChange, const std::string& problem) {
    constexpr std::chrono::seconds quietWhileLive(60);
    const auto now = std::chrono::steady_clock::now();
    if (foundChange) lastChange_ = now;
    failedFollows_ = problem.empty() ? 0 : failedFollows_ + 1;
    // A file that is caught half written reads at the next try, so one failure is not told.
    const std::string told = failedFollows_ > 1 ? problem : "";
    const bool isLive = told.empty() && lastChange_ && now - *lastChange_ < quietWhileLive;
    if (told == followingProblem_ && isLive == isLive_) return;
    followingProblem_ = told;
    isLive_ = isLive;
    emit changed(Aspect::Following);
}

void Session::showPlan(const MeasuredCapturePtr& planned) {
    if (!isOpen() || (planned ? planned : recordedCapture()) == context_.measured) return;
    following_.abandon();
    if (!recorded_) recorded_ = context_;
    context_ = planned ? RunContext{context_.source, planned} : *recorded_;
    if (!planned) recorded_.reset();
    selection_.moment.reset();
    findings_ = nullptr;
    checkAgain();
    emit changed(Aspect::MeasuredCapture | Aspect::Timeline | Aspect::Findings);
}

void Session::setThresholds(const Thresholds& thresholds) {
    if (std::exchange(thresholds_, thresholds) == thresholds) return;
    checkAgain();
    emit changed(Aspect::Thresholds);
}

void Session::bind(const Bindings& bindings) {
    if (isOpen() && std::exchange(bindings_, bindings) != bindings) loadMeasuredCapture();
}

Focus Session::selectedFocus() const {
    return {selection_.device ? std::vector{*selection_.device} : std::vector<DeviceId>(), selection_.array,
            selection_.moment};
}

const Array* Session::currentArray() const {
    const auto row = selectedArray();
    return row ? &context_.measured->arrays()[*row] : nullptr;
}

void Session::select(Selection selection) {
    if (!isOpen()) return;
    if (selection.moment && selection.moment != selection_.moment) {
        if (const auto nearest = nearestCapture(context_.runInfo(), *selection.moment)) {
            selection.capture = context_.runInfo().captures[*nearest].name;
        }
    } else if (selection.capture != selection_.capture) {
        selection.moment.reset();
    }
    selection.isArrayChosen |= selection.array != selection_.array;
    // Zooming the timeline is not a step in the history.
    Selection unzoomed = selection;
    unzoomed.times = selection_.times;
    if (unzoomed != selection_) history_.leave(selection_);
    moveTo(std::move(selection));
}

void Session::moveTo(Selection selection) {
    const Selection before = std::exchange(selection_, std::move(selection));
    Aspects aspects;
    aspects.setFlag(Aspect::Captures, before.capture != selection_.capture);
    aspects.setFlag(Aspect::Array,
                    before.array != selection_.array || before.isArrayChosen != selection_.isArrayChosen);
    aspects.setFlag(Aspect::Device, before.device != selection_.device);
    aspects.setFlag(Aspect::Moment, before.moment != selection_.moment);
    aspects.setFlag(Aspect::Times, before.times != selection_.times);
    if (aspects & Aspect::Captures) {
        followsLatest_ = false;
        bindings_.clear();
        loadMeasuredCapture();
    }
    if (aspects) emit changed(aspects);
}

void Session::setDeviceGrouping(DeviceGroupingPtr grouping) {
    if (grouping == deviceGrouping_) return;
    deviceGrouping_ = std::move(grouping);
    emit changed(Aspect::DeviceGrouping);
}

void Session::point(const Focus& focus) {
    if (std::exchange(pointed_, focus) != focus) emit changed(Aspect::Pointed);
}

}  // namespace shardscope
