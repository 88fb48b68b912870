#include "widgets/charts/time_span.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {

TimeSpan timeSpanOf(const RunContext& context) {
    const ScanQuery& samples = context.timeline->query();
    TimeSpan span{samples.from, samples.from, samples.to};
    // The event that ended a job comes after its last sample; a time far outside the log is another clock's.
    const double reach = std::max(60.0, samples.to - samples.from);
    const auto include = [&](double time) {
        if (!(time >= samples.from - reach && time <= samples.to + reach)) return;
        span.from = std::min(span.from, time);
        span.to = std::max(span.to, time);
    };
    for (const Event& event : context.runInfo().events) include(event.time);
    for (const CaptureInfo& capture : context.runInfo().captures) include(capture.time.value_or(samples.from));
    const double margin = span.to > span.from ? (span.to - span.from) / 200 : std::max(0.5, std::abs(span.to) * 1e-12);
    return {span.origin, span.from - margin, span.to + margin};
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
