#include "widgets/figures/memory_lines.h"

#include <cmath>

namespace shardscope {
namespace {

double plotted(int64_t bytes) {
    return bytes < 0 ? NAN : static_cast<double>(bytes);
}

/// Logs are not joined to each other: nothing is known of the time between them.
template <typename AddBucket>
std::vector<QPointF> lineOf(const Timeline::Device& device, const AddBucket& addBucket) {
    std::vector<QPointF> points;
    for (const Trace& trace : device.traces) {
        if (!points.empty()) points.emplace_back(points.back().x(), NAN);
        for (size_t n = 0; n < trace.size(); ++n) addBucket(points, trace.bucket(n), trace.at(n));
    }
    if (device.traces.size() > 1) std::ranges::stable_sort(points, {}, [](QPointF point) { return point.x(); });
    return points;
}

}  // namespace

std::vector<QPointF> inUseLine(const Timeline::Device& device, double origin) {
    return lineOf(device, [&](std::vector<QPointF>& points, const Bucket& bucket, const Extremes& memory) {
        // The order within a bucket is not kept; starting at the nearer extreme invents the fewest turns.
        const bool falls = !points.empty() && 2 * points.back().y() > plotted(memory.low) + plotted(memory.high);
        points.emplace_back(bucket.earliest - origin, plotted(falls ? memory.high : memory.low));
        if (bucket.rows > 1) points.emplace_back(bucket.latest - origin, plotted(falls ? memory.low : memory.high));
    });
}

std::vector<QPointF> counterLine(const Timeline::Device& device, int64_t Extremes::*figure, double origin) {
    return lineOf(device, [&](std::vector<QPointF>& points, const Bucket& bucket, const Extremes& memory) {
        points.emplace_back(bucket.latest - origin, plotted(memory.*figure));
    });
}

std::vector<QPointF> bandLine(const MemoryGrid& grid, const std::vector<float>& band, double origin) {
    std::vector<QPointF> points;
    for (size_t column = 0; column < grid.columns; ++column) {
        for (const size_t edge : {column, column + 1})
            points.emplace_back(grid.timeAt(static_cast<double>(edge)) - origin, band[column]);
    }
    return points;
}

}  // namespace shardscope
