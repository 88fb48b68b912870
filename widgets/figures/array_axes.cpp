#include "widgets/figures/array_axes.h"

#include "widgets/canvas/axis.h"
#include "widgets/figures/captions.h"

namespace shardscope {
namespace {

constexpr double columnTicksHeight = tickRowHeight + 2;

double rowTicksWidth(int64_t rows) {
    return textWidth(std::to_string(rows), Type::Small) + tickLabelGap + 6;
}

}  // namespace

QRectF roomWithinAxes(const QRectF& framed, const Array& array, const AxisChoice& axes) {
    const double title = lineHeight(Type::Body);
    return framed.adjusted(axes.rows ? rowTicksWidth(array.shape[*axes.rows]) + title : 0,
                           axes.columns ? columnTicksHeight + title : 6, -4, -6);
}

void drawArrayAxisTitles(Canvas& canvas, const QRectF& room, const QRectF& area, const Array& array,
                         const AxisChoice& axes) {
    if (const auto axis = axes.columns) {
        drawAxisTitle(canvas, {room.left(), area.top(), room.width(), 0}, Edge::Top, columnTicksHeight,
                      axisTitle(array, *axis));
    }
    if (const auto axis = axes.rows) {
        drawAxisTitle(canvas, {area.left(), room.top(), 0, room.height()}, Edge::Left,
                      rowTicksWidth(array.shape[*axis]), axisTitle(array, *axis));
    }
}

}  // namespace shardscope
