#pragma once

#include <cmath>
#include <map>

#include "model/core/table.h"
#include "model/data/source.h"

/// The statistics that were recorded for each shard, put together for whole arrays.
namespace shardscope {

/// NaN and -1 are unknown. The extremes are over all shards. The other figures count each tile once, by the copy that
/// has most values that are not finite.
struct ArrayStats {
    double min = NAN;
    double max = NAN;
    double mean = NAN;
    double rms = NAN;
    int64_t nonfinite = -1;
    /// What the figures cover where that is not the whole array: `3 of 8 tiles`, `terms of a pending reduction`.
    std::string caveat;
};

/// A layout's tiles that are not empty, to be found by their holders.
struct TileIndex {
    struct Entry {
        DeviceId device = 0;
        size_t tile = 0;
    };

    TileIndex(const Sharding& sharding, const Shape& shape);

    std::vector<Entry> byDevice;
    std::vector<int64_t> elements;  ///< Per tile.
};

/// Keeps the tiles that it needed, since many arrays share a layout.
class StatsCombiner {
public:
    explicit StatsCombiner(const MeasuredCapture& measured) : measured_(measured) {}

    /// Nothing for an array without statistics.
    std::optional<ArrayStats> of(ArrayRow row);

private:
    const MeasuredCapture& measured_;
    std::map<std::pair<const Sharding*, Shape>, TileIndex> tiles_;
};

/// A row for each array that has statistics, beginning with its path.
Table arrayStatsTable(const MeasuredCapture& measured, const Job& job = {});

/// A row for each device that has statistics of the array, beginning with its id.
Table shardStatsTable(const MeasuredCapture& measured, ArrayRow array);

/// One array's statistics in a run's captures.
struct StatsTrend {
    struct Point {
        CaptureInfo capture;
        std::optional<ArrayStats> stats;
    };

    std::vector<Point> points;
    int64_t skipped = 0;              ///< Captures between the points that were not read.
    std::vector<std::string> unread;  ///< Why each capture that could not be read is a gap.
};

/// A long run is read at this many captures, evenly spread.
constexpr size_t mostTrendCaptures = 100;

StatsTrend statsTrend(const Source& source, std::string_view path, const Job& job = {});
Table trendTable(const StatsTrend& trend);

}  // namespace shardscope
