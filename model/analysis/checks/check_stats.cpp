#include <tuple>

#include "model/analysis/checks/checks.h"
#include "model/analysis/checks/value_stats.h"
#include "model/core/error.h"
#include "model/core/sorted.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

/// Numbers devices so that two have the same number just if they hold the same boxes and terms.
using Twins = std::unordered_map<DeviceId, size_t>;

Twins findTwins(const Array& array) {
    const Layout layout(*array.sharding, array.shape);
    const std::vector<Shard> shards = layout.shards();
    std::map<std::vector<std::pair<size_t, int32_t>>, size_t> numbers;
    std::vector<std::pair<size_t, int32_t>> held;
    Twins twins;
    for (size_t n = 0; n < shards.size(); ++n) {
        held.emplace_back(shards[n].tile, shards[n].holder.term);
        if (n + 1 < shards.size() && shards[n + 1].holder.device == shards[n].holder.device) continue;
        twins[shards[n].holder.device] = numbers.try_emplace(held, numbers.size()).first->second;
        held.clear();
    }
    return twins;
}

struct Vote {
    size_t twins = 0;
    uint64_t checksum = 0;
    DeviceId device = 0;
    auto operator<=>(const Vote&) const = default;
};

struct ReplicaDiff {
    std::vector<DeviceId> outvoted;  ///< They differ from the most common of their copies.
    std::vector<DeviceId> tied;      ///< Their copies differ, and none is the most common.
};

/// `votes` are those of one set of twins, sorted.
void countVotes(std::span<const Vote> votes, ReplicaDiff& diff) {
    if (votes.front().checksum == votes.back().checksum) return;
    uint64_t winner = 0;
    size_t most = 0;
    bool isTie = false;
    forEachRun(votes, &Vote::checksum, [&](std::span<const Vote> alike) {
        if (alike.size() >= most)
            std::tie(winner, most, isTie) = std::tuple(alike.front().checksum, alike.size(), alike.size() == most);
    });
    for (const Vote& vote : votes) {
        if (isTie) diff.tied.push_back(vote.device);
        if (!isTie && vote.checksum != winner) diff.outvoted.push_back(vote.device);
    }
}

ReplicaDiff findReplicaDiff(std::span<const ShardStats> stats, const Twins& twins) {
    std::vector<Vote> votes;
    for (const ShardStats& row : stats) {
        const auto found = twins.find(row.device);
        if (row.checksum && found != twins.end()) votes.push_back({found->second, *row.checksum, row.device});
    }
    std::ranges::sort(votes);
    ReplicaDiff diff;
    forEachRun(std::span<const Vote>(votes), &Vote::twins,
               [&](std::span<const Vote> alike) { countVotes(alike, diff); });
    return diff;
}

void reportReplicaDiff(CheckContext& checks, ArrayRow row, ReplicaDiff diff) {
    if (diff.outvoted.empty() && diff.tied.empty()) return;
    Occurrence mismatch{.kind = FindingKind::ReplicaMismatch,
                        .array = row,
                        .time = checks.measured.capture().info.time,
                        .bytes = checks.measured.footprint(row).bytes};
    const bool isClear = diff.tied.empty();
    if (isClear && diff.outvoted.size() == 1) mismatch.device = diff.outvoted.front();
    diff.outvoted.insert(diff.outvoted.end(), diff.tied.begin(), diff.tied.end());
    mismatch.wording = fmt::format(
        "{} differs {} {}{}; look for a missing all-reduce or broadcast, or for a seed that differs by device.",
        checks.measured.arrays()[row].path, isClear ? "on" : "between its copies on", devicesText(diff.outvoted),
        isClear ? " from its other copies" : "");
    checks.found.push_back(std::move(mismatch));
}

/// Names the first shard in which reading the values met a NaN or an infinity.
std::string shardText(const CheckContext& checks, ArrayRow row) {
    if (!checks.evidence.values) return {};
    const auto found = checks.evidence.values->firstNonfiniteShard.find(row);
    if (found == checks.evidence.values->firstNonfiniteShard.end() || found->second.empty()) return {};
    return ", first in the shard " + boxText(found->second);
}

void checkFinite(CheckContext& checks, ArrayRow row, std::span<const ShardStats> stats) {
    std::vector<DeviceId> devices;
    int64_t most = 0;
    for (const ShardStats& shard : stats) {
        if (shard.nonfinite <= 0) continue;
        if (devices.empty() || devices.back() != shard.device) devices.push_back(shard.device);
        most = std::max(most, shard.nonfinite);
    }
    if (devices.empty()) return;
    checks.found.push_back(
        {.kind = FindingKind::Nonfinite,
         .array = row,
         .device = devices.size() == 1 ? std::optional(devices.front()) : std::nullopt,
         .time = checks.measured.capture().info.time,
         .bytes = checks.measured.footprint(row).bytes,
         .wording = fmt::format("{} holds NaN or infinity in {}{} on {}{}; an earlier capture may show where it began.",
                                checks.measured.arrays()[row].path, devices.size() == 1 ? "" : "up to ",
                                countText(most, "element"), devicesText(devices), shardText(checks, row))});
}

bool canBeJudged(const Footprint& footprint, std::span<const ShardStats> stats) {
    return footprint.bytes <= 0 || std::ranges::any_of(stats, [&](const ShardStats& row) {
               return row.nonfinite >= 0 && (row.checksum || footprint.extraCopyBytes <= 0);
           });
}

bool checksumsDiffer(std::span<const ShardStats> stats) {
    return std::ranges::any_of(stats, [&](const ShardStats& row) { return row.checksum != stats.front().checksum; });
}

}  // namespace

void checkStats(CheckContext& checks) {
    const MeasuredCapture& measured = checks.measured;
    std::unordered_map<const Sharding*, Twins> twinsOf;
    int64_t unseen = 0;
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        std::span<const ShardStats> stats = measured.stats(row);
        if (stats.empty() && checks.evidence.values) {
            stats = equalSpan<ShardStats>(checks.evidence.values->stats, static_cast<int64_t>(row), &ShardStats::array);
        }
        const bool isDamaged = checks.evidence.values && checks.evidence.values->damaged.contains(row);
        if (array.aliasOf < 0 && !array.isTransient() && !isDamaged && !canBeJudged(measured.footprint(row), stats))
            ++unseen;
        if (stats.empty()) continue;
        checks.job.checkCancelled();
        checkFinite(checks, row, stats);
        if (measured.footprint(row).extraCopyBytes <= 0 || !checksumsDiffer(stats)) continue;
        const auto [entry, isNew] = twinsOf.try_emplace(array.sharding.get());
        if (isNew) entry->second = findTwins(array);
        reportReplicaDiff(checks, row, findReplicaDiff(stats, entry->second));
    }
    // The capture of a compiled program never had values.
    if (unseen > 0 && !measured.capture().info.tableSet) {
        const bool canRead = checks.evidence.values && checks.evidence.values->overBudget > 0;
        checks.unjudged.push_back(fmt::format("NaN and the agreement of copies are not judged for {} without stats{}.",
                                              countText(unseen, "array"),
                                              canRead ? "; `check --values` reads their values" : ""));
    }
}

}  // namespace shardscope
