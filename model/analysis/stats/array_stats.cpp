#include "model/analysis/stats/array_stats.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "model/core/error.h"
#include "model/core/sorted.h"
#include "model/core/wording.h"
#include "model/sharding/layout.h"

namespace shardscope {
namespace {

/// For each row of `stats`, the elements that it stands for: 0 where another copy of its tiles is counted.
std::vector<int64_t> countedElements(std::span<const ShardStats> stats, const TileIndex& tiles, std::string& caveat) {
    std::unordered_map<size_t, size_t> rowOfTile;
    for (size_t row = 0; row < stats.size(); ++row) {
        for (const TileIndex::Entry& entry :
             equalSpan(std::span(tiles.byDevice), stats[row].device, &TileIndex::Entry::device)) {
            size_t& counted = rowOfTile.try_emplace(entry.tile, row).first->second;
            if (stats[row].nonfinite > stats[counted].nonfinite) counted = row;
        }
    }
    std::vector<int64_t> elements(stats.size());
    for (const auto& [tile, row] : rowOfTile) elements[row] += tiles.elements[tile];
    if (rowOfTile.size() < tiles.elements.size())
        caveat =
            fmt::format("{} of {}", countText(std::ssize(rowOfTile)), countText(std::ssize(tiles.elements), "tile"));
    return elements;
}

void addStatsHeader(Table& table) {
    table.header.insert(table.header.end(), {"min", "max", "mean", "rms", "not finite"});
}

template <typename Stats>
void addStatsCells(std::vector<Table::Cell>& row, const Stats& stats) {
    for (const double value : {stats.min, stats.max, stats.mean, stats.rms}) {
        row.emplace_back();
        if (!std::isnan(value)) row.back() = fmt::format("{:.4g}", value);
    }
    row.emplace_back();
    if (stats.nonfinite >= 0) row.back() = stats.nonfinite;
}

/// Adds a last column, unless all its cells would be empty.
void addCaveats(Table& table, std::vector<std::string> caveats) {
    if (std::ranges::all_of(caveats, &std::string::empty)) return;
    table.header.emplace_back("covers only");
    for (size_t row = 0; row < caveats.size(); ++row) table.rows[row].emplace_back(std::move(caveats[row]));
}

}  // namespace

TileIndex::TileIndex(const Sharding& sharding, const Shape& shape) {
    const Layout layout(sharding, shape);
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
        if (isEmpty(layout.box(tile))) continue;
        for (const Holder& holder : layout.holders(tile)) byDevice.push_back({holder.device, elements.size()});
        elements.push_back(volume(layout.box(tile)));
    }
    std::ranges::sort(byDevice, {}, &Entry::device);
}

std::optional<ArrayStats> StatsCombiner::of(ArrayRow row) {
    const std::span<const ShardStats> stats = measured_.stats(row);
    if (stats.empty()) return std::nullopt;
    ArrayStats whole;
    for (const ShardStats& shard : stats) {
        whole.min = std::fmin(whole.min, shard.min);
        whole.max = std::fmax(whole.max, shard.max);
    }
    const Array& array = measured_.arrays()[row];
    if (!array.sharding || !pendingStages(*array.sharding).empty()) {
        whole.caveat = array.sharding ? "terms of a pending reduction" : "shards of unknown place";
        whole.nonfinite = std::ranges::max(stats, {}, &ShardStats::nonfinite).nonfinite;
        return whole;
    }

    const TileIndex& tiles =
        tiles_.try_emplace({array.sharding.get(), array.shape}, *array.sharding, array.shape).first->second;
    const std::vector<int64_t> elements = countedElements(stats, tiles, whole.caveat);
    double finite = 0;
    double sum = 0;
    double squares = 0;
    whole.nonfinite = 0;
    for (size_t n = 0; n < stats.size(); ++n) {
        if (elements[n] == 0) continue;
        whole.nonfinite = sumIfKnown(whole.nonfinite, stats[n].nonfinite);
        const auto count = static_cast<double>(elements[n] - std::max<int64_t>(stats[n].nonfinite, 0));
        if (count <= 0) continue;
        finite += count;
        sum += count * stats[n].mean;
        squares += count * stats[n].rms * stats[n].rms;
    }
    if (finite > 0) {
        whole.mean = sum / finite;
        whole.rms = std::sqrt(squares / finite);
    }
    return whole;
}

Table arrayStatsTable(const MeasuredCapture& measured, const Job& job) {
    Table table{{"array"}};
    addStatsHeader(table);
    StatsCombiner combiner(measured);
    std::vector<std::string> caveats;
    for (size_t row = 0; row < measured.arrays().size(); ++row) {
        job.checkCancelled();
        const std::optional<ArrayStats> stats = combiner.of(ArrayRow(row));
        if (!stats) continue;
        table.rows.push_back({measured.arrays()[row].path});
        addStatsCells(table.rows.back(), *stats);
        caveats.push_back(stats->caveat);
    }
    addCaveats(table, std::move(caveats));
    return table;
}

Table shardStatsTable(const MeasuredCapture& measured, ArrayRow array) {
    Table table{{"device"}};
    addStatsHeader(table);
    for (const ShardStats& stats : measured.stats(array)) {
        table.rows.push_back({int64_t{stats.device}});
        addStatsCells(table.rows.back(), stats);
    }
    return table;
}

StatsTrend statsTrend(const Source& source, std::string_view path, const Job& job) {
    const std::vector<CaptureInfo>& captures = source.runInfo().captures;
    std::vector<size_t> recorded;
    for (size_t n = 0; n < captures.size(); ++n) {
        if (!captures[n].tableSet) recorded.push_back(n);
    }
    const size_t count = std::min(recorded.size(), mostTrendCaptures);
    StatsTrend trend{.skipped = static_cast<int64_t>(recorded.size() - count)};
    for (size_t n = 0; n < count; ++n) {
        const size_t capture = recorded[count > 1 ? n * (recorded.size() - 1) / (count - 1) : 0];
        trend.points.push_back({captures[capture]});
        try {
            const MeasuredCapturePtr measured = source.measuredCapture(capture, {}, job);
            if (const auto row = measured->find(path)) trend.points.back().stats = StatsCombiner(*measured).of(*row);
        } catch (const Error& error) {
            trend.unread.emplace_back(error.what());
        }
    }
    return trend;
}

Table trendTable(const StatsTrend& trend) {
    Table table{{"capture", "step"}};
    addStatsHeader(table);
    std::vector<std::string> caveats;
    for (const auto& [capture, stats] : trend.points) {
        table.rows.push_back({capture.name, {}});
        if (capture.step) table.rows.back().back() = *capture.step;
        addStatsCells(table.rows.back(), stats.value_or(ArrayStats()));
        caveats.push_back(stats ? stats->caveat : "");
    }
    addCaveats(table, std::move(caveats));
    return table;
}

}  // namespace shardscope
