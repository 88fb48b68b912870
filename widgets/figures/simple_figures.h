#pragma once

#include "widgets/canvas/frame.h"

namespace shardscope {

/// Says why there is no picture, and what would give one.
FigurePtr messageFigure(std::string heading, std::string detail = {}, std::optional<Frame> frame = {});

struct FigurePart {
    FigurePtr figure;
    double share = 1;
};
/// Figures side by side or one above another. The whole does not zoom.
FigurePtr splitFigure(Qt::Orientation orientation, std::vector<FigurePart> parts);

/// More labelled cells than this are noise, and slow to draw.
constexpr size_t mostLabelledCells = 600;
/// In the middle of a cell, the first of `names` that fits, and under it as many of `details` as do.
void drawCellText(Canvas& canvas, const QRectF& cell, const std::vector<std::string>& names,
                  std::vector<std::string> details, const QColor& ink);

}  // namespace shardscope
