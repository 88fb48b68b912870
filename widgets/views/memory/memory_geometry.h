#pragma once

#include "model/data/run_context.h"
#include "widgets/views/memory/memory_heat.h"

namespace shardscope {

/// One scan of the run, ready to draw.
struct MemoryResolution {
    TimelinePtr timeline;
    std::optional<MemoryHeat> heat;
    std::vector<std::vector<DeviceId>> lines;  ///< Without a heat map: the devices that share each line.
};

/// Where one drawing of a memory figure put things.
struct MemoryPlotGeometry {
    const MemoryResolution* data = nullptr;
    QRectF area;
    QRectF plot;
    QRectF heat;
    TimeScale time;
    Scale bytes;
    double origin = 0;  ///< The time from which labels and lines count.
    DeviceId worstDevice = 0;
    double worstTime = 0;

    /// The part in view of a line over seconds since `origin`, with places on the canvas for its times.
    std::vector<QPointF> placed(const std::vector<QPointF>& line, bool keepsEveryPoint = false) const;
    /// The centre of the ring round the highest peak. Call it only where there is a heat map.
    QPointF worstPlace() const { return {time(worstTime), data->heat->rowOf(heat, worstDevice).center().y()}; }
    Hit hitAt(QPointF point, const RunInfo& runInfo) const;
};

}  // namespace shardscope
