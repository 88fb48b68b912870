#pragma once

#include "widgets/canvas/axis.h"

namespace shardscope {

/// Bytes over seconds. A point whose y is NaN breaks the line.
struct Series {
    std::vector<QPointF> points;
    QColor color;
    double width = 1;
    Qt::PenStyle style = Qt::SolidLine;
    bool marksPoints = false;
    bool fillsToPrevious = false;  ///< As a band, down to the series before it.
};

/// Draws axes, a grid and lines with QCustomPlot. The lines fill `area`; the axes' labels lie to its left and below it.
/// The points must lie in the range of seconds, since an SVG is not clipped.
void drawMemoryPlot(Canvas& canvas, const QRectF& area, const Scale& seconds, const Scale& bytes,
                    const std::vector<Series>& series);

/// Cuts a line, whose points are in order of x, to a range of x, and drops points that add nothing.
std::vector<QPointF> cutToRange(const std::vector<QPointF>& points, double from, double to, bool keepsEveryPoint);

/// `12.5 s`, `3:20`, `1:05:00`, with as many decimals as `step` needs.
std::string elapsedText(double seconds, double step);

}  // namespace shardscope
