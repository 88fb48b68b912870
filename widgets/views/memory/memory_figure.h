#pragma once

#include "model/data/run_context.h"
#include "widgets/canvas/canvas.h"
#include "widgets/views/memory/memory_heat.h"

namespace shardscope {

struct TimelineOptions {
    bool peak = true;
    bool reserved = true;
    bool limit = true;
    bool countsSteps = false;  ///< Whether the axis counts steps, and not time.
    MemoryHeat::Shows heat = MemoryHeat::Shows::Difference;
    /// A finer scan of a stretch of the run, used while the viewport lies within it.
    TimelinePtr detail;
};

/// More devices than this get a heat map, and not a line each.
constexpr size_t mostLines = 24;

/// Which of peak, reserved and limit this run recorded.
TimelineOptions recordedOptions(const RunContext& context);

/// Memory over time: a line per device, or for many devices a heat map under a band. Must be drawn on the main thread.
FigurePtr memoryFigure(const RunContext& context, const TimelineOptions& options = {}, const Job& job = {});

}  // namespace shardscope
