#include "widgets/figures/group_flow.h"

#include <bit>
#include <cmath>

namespace shardscope {
namespace {

constexpr double largestCellSide = 150;
constexpr double groupCaptionHeight = 17;

}  // namespace

GroupFlow::GroupFlow(Canvas& canvas, const QRectF& room, const std::vector<DeviceGroup>& groups) {
    // Captions are kept at any zoom unless they would take most of the room.
    const double bare = largestCell(groups, room.size(), 0);
    const double captioned = groups.size() <= 256 ? largestCell(groups, room.size(), groupCaptionHeight) : 0;
    const bool keepsCaptions = captioned > 0.6 * bare;
    const double cell = keepsCaptions ? captioned : bare;
    const QSizeF size = flow(groups, cell, room.width(), keepsCaptions ? groupCaptionHeight : 0);

    area_ = room;
    const double mostZoom = 0.7 * largestCellSide / cell;
    const QRectF whole = canvas.zoomable(room, {mostZoom, mostZoom});
    const QSizeF zoom(whole.width() / room.width(), whole.height() / room.height());
    const QPointF margin((room.width() - size.width()) / 2, (room.height() - size.height()) / 2);
    for (Block& block : blocks_) {
        const QPointF corner = block.corner + margin;
        block.corner = whole.topLeft() + QPointF(corner.x() * zoom.width(), corner.y() * zoom.height());
    }
    cell_ = zoom * cell;
    caption_ *= zoom.height();
}

double GroupFlow::largestCell(const std::vector<DeviceGroup>& groups, QSizeF room, double leastCaption) {
    double fits = 0.01;
    double tooLarge = largestCellSide;
    while (tooLarge > 1.01 * fits) {
        const double cell = std::sqrt(fits * tooLarge);
        const QSizeF size = flow(groups, cell, room.width(), leastCaption);
        (size.width() <= room.width() && size.height() <= room.height() ? fits : tooLarge) = cell;
    }
    // Cells of whole pixels make an even grid.
    return fits > 4 ? std::floor(fits) : fits;
}

QSizeF GroupFlow::flow(const std::vector<DeviceGroup>& groups, double cell, double width, double leastCaption) {
    const bool hasLabels = std::ranges::any_of(groups, [](const DeviceGroup& group) { return !group.label.empty(); });
    const double gap = std::max(std::round(0.3 * cell), leastCaption > 0 ? 8 : 0.3 * cell);
    caption_ = hasLabels ? std::clamp(0.3 * cell, leastCaption, groupCaptionHeight + 4) : 0;
    const auto widest = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max(1.0, width / cell))));
    blocks_.clear();
    QPointF next(0, caption_);
    QSizeF taken(0, 0);
    for (const DeviceGroup& group : groups) {
        const int64_t count = std::ssize(group.cells);
        const int64_t columns = group.columns > 0 ? group.columns : std::min(count, widest);
        const int64_t rows = ceilDivide(count, columns);
        const double blockWidth = static_cast<double>(columns) * cell;
        if (next.x() > 0 && next.x() + blockWidth > width)
            next = {0, taken.height() + (hasLabels ? 1.2 * caption_ : gap)};
        blocks_.push_back({next, columns, rows});
        taken = taken.expandedTo({next.x() + blockWidth, next.y() + static_cast<double>(rows) * cell});
        next.rx() += blockWidth + gap;
    }
    return taken;
}

QRectF GroupFlow::groupBox(size_t group) const {
    const Block& block = blocks_[group];
    return {block.corner, QSizeF(static_cast<double>(block.columns) * cell_.width(),
                                 static_cast<double>(block.rows) * cell_.height())};
}

QRectF GroupFlow::captionBox(size_t group) const {
    const QRectF box = groupBox(group);
    const double height = std::min(caption_, groupCaptionHeight);
    return {box.left() + 1, box.top() - height, box.width() - 1, height};
}

QRectF GroupFlow::cellBox(size_t group, size_t cell) const {
    const Block& block = blocks_[group];
    const auto [row, column] = std::div(static_cast<int64_t>(cell), block.columns);
    return {
        block.corner + QPointF(static_cast<double>(column) * cell_.width(), static_cast<double>(row) * cell_.height()),
        cell_};
}

std::optional<std::pair<size_t, size_t>> GroupFlow::cellAt(QPointF point) const {
    for (size_t group = 0; group < blocks_.size(); ++group) {
        if (!groupBox(group).contains(point)) continue;
        const Block& block = blocks_[group];
        const QPointF inside = point - block.corner;
        const int64_t column = std::min(static_cast<int64_t>(inside.x() / cell_.width()), block.columns - 1);
        return std::pair(group, static_cast<int64_t>(inside.y() / cell_.height()) * block.columns + column);
    }
    return std::nullopt;
}

}  // namespace shardscope
