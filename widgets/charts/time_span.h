#pragma once

#include <QRectF>
#include <string>

#include "model/data/run_context.h"

namespace shardscope {

/// The times that a memory figure's viewport is a fraction of.
struct TimeSpan {
    double origin = 0;  ///< The first sample, from which labels count.
    double from = 0;
    double to = 1;

    double at(double fraction) const { return from + fraction * (to - from); }
    double fractionOf(double time) const { return (time - from) / (to - from); }
    bool operator==(const TimeSpan&) const = default;
};

TimeSpan timeSpanOf(const RunContext& context);

QRectF viewportOf(const TimeSpan& span, const Times& times);

/// `12.5 s`, or from ten minutes on `1:05:00`, with as many decimals as `step` needs. The labels of an axis all take
/// the form of its `latest` time.
std::string elapsedText(double seconds, double step, double latest = 0);

}  // namespace shardscope
