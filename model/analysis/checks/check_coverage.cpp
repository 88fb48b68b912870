#include "model/analysis/checks/checks.h"
#include "model/analysis/checks/coverage.h"
#include "model/analysis/checks/value_stats.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/sharding/description.h"
#include "model/sharding/layout.h"

namespace shardscope {
namespace {

/// What the arrays of one sharding and shape have in common.
struct Flaws {
    int64_t gapElements = 0;
    int64_t overlapElements = 0;
    std::string gapText;
    std::string overlapText;
    bool complete = true;
};

std::string placeText(const std::vector<Box>& boxes, int64_t elements, bool complete) {
    const std::string count = (complete ? "" : "at least ") + countText(elements, "element");
    if (boxes.size() == 1) return fmt::format("{} at {}", count, boxText(boxes.front()));
    return fmt::format("{} at {} and {}", count, boxText(boxes.front()),
                       countText(std::ssize(boxes) - 1, "other place"));
}

Flaws findFlaws(const Array& array, const Job& job) {
    const Layout layout(*array.sharding, array.shape);
    const Coverage coverage = coverageOf(layout, job);
    Flaws flaws{coverage.gapElements, coverage.overlapElements, {}, {}, coverage.complete};
    if (!coverage.gaps.empty()) {
        flaws.gapText = fmt::format("has {} on no device; give them to a device, or record the shard that holds them.",
                                    placeText(coverage.gaps, coverage.gapElements, coverage.complete));
    }
    if (!coverage.overlaps.empty()) {
        flaws.overlapText =
            fmt::format("has {} in unequal shards at once, first on {}; end each shard where the next one starts.",
                        placeText(coverage.overlaps, coverage.overlapElements, coverage.complete),
                        devicesText(layout.devicesHolding(coverage.overlaps.front())));
    }
    return flaws;
}

void reportLostData(CheckContext& checks) {
    const std::vector<Array>& arrays = checks.measured.arrays();
    for (ArrayRow row = 0; row < arrays.size(); ++row) {
        if (!hasLostData(arrays[row])) continue;
        checks.found.push_back(
            {.kind = FindingKind::Gap,
             .array = row,
             .bytes = checks.measured.footprint(row).bytes,
             .wording =
                 fmt::format("{} cannot be restored, since its {}; copy the checkpoint again, or use an earlier one.",
                             arrays[row].path, arrays[row].problem),
             .subject = "lost data"});
    }
    if (!checks.evidence.values) return;
    for (const auto& [row, cause] : checks.evidence.values->damaged) {
        checks.found.push_back(
            {.kind = FindingKind::Gap,
             .array = row,
             .bytes = checks.measured.footprint(row).bytes,
             .wording = fmt::format("{} cannot be read: {}; if a file is damaged, copy it again or use an earlier one.",
                                    arrays[row].path, cause),
             .subject = "damaged data"});
    }
}

}  // namespace

void checkCoverage(CheckContext& checks) {
    const std::vector<Array>& arrays = checks.measured.arrays();
    std::map<std::pair<const Sharding*, Shape>, Flaws> known;
    bool gapsPassedOver = false;
    reportLostData(checks);
    for (ArrayRow row = 0; row < arrays.size(); ++row) {
        const Array& array = arrays[row];
        const BoxSharding* form = array.sharding && array.hasShape ? array.sharding->boxes() : nullptr;
        if (!form || form->isWholeOnOneDevice(array.shape)) continue;
        const auto [entry, isNew] = known.try_emplace({array.sharding.get(), array.shape});
        if (isNew) entry->second = findFlaws(array, checks.job);
        const Flaws& flaws = entry->second;
        const auto report = [&](FindingKind kind, int64_t elements, const std::string& text) {
            if (elements == 0) return;
            checks.found.push_back({.kind = kind,
                                    .array = row,
                                    .bytes = array.hasSize() ? byteCount(elements, array.dtype.bits) : -1,
                                    .wording = array.path + " " + text});
        };
        if (!checks.lacksProcesses()) report(FindingKind::Gap, flaws.gapElements, flaws.gapText);
        report(FindingKind::Overlap, flaws.overlapElements, flaws.overlapText);
        gapsPassedOver = gapsPassedOver || (checks.lacksProcesses() && flaws.gapElements > 0);
        if (isNew && !flaws.complete) {
            checks.unjudged.push_back(
                fmt::format("The boxes of {} cross in too many places to find every gap and overlap.", array.path));
        }
    }
    if (gapsPassedOver) checks.unjudged.emplace_back("Gaps are not judged while processes are missing.");
}

}  // namespace shardscope
