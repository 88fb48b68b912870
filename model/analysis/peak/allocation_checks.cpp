#include "model/analysis/peak/allocation_checks.h"

#include <fmt/format.h>

#include "model/analysis/peak/failure.h"
#include "model/analysis/peak/histories.h"
#include "model/analysis/peak/peak_summary.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr size_t mostRetriesLookedAt = 16;

Occurrence occurrenceAt(const AllocationHistory& history, FindingKind kind, Moment moment, int32_t origin) {
    Occurrence occurrence{.kind = kind, .device = history.device};
    if (!history.stepTimes.empty())
        occurrence.time = history.stepTimes[static_cast<size_t>(std::max<Moment>(moment, 0))];
    occurrence.source = history.origins.source(origin).value_or("");
    occurrence.history = HistoryPlace{history.name, moment};
    return occurrence;
}

Occurrence failureOccurrence(const AllocationHistory& history, FindingKind kind, const FailureExplanation& why,
                             std::string wording) {
    Occurrence occurrence = occurrenceAt(history, kind, why.failure.moment, why.failure.origin);
    occurrence.bytes = kind == FindingKind::Fragmentation ? why.unusedBytes : why.failure.requestedBytes;
    occurrence.wording = std::move(wording);
    return occurrence;
}

std::optional<Occurrence> retryFinding(const AllocationHistory& history) {
    if (!history.allocator) return std::nullopt;
    const std::span<const AllocationFailure> retries = history.allocator->retries;
    for (size_t back = 1; back <= std::min(retries.size(), mostRetriesLookedAt); ++back) {
        const FailureExplanation why = explainFailure(history, retries[retries.size() - back], std::nullopt);
        if (!why.isFragmented()) continue;
        return failureOccurrence(history, FindingKind::Fragmentation, why,
                                 fmt::format("On {}, {} had to wait for the cache to be released. In one, for {}, {}",
                                             history.name, countText(std::ssize(retries), "request"),
                                             bytesText(why.failure.requestedBytes), fragmentationText(history, why)));
    }
    return std::nullopt;
}

std::optional<Occurrence> limitFinding(const AllocationHistory& history, int64_t limit) {
    const HistoryPeak peak = peakOf(liveBytes(history));
    if (limit < 0 || peak.bytes <= limit) return std::nullopt;
    Occurrence occurrence = occurrenceAt(history, FindingKind::OverLimit, peak.moment, 0);
    occurrence.bytes = peak.bytes - limit;
    occurrence.wording =
        fmt::format("The peak of {} is {}, over the limit of {}: {}.", history.name, labelledBytes(history, peak.bytes),
                    bytesText(limit), partsText(heldParts(history, peak.moment)));
    return occurrence;
}

}  // namespace

CheckResults checkHistory(const AllocationHistory& history, const Thresholds& thresholds, int64_t limit) {
    CheckResults results;
    const std::optional<Leak> leak = findLeak(history, thresholds.growthBytes);
    std::optional<Occurrence> fragmentation;
    if (!history.failures.empty()) {
        const FailureExplanation why = explainFailure(history, history.failures.back(), leak);
        const int64_t count = std::ssize(history.failures);
        results.found.push_back(failureOccurrence(
            history, FindingKind::OutOfMemory, why,
            fmt::format("Out of memory on {}{}: {}", history.name,
                        count > 1 ? fmt::format(", for the last of {} times", countText(count)) : "", why.text())));
        if (why.isFragmented()) {
            fragmentation =
                failureOccurrence(history, FindingKind::Fragmentation, why,
                                  fmt::format("On {}, a request for {} failed although {}", history.name,
                                              bytesText(why.failure.requestedBytes), fragmentationText(history, why)));
        }
    }
    if (!fragmentation) fragmentation = retryFinding(history);
    if (fragmentation) results.found.push_back(std::move(*fragmentation));
    if (leak) {
        Occurrence growth = occurrenceAt(history, FindingKind::MemoryGrowth, leak->moment, leak->origin);
        growth.bytes = leak->grownBytes;
        growth.wording = fmt::format("On {}, {}", history.name, leakText(history, *leak));
        results.found.push_back(std::move(growth));
    } else if (roundsOf(history).size() <= fewestRounds) {
        results.unjudged.push_back(
            fmt::format("Allocation histories that cover fewer than {} steps, or lack stacks, cannot show a line that "
                        "keeps allocating.",
                        fewestRounds + 1));
    }
    if (auto over = limitFinding(history, limit)) results.found.push_back(std::move(*over));
    return results;
}

CheckResults checkAllocations(const RunContext& context, const Thresholds& thresholds, const Job& job) {
    const std::vector<const TableSetInfo*> infos = recordedHistories(context.runInfo());
    std::vector<CheckResults> each(infos.size());
    const auto check = [&](size_t place, const HistoryPtr& history) {
        const Device* device = context.runInfo().devices->find(history->device.value_or(-1));
        each[place] = checkHistory(*history, thresholds, thresholds.limitOr(device ? device->memoryLimit : -1));
    };
    CheckResults all;
    for (const std::string& problem : forEachHistory(*context.source, infos, job, check)) {
        all.unjudged.push_back(fmt::format("An allocation history could not be read: {}.", problem));
    }
    for (CheckResults& results : each) {
        std::ranges::move(results.found, std::back_inserter(all.found));
        for (std::string& sentence : results.unjudged) {
            if (std::ranges::count(all.unjudged, sentence) == 0) all.unjudged.push_back(std::move(sentence));
        }
    }
    return all;
}

}  // namespace shardscope
