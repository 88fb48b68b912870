#include "widgets/views/peak/moment_axis.h"

#include <cmath>

#include "model/core/wording.h"
#include "widgets/charts/time_span.h"

namespace shardscope {
namespace {

constexpr double momentTickSpacing = 90;
constexpr double finestTime = 1e-6;

double durationOf(const AllocationHistory& history) {
    return std::max(history.stepTimes.back() - history.stepTimes.front(), finestTime);
}

}  // namespace

MomentAxis::MomentAxis(const AllocationHistory& history, bool byTime, const QRectF& whole)
    : moments_{history.kind == AllocationHistory::Kind::Program ? 0 : -1, history.steps},
      scale_(Scale::across(whole, static_cast<double>(moments_.start), static_cast<double>(moments_.stop))) {
    if (!byTime) return;
    times_ = history.stepTimes;
    // The margins give the first and the last moment some width.
    scale_ = Scale::across(whole, -0.01 * durationOf(history), 1.01 * durationOf(history));
}

double MomentAxis::placeOf(Moment moment) const {
    if (times_.empty()) return scale_(moment);
    if (moment < 0) return scale_.start;
    return moment < moments_.stop ? scale_(times_[static_cast<size_t>(moment)] - times_.front()) : scale_.stop;
}

Moment MomentAxis::momentAt(double place) const {
    const double value = scale_.valueAt(place);
    if (times_.empty()) return std::clamp<Moment>(std::llround(std::floor(value)), moments_.start, moments_.stop - 1);
    return std::ranges::upper_bound(times_, value, {}, [&](double time) { return time - times_.front(); }) -
           times_.begin() - 1;
}

Range MomentAxis::momentsBetween(double left, double right) const {
    return {momentAt(left), momentAt(right) + 1};
}

std::vector<Tick> MomentAxis::ticks(double left, double right) const {
    const double least = scale_.valueAt(left + momentTickSpacing) - scale_.valueAt(left);
    const double step = std::max(roundStep(least), times_.empty() ? 1 : finestTime);
    const double offset = times_.empty() ? 0.5 : 0;
    std::vector<Tick> ticks;
    for (auto count = std::llround(std::max(0.0, std::ceil((scale_.valueAt(left) - offset) / step)));; ++count) {
        const double value = static_cast<double>(count) * step;
        if (!(scale_(value + offset) <= right)) return ticks;
        ticks.push_back({scale_(value + offset), times_.empty() ? countText(std::llround(value))
                                                                : elapsedText(value, step, scale_.valueAt(right))});
    }
}

double MomentAxis::mostZoom(const AllocationHistory& history, bool byTime) {
    constexpr double fewMoments = 8;
    return (byTime ? durationOf(history) / finestTime : static_cast<double>(history.steps)) / fewMoments;
}

}  // namespace shardscope
