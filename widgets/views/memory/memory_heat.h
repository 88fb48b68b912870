#pragma once

#include "model/viewmodel/memory_grid.h"

#include "widgets/canvas/frame.h"
#include "widgets/views/memory/memory_axis.h"

namespace shardscope {

/// Many devices' memory as a heat map, a row for each. Where rows or columns share a pixel, the most extreme is seen.
class MemoryHeat {
public:
    enum class Shows : uint8_t {
        Difference,  ///< From the median device at that time. Devices mostly move together, which would hide how they
                     ///< differ.
        InUse,
    };

    MemoryHeat(MemoryGrid grid, Shows shows);

    const MemoryGrid& grid() const { return grid_; }
    void addKey(Frame& frame, const Theme& theme) const;

    void draw(Canvas& canvas, const QRectF& area, const TimeScale& time) const;
    /// The most extreme, at that moment, of the devices that are drawn within a pixel or two of `y`.
    DeviceId deviceAt(const QRectF& area, double y, double moment) const;
    /// The box of a device's row; null for a device that has none.
    QRectF rowOf(const QRectF& area, DeviceId device) const;

private:
    void levelInUse();
    void levelDifferences();
    QRgb colorOf(const Theme& theme, uint8_t level) const;

    MemoryGrid grid_;
    Shows shows_;
    float low_ = 0;
    float high_ = 0;
    bool hasUnknown_ = false;
    std::vector<uint8_t> levels_;  ///< Like the grid's cells: 0 is unknown, and a higher one is more extreme.
};

}  // namespace shardscope
