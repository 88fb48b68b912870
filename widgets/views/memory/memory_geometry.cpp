#include "widgets/views/memory/memory_geometry.h"

#include <fmt/format.h>

#include <cmath>

#include "model/core/wording.h"
#include "widgets/charts/captions.h"
#include "widgets/charts/time_span.h"
#include "widgets/views/memory/memory_lines.h"
#include "widgets/views/memory/memory_marks.h"

namespace shardscope {
namespace {

std::vector<std::string> readingFacts(const Reading& reading) {
    const Extremes& memory = reading.memory;
    std::vector<std::string> lines{"in use: " + exactBytesText(memory.high)};
    if (memory.low != memory.high) {
        lines[0] += fmt::format(", the most of {} samples", countText(reading.bucket.rows));
    }
    if (memory.peak >= 0) lines.push_back("peak: " + exactBytesText(memory.peak));
    if (memory.reserved >= 0) lines.push_back("reserved: " + exactBytesText(memory.reserved));
    return lines;
}

/// The device whose line passes closest, if any does within a few pixels.
std::optional<DeviceId> deviceNear(const MemoryPlotGeometry& geometry, QPointF point) {
    std::optional<DeviceId> nearest;
    double least = 10;
    for (const auto& entry : geometry.data->timeline->devices()) {
        const auto reading = geometry.data->timeline->nearest(entry.first, geometry.time.valueAt(point.x()));
        if (!reading) continue;
        const double distance = std::max(
            {0.0, geometry.bytes(reading->memory.high) - point.y(), point.y() - geometry.bytes(reading->memory.low)});
        if (distance < least) std::tie(least, nearest) = std::tuple(distance, entry.first);
    }
    return nearest;
}

std::optional<DeviceId> deviceAt(const MemoryPlotGeometry& geometry, QPointF point, double moment) {
    if (!geometry.data->heat) return deviceNear(geometry, point);
    if (point.y() <= geometry.heat.bottom()) return geometry.data->heat->deviceAt(geometry.heat, point.y(), moment);
    return std::nullopt;
}

/// The nearest sample, unless the moment lies in a gap or outside the device's logs.
std::optional<Reading> readingAt(const MemoryPlotGeometry& geometry, DeviceId id, double moment) {
    const Timeline::Device* device = geometry.data->timeline->find(id);
    const double slack = geometry.time.valueAt(geometry.time(moment) + 4) - moment;
    for (const Trace& trace : device ? std::span(device->traces) : std::span<const Trace>()) {
        const auto& buckets = trace.scan->buckets;
        if (buckets.empty() || moment < buckets.front().earliest - slack || moment > buckets.back().latest + slack)
            continue;
        size_t n = std::ranges::lower_bound(buckets, moment, {}, &Bucket::latest) - buckets.begin();
        if (n == buckets.size() || (n > 0 && moment - buckets[n - 1].latest < buckets[n].earliest - moment)) --n;
        if (trace.at(n).high >= 0) return Reading{buckets[n], trace.at(n)};
    }
    return std::nullopt;
}

void addOverview(Hit& hit, const MemoryPlotGeometry& geometry, double moment) {
    if (const auto& heat = geometry.data->heat) {
        const MemoryGrid& grid = heat->grid();
        const size_t column = grid.columnAt(moment);
        if (std::isnan(grid.median[column])) return;
        const auto text = [&](const std::vector<float>& band) { return bytesText(std::llround(band[column])); };
        hit.lines.push_back(
            fmt::format("lowest {}, median {}, highest {}", text(grid.minimum), text(grid.median), text(grid.maximum)));
        return;
    }
    for (const auto& entry : geometry.data->timeline->devices()) {
        const auto reading = readingAt(geometry, entry.first, moment);
        hit.lines.push_back(
            fmt::format("device {}: {}", entry.first, reading ? bytesText(reading->memory.high) : "unknown"));
    }
}

}  // namespace

Hit MemoryPlotGeometry::hitAt(QPointF point, const RunInfo& runInfo) const {
    const double perPixel = time.valueAt(point.x() + 0.5) - time.valueAt(point.x() - 0.5);
    const bool isOnRing = data->heat && QLineF(worstPlace(), point).length() < 6;
    double moment = isOnRing ? worstTime : time.valueAt(point.x());
    const auto device = isOnRing ? worstDevice : deviceAt(*this, point, moment);
    Hit hit;
    if (device) {
        const auto reading = readingAt(*this, *device, moment);
        if (reading && reading->bucket.rows == 1) moment = reading->bucket.earliest;
        hit.lines = reading ? readingFacts(*reading) : std::vector<std::string>{"in use: unknown"};
        hit.lines.insert(hit.lines.begin(), deviceTitle(*runInfo.devices, *device));
        hit.focus.devices = {*device};
    }
    hit.lines.insert(hit.lines.begin() + (device ? 1 : 0), "at " + elapsedText(moment - origin, perPixel));
    std::ranges::move(happeningsAt(runInfo, data->timeline->steps(), moment, 4 * perPixel),
                      std::back_inserter(hit.lines));
    if (!device) addOverview(hit, *this, moment);
    hit.focus.moment = moment;
    return hit;
}

std::vector<QPointF> MemoryPlotGeometry::placed(const std::vector<QPointF>& line, bool keepsEveryPoint) const {
    std::vector<QPointF> points = cutToRange(line, time.from - origin, time.to - origin, keepsEveryPoint);
    for (QPointF& point : points) point.setX(time(origin + point.x()));
    return points;
}

}  // namespace shardscope
