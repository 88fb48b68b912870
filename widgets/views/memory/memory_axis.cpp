#include "widgets/views/memory/memory_axis.h"

#include <algorithm>
#include <cmath>

#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr double timeTickSpacing = 84;

double secondsStep(double least) {
    for (const double step : {15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200}) {
        if (least > 10 && step >= least) return step;
    }
    return least > 10 ? 86400 * std::max(1.0, roundStep(least / 86400)) : roundStep(least);
}

}  // namespace

std::vector<Tick> elapsedTicks(const Scale& seconds) {
    const double step = secondsStep(seconds.valueAt(seconds.start + timeTickSpacing) - seconds.from);
    const double first = std::ceil(seconds.from / step - 1e-9);
    std::vector<Tick> ticks;
    for (int n = 0; n < 200 && (first + n) * step <= seconds.to; ++n)
        ticks.push_back({seconds((first + n) * step), elapsedText((first + n) * step, step, seconds.to)});
    return ticks;
}

std::vector<Tick> stepTicks(const TimeScale& time, std::span<const StepMark> steps) {
    std::vector<StepMark> inView;
    std::ranges::copy_if(steps, std::back_inserter(inView), [&](const StepMark& mark) {
        return mark.step >= 0 && mark.time >= time.from && mark.time <= time.to;
    });
    if (inView.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(inView, {}, &StepMark::step);
    const double length = std::max(1.0, time(inView.back().time) - time(inView.front().time));
    const auto range = static_cast<double>(highest.step - lowest.step);
    const double stride = roundStep(std::max(1.0, range * timeTickSpacing / length));

    // A job need not mark every step, so each stretch of `stride` steps gets a tick at its first mark.
    std::vector<Tick> ticks;
    const auto stretchOf = [&](const StepMark& mark) { return std::floor(static_cast<double>(mark.step) / stride); };
    for (size_t n = 0; n < inView.size(); ++n) {
        const bool isRound = std::fmod(static_cast<double>(inView[n].step), stride) == 0;
        const bool begins = n == 0 ? isRound || inView.size() < 3 : stretchOf(inView[n]) != stretchOf(inView[n - 1]);
        if (begins) ticks.push_back({time(inView[n].time), countText(inView[n].step)});
    }
    return ticks;
}

}  // namespace shardscope
