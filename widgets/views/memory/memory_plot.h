#pragma once

#include "widgets/canvas/axis.h"

namespace shardscope {

/// Bytes over places across the canvas. A point whose y is NaN breaks the line.
struct Series {
    std::vector<QPointF> points;
    QColor color;
    double width = 1;
    Qt::PenStyle style = Qt::SolidLine;
    bool marksPoints = false;
    bool fillsToPrevious = false;  ///< Whether it is filled as a band, down to the series before it.
};

/// Draws axes, a grid and lines with QCustomPlot. The lines fill `area`; the axes' labels lie to its left and below it.
/// The points must lie within the area, since an SVG is not clipped.
void drawMemoryPlot(Canvas& canvas, const QRectF& area, const Scale& bytes, const std::vector<Tick>& across,
                    const std::vector<Series>& series);

}  // namespace shardscope
