#include "model/analysis/checks/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>

#include "model/analysis/checks/checks.h"
#include "model/analysis/checks/previous_capture.h"
#include "model/analysis/checks/value_stats.h"
#include "model/analysis/memory/attribution.h"
#include "model/analysis/peak/allocation_checks.h"
#include "model/analysis/programs/program_checks.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"

namespace shardscope {
namespace {

/// The checks of a capture and its memory log.
constexpr std::array captureChecks{checkCompleteness, checkEvents,     checkLimits,       checkGrowth,
                                   checkFootprints,   checkCoverage,   checkStats,        checkBalance,
                                   checkLayers,       checkResharding, checkExpectations, checkOptimizers};

/// The checks of other kinds of data, which read what they need.
constexpr std::array runWideChecks{checkAllocations, checkPrograms};

bool hasWritingRanks(const MeasuredCapture& measured) {
    return std::ranges::any_of(measured.devices(), isWritingRank);
}

/// A checkpoint says which rank wrote a chunk, and not which ranks held it.
void keepWhatWritersShow(CheckContext& checks) {
    constexpr std::array aboutHolders{FindingKind::Imbalance, FindingKind::Replicated, FindingKind::Resharded,
                                      FindingKind::OddLayer, FindingKind::OptimizerMismatch};
    std::erase_if(checks.found, [&](const Occurrence& one) { return std::ranges::count(aboutHolders, one.kind) > 0; });
    checks.unjudged.emplace_back(
        "Copies, balance and odd layouts are not judged, since a checkpoint says only which rank wrote each chunk.");
}

CheckResults checkCapture(const MeasuredCapture& measured, const Evidence& evidence, const Thresholds& thresholds,
                          const Job& job) {
    CheckContext checks{measured, evidence, thresholds, job, mixedSiblings(measured)};
    for (const auto check : captureChecks) {
        job.checkCancelled();
        check(checks);
    }
    if (hasWritingRanks(measured)) keepWhatWritersShow(checks);
    return {std::move(checks.found), std::move(checks.unjudged)};
}

/// An allocation history says more than the counters do, so its account of a fault on a device replaces theirs.
void addResults(CheckResults& all, CheckResults more) {
    std::set<std::pair<FindingKind, std::optional<DeviceId>>> retold;
    for (const Occurrence& one : more.found) {
        if (one.device) retold.insert({{one.kind, one.device}, {one.kind, std::nullopt}});
    }
    std::erase_if(all.found, [&](const Occurrence& one) {
        return !one.history && !one.array && retold.contains({one.kind, one.device});
    });
    std::ranges::move(more.found, std::back_inserter(all.found));
    std::ranges::move(more.unjudged, std::back_inserter(all.unjudged));
}

/// The context's timeline, unless a log that is short beside the whole run got too few of its buckets.
TimelinePtr timelineForChecks(const RunContext& context, const Job& job) {
    const Timeline& overview = *context.timeline;
    const std::vector<MemoryLog>& logs = context.runInfo().logs;
    const auto isCoarse = [&](const LogScan& scan) {
        return std::ssize(scan.buckets) <
               std::min<int64_t>({logs.at(scan.log).rows, overview.query().buckets, 256}) / 2;
    };
    if (overview.query().bucketing == ScanQuery::Bucketing::OverEachLog ||
        std::ranges::none_of(overview.scans(), isCoarse))
        return context.timeline;
    return std::make_shared<const Timeline>(context.source->timeline(perLogQuery(logs), job.silent()));
}

/// Null for the first capture of a launch, for functions' signatures, which do not follow one another, and where either
/// capture says only who wrote its chunks.
MeasuredCapturePtr previousCapture(const RunContext& context, const Job& job) {
    const Capture& capture = context.measured->capture();
    const auto previous = previousCaptureOf(context.runInfo(), capture.info.name);
    if (!previous || capture.function || hasWritingRanks(*context.measured)) return nullptr;
    const MeasuredCapturePtr before = context.source->measuredCapture(*previous, capture.bindings, job.silent());
    return hasWritingRanks(*before) ? nullptr : before;
}

}  // namespace

bool CheckContext::lacksProcesses() const {
    return std::ssize(measured.capture().processes) < measured.capture().processCount;
}

const DeviceTable& CheckContext::devicesOfLaunch(int64_t launch) const {
    return shardscope::devicesOfLaunch(*evidence.runInfo, launch);
}

std::string CheckContext::launchText(int64_t launch) const {
    return launch >= 0 && evidence.runInfo && evidence.runInfo->launches.size() > 1
               ? fmt::format(" in launch {}", launch)
               : "";
}

std::optional<Severity> Findings::worst() const {
    return ranked.empty() ? std::nullopt : std::optional(ranked.front().severity());
}

std::string Findings::summary(std::string_view place) const {
    std::vector<std::string> parts;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        const int64_t count = std::ranges::count(ranked, severity, &Finding::severity);
        if (count > 0) parts.push_back(countText(count, severityName(severity)));
    }
    std::string text = parts.empty() ? "No findings" : fmt::format("{}", fmt::join(parts, ", "));
    if (!place.empty()) text += fmt::format(" in {}", place);
    if (unjudged.empty()) return text;
    return fmt::format("{}{} {} not judged", text, parts.empty() ? ", but" : ";",
                       countText(std::ssize(unjudged), "thing was", "things were"));
}

Findings runChecks(const MeasuredCapture& measured, const Evidence& evidence, const Thresholds& thresholds,
                   const Job& job) {
    CheckResults results = checkCapture(measured, evidence, thresholds, job);
    return {groupOccurrences(std::move(results.found), measured), std::move(results.unjudged)};
}

Findings findingsOf(const RunContext& context, const Thresholds& thresholds, const Job& job, int64_t valueBudget,
                    const Plan* expected) {
    std::vector<std::string> failures;
    const auto attempt = [&](std::string_view what, const auto& work) {
        try {
            work();
        } catch (const Error& error) {
            failures.push_back(fmt::format("{} could not be read: {}.", what, error.what()));
        }
    };
    const ValueStats values = statsFromValues(*context.source, *context.measured, valueBudget, job);
    if (!values.failures.empty()) {
        failures.push_back(fmt::format("The values of {} could not be read: {}.",
                                       countText(std::ssize(values.failures), "array"), values.failures.front()));
    }
    MeasuredCapturePtr previous;
    attempt("Resharding is not judged, since the capture before", [&] { previous = previousCapture(context, job); });
    const TimelinePtr timeline = timelineForChecks(context, job);
    const Evidence evidence{&context.runInfo(), timeline.get(), &values,
                            previous.get(),     expected,       context.source.get()};
    CheckResults results = checkCapture(*context.measured, evidence, thresholds, job);
    for (const auto check : runWideChecks) {
        attempt("An allocation history or a program", [&] { addResults(results, check(context, thresholds, job)); });
    }
    std::ranges::move(failures, std::back_inserter(results.unjudged));
    return {groupOccurrences(std::move(results.found), *context.measured), std::move(results.unjudged)};
}

std::string messageOf(const Occurrence& occurrence, const MeasuredCapture& measured) {
    return occurrence.wording.empty() ? footprintMessage(occurrence, measured) : occurrence.wording;
}

}  // namespace shardscope
