#pragma once

#include <span>

#include "model/data/memory_log.h"
#include "widgets/canvas/axis.h"

/// The ticks along the foot of a timeline.
namespace shardscope {

/// Round times, on a scale of seconds since the first sample.
std::vector<Tick> elapsedTicks(const Scale& seconds);

/// Round step numbers, each at the time of its mark, on a scale of times since the epoch.
std::vector<Tick> stepTicks(const Scale& time, std::span<const StepMark> steps);

}  // namespace shardscope
