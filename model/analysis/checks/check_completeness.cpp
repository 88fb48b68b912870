#include "model/analysis/checks/checks.h"
#include "model/analysis/peak/histories.h"
#include "model/core/error.h"
#include "model/core/sorted.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

/// `3 of 4 processes (indices 0, 2–3)`, for those that `present` lacks.
std::string absentText(const std::vector<int64_t>& present, int64_t processCount) {
    constexpr int64_t mostNamed = 100'000;
    const int64_t count = processCount - std::ssize(present);
    std::vector<int64_t> absent;
    for (int64_t index = 0; index < processCount && count <= mostNamed; ++index) {
        if (!std::ranges::binary_search(present, index)) absent.push_back(index);
    }
    return fmt::format(
        "{} of {}{}", countText(count), countText(processCount, "process", "processes"),
        absent.empty() ? "" : fmt::format(" ({} {})", count == 1 ? "index" : "indices", idsText(absent, 4)));
}

/// The capture's launch, or for a run without captures the newest.
const Launch* judgedLaunch(const CheckContext& checks) {
    const RunInfo* run = checks.evidence.runInfo;
    if (!run || run->launches.empty()) return nullptr;
    return run->captures.empty() ? &run->launches.back() : run->launch(checks.measured.capture().info.launch);
}

void checkProcesses(CheckContext& checks) {
    const Capture& capture = checks.measured.capture();
    const Launch* launch = judgedLaunch(checks);
    const bool lacksFiles = launch && launch->lacksProcesses();
    if (lacksFiles) {
        checks.found.push_back(
            {.kind = FindingKind::MissingProcess,
             .wording =
                 fmt::format("No file is open from {}{}, so device totals may be too low and gaps are not "
                             "judged; open the files of every process together.",
                             absentText(launch->processes, launch->processCount), checks.launchText(launch->number))});
    }
    if (!checks.lacksProcesses()) return;
    const std::string absent = absentText(capture.processes, capture.processCount);
    checks.unjudged.push_back(fmt::format("What {} held in capture '{}' is not judged.", absent, capture.info.name));
    if (lacksFiles && launch->processes == capture.processes) return;
    checks.found.push_back(
        {.kind = FindingKind::MissingProcess,
         .wording = fmt::format("Capture '{}' has no part from {}, so their values were not seen and device totals may "
                                "be too low; look for a process that stopped first, or check an earlier capture.",
                                capture.info.name, absent)});
}

void listUnread(CheckContext& checks) {
    constexpr size_t mostListed = 5;
    std::vector<std::string> unread = checks.measured.capture().unread;
    if (checks.evidence.runInfo) std::ranges::copy(checks.evidence.runInfo->unread, std::back_inserter(unread));
    if (checks.evidence.timeline) std::ranges::copy(checks.evidence.timeline->warnings(), std::back_inserter(unread));
    sortUnique(unread);
    for (size_t n = 0; n < std::min(unread.size(), mostListed); ++n)
        checks.unjudged.push_back(fmt::format("What could not be read is not judged: {}.", unread[n]));
    if (unread.size() > mostListed) {
        checks.unjudged.push_back(
            fmt::format("{} could not be read whole, and the warnings name each.",
                        countText(static_cast<int64_t>(unread.size() - mostListed), "more file")));
    }
}

void listNewer(CheckContext& checks) {
    const RunInfo* run = checks.evidence.runInfo;
    if (!run || run->captures.empty()) return;
    const CaptureInfo& own = checks.measured.capture().info;
    const CaptureInfo& newest = *std::ranges::max_element(run->captures, {}, &CaptureInfo::time);
    if (own.time && newest.time > own.time && !checks.measured.capture().function) {
        checks.unjudged.push_back(fmt::format("The newest capture, '{}'{}, is not judged; it was taken {} later.",
                                              newest.name, checks.launchText(newest.launch),
                                              durationText(*newest.time - *own.time)));
    }
    if (run->launches.empty()) return;
    const int64_t last = run->launches.back().number;
    if (last != own.launch && std::ranges::count(run->captures, last, &CaptureInfo::launch) == 0) {
        checks.unjudged.push_back(
            fmt::format("The arrays of the newest launch, {}, are not judged: it has no capture.", last));
    }
}

void listUnrelated(CheckContext& checks) {
    const Capture& capture = checks.measured.capture();
    if (!checks.evidence.runInfo || capture.function || capture.info.tableSet) return;
    const CaptureInfo& own = capture.info;
    std::vector<std::string_view> names;
    for (const CaptureInfo& other : checks.evidence.runInfo->captures) {
        if (other.name != own.name && !other.tableSet && !other.isInSequenceWith(own)) names.emplace_back(other.name);
    }
    if (names.empty()) return;
    checks.unjudged.push_back(names.size() == 1
                                  ? fmt::format("The other capture, '{}', is not judged.", names.front())
                                  : fmt::format("{} are not judged, such as '{}'.",
                                                countText(std::ssize(names), "other capture"), names.front()));
}

}  // namespace

void checkCompleteness(CheckContext& checks) {
    checkProcesses(checks);
    listUnread(checks);
    listNewer(checks);
    listUnrelated(checks);
    // A dry run's history has the activations, and is judged.
    const bool hasHistory = checks.evidence.runInfo && hasHistories(*checks.evidence.runInfo);
    if (checks.measured.capture().info.isPrediction() && !hasHistory) {
        checks.unjudged.emplace_back(
            "This capture is a prediction of array bytes: activations, temporary buffers and padding are not judged.");
    }
}

}  // namespace shardscope
