#pragma once

#include "model/analysis/stats/array_stats.h"
#include "widgets/canvas/frame.h"

namespace shardscope {

/// An array's range, mean and rms from capture to capture, with a mark where values are not finite.
FigurePtr trendFigure(std::shared_ptr<const StatsTrend> trend, Frame frame);

}  // namespace shardscope
