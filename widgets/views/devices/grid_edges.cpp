#include "widgets/views/devices/grid_edges.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>

namespace shardscope {
namespace {

/// Up to so many cells have room for their own ids.
constexpr size_t mostSelfLabelledCells = 256;
/// More groups than this seldom have room for their captions.
constexpr size_t mostCaptionedGroups = 64;

/// Every 1st, 2nd, 4th … tick, so that they lie at least `spacing` apart and repeat as mesh axes do.
std::vector<Tick> thinnedTicks(const std::map<double, std::string>& labels, double spacing) {
    if (labels.empty()) return {};
    const double length = std::max(1.0, labels.rbegin()->first - labels.begin()->first);
    const size_t stride =
        std::bit_ceil(static_cast<size_t>(std::ceil(spacing * static_cast<double>(labels.size() - 1) / length)));
    std::vector<Tick> ticks;
    for (size_t n = 0; const auto& [place, text] : labels) {
        if (n++ % stride == 0) ticks.push_back({place, text});
    }
    return ticks;
}

}  // namespace

GridEdges::GridEdges(const DeviceGroups& groups, const DeviceTable& devices, QRectF& room)
    : groups_(groups), devices_(devices) {
    if (devices.size() <= mostSelfLabelledCells && groups.rowAxis.empty()) return;
    const auto widthOfLabels = [&] {
        double width = 0;
        for (const DeviceGroup* group : {&groups.groups.front(), &groups.groups.back()})
            width = std::max(width, textWidth(rowLabel(*group, group->cells.size() - 1), FontRole::Small));
        return 1.05 * width + tickLabelGap;
    };
    namesGroups_ = groups.groups.size() > mostCaptionedGroups;
    namesGroups_ = namesGroups_ && widthOfLabels() < room.width() / 5;
    if (widthOfLabels() > room.width() / 4) return;
    width_ = widthOfLabels();
    hasColumns_ =
        room.height() > 8 * tickRowHeight && (!groups.rowAxis.empty() || groups.groups.size() > mostCaptionedGroups);
    room.adjust(width_, hasColumns_ ? tickRowHeight : 0, 0, 0);
}

std::string GridEdges::idAt(const DeviceGroup& group, size_t cell) const {
    return group.cells[cell] < 0 ? "" : std::to_string(devices_[group.cells[cell]].id);
}

std::string GridEdges::rowLabel(const DeviceGroup& group, size_t cell) const {
    std::string own =
        isOnMeshAxes(group) ? std::to_string(static_cast<int64_t>(cell) / group.columns) : idAt(group, cell);
    if (!namesGroups_ || group.label.empty()) return own;
    return isOnMeshAxes(group) ? fmt::format("{}, {}={}", group.label, groups_.rowAxis, own)
                               : fmt::format("{} · {}", group.label, own);
}

void GridEdges::draw(Canvas& canvas, const GroupFlow& flow) const {
    if (width_ > 0) drawRows(canvas, flow);
    if (hasColumns_) drawColumns(canvas, flow);
}

void GridEdges::drawRows(Canvas& canvas, const GroupFlow& flow) const {
    QRectF seen;
    std::map<double, std::string> labels;
    for (size_t n = 0; n < groups_.groups.size(); ++n) {
        const DeviceGroup& group = groups_.groups[n];
        const QRectF box = flow.groupBox(n);
        if (!box.intersects(flow.area())) continue;
        seen |= box & flow.area();
        const auto columns = static_cast<size_t>(flow.columns(n));
        const size_t firstColumn = Scale::across(box, 0, static_cast<double>(columns)).slotAt(flow.area().left());
        // Groups come from left to right, so the first to reach a row labels it.
        for (size_t cell = firstColumn; cell < group.cells.size(); cell += columns) {
            const double middle = flow.cellBox(n, cell).center().y();
            if (middle >= flow.area().top() && middle <= flow.area().bottom() && !labels.contains(middle))
                labels[middle] = rowLabel(group, cell);
        }
    }
    drawTicks(canvas, seen, Edge::Left, thinnedTicks(labels, 1.5 * lineHeight(FontRole::Small)),
              flow.area().adjusted(-width_, 0, 0, 0));
}

void GridEdges::drawColumns(Canvas& canvas, const GroupFlow& flow) const {
    QRectF line;
    std::map<double, std::string> labels;
    for (size_t n = 0; n < groups_.groups.size(); ++n) {
        const DeviceGroup& group = groups_.groups[n];
        const QRectF box = flow.groupBox(n);
        if (!box.intersects(flow.area())) continue;
        if (!line.isNull() && box.top() > line.bottom()) break;
        line |= (box | flow.captionBox(n)) & flow.area();
        // A block too narrow for its columns' numbers has lost its caption too, which matters more.
        if (isOnMeshAxes(group) && !group.label.empty() && box.width() < 64) {
            if (flow.area().contains(QPointF(box.center().x(), flow.area().center().y())))
                labels[box.center().x()] = group.label;
            continue;
        }
        // Off a mesh, the ids of the top row show how far apart the columns are.
        const size_t columns = isOnMeshAxes(group) ? static_cast<size_t>(group.columns) : 1;
        for (size_t column = 0; column < columns; ++column) {
            const double middle = flow.cellBox(n, column).center().x();
            if (middle >= flow.area().left() && middle <= flow.area().right())
                labels[middle] = isOnMeshAxes(group) ? std::to_string(column) : idAt(group, column);
        }
    }
    const double spacing = labels.empty() ? 0 : textWidth(labels.rbegin()->second, FontRole::Small) + 16;
    drawTicks(canvas, line, Edge::Top, thinnedTicks(labels, spacing), flow.area().adjusted(-4, 0, 0, 0));
}

}  // namespace shardscope
