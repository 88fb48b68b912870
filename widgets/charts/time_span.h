#pragma once

#include <QRectF>
#include <string>
#include <vector>

#include "model/data/run_context.h"

namespace shardscope {

/// The times that a memory figure's viewport is a fraction of.
struct TimeSpan {
    double origin = 0;  ///< The first sample, from which labels count.
    /// Rising times, each with the rising fraction at which it lies, from 0 to 1. Between them, time passes evenly.
    std::vector<double> times{0, 1};
    std::vector<double> fractions{0, 1};

    double duration() const { return times.back() - times.front(); }
    double at(double fraction) const;
    double fractionOf(double time) const;
};

/// With `bySteps`, every training step gets the same width, however long it took.
TimeSpan timeSpanOf(const RunContext& context, bool bySteps = false);

QRectF viewportOf(const TimeSpan& span, const Times& times);

/// `12.5 s`, or from ten minutes on `1:05:00`, with as many decimals as `step` needs. The labels of an axis all take
/// the form of its `latest` time.
std::string elapsedText(double seconds, double step, double latest = 0);

}  // namespace shardscope
