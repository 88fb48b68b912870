#include "widgets/charts/time_span.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shardscope {

namespace {

/// Beyond the ends of `from`, the nearest stretch goes on.
double interpolate(const std::vector<double>& from, const std::vector<double>& to, double value) {
    const auto next = static_cast<size_t>(std::upper_bound(from.begin() + 1, from.end() - 1, value) - from.begin());
    return std::lerp(to[next - 1], to[next], (value - from[next - 1]) / (from[next] - from[next - 1]));
}

void spaceByStep(TimeSpan& span, std::span<const StepMark> steps) {
    std::vector<double> times{span.times.front()};
    std::vector<double> places{0};
    int64_t previous = -1;
    for (const StepMark& mark : steps) {
        if (mark.step < 0 || mark.time <= times.back() || mark.time >= span.times.back()) continue;
        // A restart may go back to an earlier step, and then takes the room of one.
        places.push_back(places.back() +
                         (previous < 0 ? 0 : static_cast<double>(std::max<int64_t>(mark.step - previous, 1))));
        times.push_back(mark.time);
        previous = mark.step;
    }
    if (previous < 0) return;
    // What comes before the first step and after the last mark stays in sight, however many steps there are.
    const double edge = std::max(1.0, places.back() / 25);
    for (double& place : std::span(places).subspan(1)) place += edge;
    places.push_back(places.back() + edge);
    times.push_back(span.times.back());
    const double whole = places.back();
    for (double& place : places) place /= whole;
    span = {span.origin, std::move(times), std::move(places)};
}

}  // namespace

double TimeSpan::at(double fraction) const {
    return interpolate(fractions, times, fraction);
}

double TimeSpan::fractionOf(double time) const {
    return interpolate(times, fractions, time);
}

TimeSpan timeSpanOf(const RunContext& context, bool bySteps) {
    const ScanQuery& samples = context.timeline->query();
    double from = samples.from;
    double to = samples.to;
    // The event that ended a job comes after its last sample; a time far outside the log is another clock's.
    const double reach = std::max(60.0, samples.to - samples.from);
    const auto include = [&](double time) {
        if (!(time >= samples.from - reach && time <= samples.to + reach)) return;
        from = std::min(from, time);
        to = std::max(to, time);
    };
    for (const Event& event : context.runInfo().events) include(event.time);
    for (const CaptureInfo& capture : context.runInfo().captures) include(capture.time.value_or(samples.from));
    const double margin = to > from ? (to - from) / 200 : std::max(0.5, std::abs(to) * 1e-12);
    TimeSpan span{samples.from, {from - margin, to + margin}};
    if (bySteps) spaceByStep(span, context.timeline->steps());
    return span;
}

QRectF viewportOf(const TimeSpan& span, const Times& times) {
    if (!times) return {0, 0, 1, 1};
    return {QPointF(span.fractionOf(times->first), 0), QPointF(span.fractionOf(times->second), 1)};
}

std::string elapsedText(double seconds, double step, double latest) {
    const int decimals = std::clamp(static_cast<int>(std::ceil(-std::log10(step) - 1e-9)), 0, 6);
    const double unit = std::pow(10, decimals);
    const double size = std::round(std::abs(seconds) * unit) / unit;
    const char* sign = seconds < 0 && size > 0 ? "−" : "";
    if (std::max(size, latest) < 600) return fmt::format("{}{:.{}f} s", sign, size, decimals);
    const double minutes = std::floor(size / 60);
    const std::string rest = fmt::format("{:0{}.{}f}", size - 60 * minutes, decimals > 0 ? decimals + 3 : 2, decimals);
    return fmt::format("{}{:.0f}:{:02.0f}:{}", sign, std::floor(minutes / 60), std::fmod(minutes, 60), rest);
}

}  // namespace shardscope
