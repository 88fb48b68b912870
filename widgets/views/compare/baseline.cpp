#include "widgets/views/compare/baseline.h"

#include <algorithm>
#include <filesystem>

namespace shardscope {
namespace {

/// The first of its title, its file's name and its whole path that differs from the other run's.
std::string runNameBeside(const RunInfo& run, const RunInfo& other) {
    if (run.title != other.title || run.paths.empty() || other.paths.empty()) return run.title;
    const auto nameOf = [](const RunInfo& one) { return std::filesystem::path(one.paths.front()).filename().string(); };
    return nameOf(run) != nameOf(other) ? nameOf(run) : run.paths.front();
}

bool isLater(const ComparedCapture& a, const ComparedCapture& b) {
    if (a.info.isPrediction() || b.info.isPrediction()) return !b.info.isPrediction();
    if (a.source != b.source) return a.info.time && b.info.time && *a.info.time > *b.info.time;
    const auto placeOf = [&](const ComparedCapture& side) {
        return std::ranges::find(a.source->runInfo().captures, side.info.name, &CaptureInfo::name);
    };
    return placeOf(a) > placeOf(b);
}

}  // namespace

ComparedCaptures comparedCaptures(ViewRequest& request) {
    const RunInfo& run = request.runInfo();
    const SourcePtr other = request.other();
    const std::string prefix = other ? runNameBeside(run, other->runInfo()) + " · " : "";
    const CaptureInfo& info = request.captureWithArrays()->capture().info;
    const ComparedCapture open{request.context().source, info, prefix + info.name, request.capture()};

    std::vector<ComparedCapture> baselines;
    std::vector<Alternative> alternatives;
    size_t usual = 0;
    bool isPastOpen = false;
    bool hasNeighbour = false;
    const std::optional<std::string> previous = captureBefore(run, info.name);
    for (const CaptureInfo& capture : run.captures) {
        isPastOpen |= capture.name == info.name;
        // Typed flags may name the open capture itself.
        if (capture.name == info.name && (request.value(sinceOption) != capture.name || !request.isStrict())) continue;
        // The default is the capture before. Where that is none of the run's steps, such as a checkpoint, it is the
        // next.
        const bool isInSequence = capture.isInSequenceWith(info);
        if (!hasNeighbour && (capture.name == previous || (isPastOpen && isInSequence))) {
            usual = baselines.size();
            hasNeighbour = isInSequence;
        }
        baselines.push_back({open.source, capture, prefix + capture.name});
        // With a second run, a bare name means that run's capture.
        alternatives.push_back({other ? "this:" + capture.name : capture.name, "with " + capture.name});
    }
    if (other && !other->runInfo().captures.empty()) {
        usual = baselines.size() + defaultCapture(other->runInfo()).value_or(0);
        for (const CaptureInfo& capture : other->runInfo().captures) {
            baselines.push_back({other, capture, runNameBeside(other->runInfo(), run) + " · " + capture.name});
            alternatives.push_back({capture.name, "with " + baselines.back().label});
        }
    }
    if (baselines.empty()) {
        throw NothingToShow(
            "No other capture to compare with",
            request.isStrict() ? "Give --against." : "Drop a second snapshot on Compare, or capture at several steps.");
    }
    const ComparedCapture& baseline = baselines.at(request.choose(sinceOption, std::move(alternatives), usual));
    const bool isOrderTyped = request.isStrict() && (other || request.has(sinceOption));
    if (!isOrderTyped && isLater(baseline, open)) return {open, baseline};
    return {baseline, open};
}

}  // namespace shardscope
