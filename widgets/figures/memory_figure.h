#pragma once

#include "widgets/canvas/canvas.h"
#include "widgets/figures/subject.h"

namespace shardscope {

struct MemoryOptions {
    bool peak = true;
    bool reserved = true;
    bool limit = true;
    /// A finer scan of a stretch of the run, used while the viewport lies within it.
    TimelinePtr detail;
};

/// The times that a memory figure's viewport is a fraction of.
struct TimeSpan {
    double origin = 0;  ///< The first sample, from which labels count.
    double from = 0;
    double to = 1;

    double at(double fraction) const { return from + fraction * (to - from); }
    double fractionOf(double time) const { return (time - from) / (to - from); }
    bool operator==(const TimeSpan&) const = default;
};
TimeSpan timeSpanOf(const Subject& subject);
/// Memory over time: a line per device, or for many devices a heat map under a band. Must be drawn on the main thread.
FigurePtr memoryFigure(const Subject& subject, const MemoryOptions& options = {}, const Job& job = {});

}  // namespace shardscope
