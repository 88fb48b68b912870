#pragma once

#include "model/data/source.h"

#include "widgets/canvas/frame.h"
#include "widgets/views/memory/memory_axis.h"

/// The steps, captures and events along a timeline.
namespace shardscope {

constexpr double markBandHeight = 17;

/// Draws the marks as lines down through `area`, with labels in the band above it.
void drawTimeMarks(Canvas& canvas, const QRectF& area, const TimeScale& time, const RunInfo& runInfo,
                   std::span<const StepMark> steps);
/// The key to the kinds of mark that the run has.
std::vector<Swatch> timeMarkKey(const Theme& theme, const RunInfo& runInfo);
/// For a tooltip: the step that was running at `moment`, and whatever happened within `reach` seconds of it.
std::vector<std::string> happeningsAt(const RunInfo& runInfo, std::span<const StepMark> steps, double moment,
                                      double reach);

}  // namespace shardscope
