#include "model/analysis/checks/value_stats.h"

#include <atomic>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "model/core/error.h"
#include "model/core/parallel.h"
#include "model/data/checkpoint_facts.h"
#include "model/data/value_tally.h"
#include "model/sharding/layout.h"

namespace shardscope {
namespace {

/// What opening a buffer costs, in elements that could be read instead.
constexpr int64_t bufferCost = 4096;

/// A device's checksum stands for all its boxes, so it means nothing where only some were recorded.
void dropPartialChecksums(std::vector<ShardStats>& stats, const Array& array, const std::vector<Buffer>& buffers) {
    if (!array.sharding || !array.sharding->boxes()) return;
    const Layout layout(*array.sharding, array.shape);
    std::unordered_map<DeviceId, int64_t> unread;
    for (const Shard& shard : layout.shards()) unread[shard.holder.device] += isEmpty(layout.box(shard.tile)) ? 0 : 1;
    for (const Buffer& buffer : buffers) --unread[buffer.device];
    for (ShardStats& row : stats) {
        if (unread[row.device] != 0) row.checksum.reset();
    }
}

/// What reading one array gave.
struct ArrayScan {
    ArrayRow row;
    int64_t bytes = 0;
    std::vector<ShardStats> stats;
    std::optional<Box> firstNonfiniteShard;
    std::string failure;
};

/// A checkpoint may store once what many devices held. Such copies are read once, and cannot differ.
struct DistinctBuffers {
    explicit DistinctBuffers(const std::vector<Buffer>& all) {
        std::map<std::tuple<std::string_view, std::string_view, Box>, size_t> places;
        std::set<Box> boxes;
        for (const Buffer& buffer : all) {
            const auto [entry, isNew] =
                places.try_emplace({buffer.location.file, buffer.location.member, buffer.box}, buffers.size());
            if (isNew) buffers.push_back(buffer);
            if (isNew && !boxes.insert(buffer.box).second) mayDiffer = true;
            placeOf.push_back(entry->second);
        }
    }

    std::vector<Buffer> buffers;
    std::vector<size_t> placeOf;  ///< For each of all the buffers, its place in `buffers`.
    bool mayDiffer = false;       ///< Some box is stored more than once.
};

void scanValues(ArrayScan& scan, const Source& source, const MeasuredCapture& measured, const Job& job) {
    const Array& array = measured.arrays()[scan.row];
    const bool hasCopies = measured.footprint(scan.row).extraCopyBytes > 0;
    std::vector<Buffer> buffers = source.buffers(array, job.silent());
    std::erase_if(buffers, [](const Buffer& buffer) { return isEmpty(buffer.box); });
    std::ranges::sort(buffers, {}, [](const Buffer& buffer) { return std::tie(buffer.device, buffer.box); });
    const DistinctBuffers distinct(buffers);
    const std::vector<ValueTally> tallies =
        tallyValues(source, array, distinct.buffers, hasCopies && distinct.mayDiffer, job);
    std::vector<ShardStats> stats;
    for (size_t n = 0; n < buffers.size(); ++n) {
        if (stats.empty() || stats.back().device != buffers[n].device)
            stats.push_back({scan.row, buffers[n].device, NAN, NAN, NAN, NAN, 0});
        const ValueTally& tally = tallies.at(distinct.placeOf[n]);
        stats.back().nonfinite += tally.nonfinite;
        if (hasCopies) stats.back().checksum = stats.back().checksum.value_or(0) * 1'000'003 + tally.checksum;
        if (tally.nonfinite > 0 && !scan.firstNonfiniteShard) scan.firstNonfiniteShard = buffers[n].box;
    }
    if (hasCopies) dropPartialChecksums(stats, array, buffers);
    scan.stats = std::move(stats);
}

/// The arrays that fit the budget. It counts those that do not.
std::vector<ArrayScan> chooseArrays(const MeasuredCapture& measured, int64_t budget, int64_t& overBudget) {
    std::vector<ArrayScan> scans;
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        const Footprint& footprint = measured.footprint(row);
        if (array.values.empty() || footprint.bytes <= 0 || !measured.stats(row).empty()) continue;
        if (!array.problem.empty() && !hasLostData(array))
            scans.push_back({.row = row, .failure = array.path + ": " + array.problem});
        if (!array.problem.empty() || !knownDtype(array.dtype.name)) continue;
        const int64_t bytes = std::max(footprint.storedBytes, footprint.bytes);
        const int64_t eighths = bytes / array.dtype.bits;
        const int64_t opening = std::max<int64_t>(footprint.devices, 1) * bufferCost;
        if (eighths > (budget - opening) / 8 || opening > budget) {
            ++overBudget;
            continue;
        }
        budget -= eighths * 8 + opening;
        scans.push_back({row, bytes});
    }
    return scans;
}

}  // namespace

ValueStats statsFromValues(const Source& source, const MeasuredCapture& measured, int64_t budget, const Job& job) {
    ValueStats all;
    std::vector<ArrayScan> scans = chooseArrays(measured, budget, all.overBudget);
    double total = 0;
    for (const ArrayScan& scan : scans) total += static_cast<double>(scan.bytes);
    std::atomic<double> done = 0;
    forEachAtOnce(scans.size(), readingThreads, job.silent(), [&](size_t n, const Job& step) {
        if (!scans[n].failure.empty()) return;
        double counted = 0;
        const auto advance = [&](double fraction) {
            const double now = fraction * static_cast<double>(scans[n].bytes);
            job.report((done += now - std::exchange(counted, now)) / total);
        };
        try {
            scanValues(scans[n], source, measured, {step.stop, advance});
        } catch (const Error& error) {
            // Its layout can still be checked.
            scans[n].failure = error.what();
        }
        advance(1);
    });
    for (ArrayScan& scan : scans) {
        std::ranges::copy(scan.stats, std::back_inserter(all.stats));
        if (scan.firstNonfiniteShard) all.firstNonfiniteShard[scan.row] = *scan.firstNonfiniteShard;
        if (scan.failure.empty()) continue;
        if (budget == INT64_MAX && measured.arrays()[scan.row].problem.empty()) {
            all.damaged[scan.row] = std::move(scan.failure);
        } else {
            all.failures.push_back(std::move(scan.failure));
        }
    }
    return all;
}

}  // namespace shardscope
