#pragma once

#include "model/viewmodel/facets.h"
#include "widgets/views/layout/tile_colors.h"

namespace shardscope {

struct LayoutStyle {
    std::optional<AxisChoice> axes;
    TileColoring coloring;
    std::string title;  ///< If set, the figure's title in place of the array's path.
    std::string firstFact;
    std::vector<std::string> notes;
};

/// Where every piece of one array lives.
FigurePtr layoutFigure(const MeasuredCapturePtr& measured, ArrayRow array, const LayoutStyle& options = {});

/// The axes that a layoutFigure() came to show.
AxisChoice shownAxes(const Figure& figure);

}  // namespace shardscope
