#pragma once

#include <span>

#include "model/data/memory_log.h"
#include "widgets/canvas/axis.h"
#include "widgets/charts/time_span.h"

/// The axis along the foot of a timeline.
namespace shardscope {

/// Maps the times in view, in seconds since the epoch, onto the canvas. The span must outlive it.
struct TimeScale {
    TimeScale(const TimeSpan& whole, const QRectF& viewport, const QRectF& area)
        : span(&whole),
          fractions(Scale::across(area, viewport.left(), viewport.right())),
          from(whole.at(viewport.left())),
          to(whole.at(viewport.right())) {}

    double operator()(double time) const { return fractions(span->fractionOf(time)); }
    double valueAt(double place) const { return span->at(fractions.valueAt(place)); }

    const TimeSpan* span;
    Scale fractions;
    double from;
    double to;
};

/// Round times, on a scale of seconds since the first sample.
std::vector<Tick> elapsedTicks(const Scale& seconds);

/// Round step numbers, each at the time of its mark.
std::vector<Tick> stepTicks(const TimeScale& time, std::span<const StepMark> steps);

}  // namespace shardscope
