#pragma once

#include "model/viewmodel/device_groups.h"
#include "widgets/canvas/canvas.h"

namespace shardscope {

/// Groups of cells set like words on a page, at the largest size that fits. Zoomed as the canvas's viewport
/// says.
class GroupFlow {
public:
    GroupFlow(Canvas& canvas, const QRectF& room, const std::vector<DeviceGroup>& groups);

    const QRectF& area() const { return area_; }
    /// The shorter side of a cell.
    double cellSide() const { return std::min(cell_.width(), cell_.height()); }
    int64_t columns(size_t group) const { return blocks_[group].columns; }
    QRectF groupBox(size_t group) const;
    /// The room for a caption above a group; too low for text where cells are small.
    QRectF captionBox(size_t group) const;
    QRectF cellBox(size_t group, size_t cell) const;
    /// The box of a cell too small to part singly: the room between groups is shared out, all but a `seam`.
    QRectF filledCellBox(size_t group, size_t cell, double seam) const;
    /// The group and the cell under a point. The cell may be past the group's last.
    std::optional<std::pair<size_t, size_t>> cellAt(QPointF point) const;

private:
    struct Block {
        QPointF corner;
        int64_t columns = 1;
        int64_t rows = 1;
    };
    /// Sets the groups in lines of this width, and gives the size that they took.
    QSizeF flow(const std::vector<DeviceGroup>& groups, double cell, double width, double leastCaption);
    double largestCell(const std::vector<DeviceGroup>& groups, QSizeF room, double leastCaption);

    std::vector<Block> blocks_;
    QRectF area_;
    QSizeF cell_;
    QSizeF gap_;  ///< The room between groups.
    double caption_ = 0;
};

}  // namespace shardscope
