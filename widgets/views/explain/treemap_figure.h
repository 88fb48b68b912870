#pragma once

#include "model/analysis/memory/attribution.h"
#include "model/analysis/memory/holding_folds.h"
#include "widgets/canvas/frame.h"

namespace shardscope {

/// A device's arrays by path, coloured by role. A bar above them sets them beside what no array accounts for.
FigurePtr treemapFigure(MeasuredCapturePtr measured, Attribution attribution, HoldingTree tree, Frame frame);

}  // namespace shardscope
