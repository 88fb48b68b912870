#include "widgets/views/stats/trend_figure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/core/text.h"
#include "model/core/wording.h"
#include "widgets/canvas/axis.h"

namespace shardscope {
namespace {

struct TrendLine {
    const char* name;
    double ArrayStats::*member;
    size_t category;
};

constexpr std::array trendLines{TrendLine{"max", &ArrayStats::max, 1}, TrendLine{"rms", &ArrayStats::rms, 2},
                                TrendLine{"mean", &ArrayStats::mean, 0}, TrendLine{"min", &ArrayStats::min, 3}};

class TrendFigure : public Figure {
public:
    TrendFigure(std::shared_ptr<const StatsTrend> trend, Frame frame)
        : trend_(std::move(trend)), frame_(std::move(frame)) {
        bool hasGaps = false;
        for (const auto& [capture, stats] : trend_->points) {
            hasGaps |= !stats;
            if (!stats) continue;
            for (const TrendLine& line : trendLines) {
                const double value = *stats.*line.member;
                if (!std::isfinite(value)) continue;
                lowest_ = std::min(lowest_, value);
                highest_ = std::max(highest_, value);
            }
            if (stats->nonfinite > 0 && !std::exchange(hasNonfinite_, true))
                frame_.facts.push_back(fmt::format("first seen not finite in “{}”", capture.name));
            if (!stats->caveat.empty() && frame_.notes.empty())
                frame_.notes.push_back(fmt::format("In “{}”, the figures cover only {}.", capture.name, stats->caveat));
        }
        if (lowest_ == highest_) highest_ = 1;
        if (hasGaps) frame_.notes.emplace_back("A gap is a capture without statistics of this array.");
        if (!trend_->unread.empty())
            frame_.notes.push_back(fmt::format(
                "{} could not be read: {}", countText(std::ssize(trend_->unread), "capture"), trend_->unread.front()));
        if (trend_->skipped > 0)
            frame_.notes.push_back(fmt::format("Leaves out {} between these.", countText(trend_->skipped, "capture")));
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        const Theme& theme = canvas.theme();
        Frame frame = frame_;
        for (const TrendLine& line : trendLines)
            frame.swatches.push_back({line.name, theme.line(line.category), Swatch::Kind::Line});
        if (hasNonfinite_) frame.swatches.push_back({"holds NaN or infinity", translucent(theme.danger, 0.2)});
        const QRectF room = drawFrame(canvas, bounds, frame);
        const QRectF area =
            room.adjusted(textWidth("-8.88e-08", FontRole::Small) + tickLabelGap, 6, -4, -tickRowHeight);
        if (area.width() < 40 || area.height() < 24) return;

        const Scale across = Scale::across(area, 0, static_cast<double>(trend_->points.size()));
        const Scale up = Scale::down(area.adjusted(0, 4, 0, -4), highest_, lowest_);
        drawAxes(canvas, area, across, up, room);
        for (const TrendLine& line : trendLines) drawLine(canvas, line, across, up);
        canvas.onHit(area,
                     [this, area, across](QPointF point) { return hitOf(across.slotAt(point.x()), area, across); });
    }

private:
    static QRectF columnOf(size_t point, const QRectF& area, const Scale& across) {
        return {QPointF(across(point), area.top()), QPointF(across(point + 1), area.bottom())};
    }

    void drawAxes(Canvas& canvas, const QRectF& area, const Scale& across, const Scale& up, const QRectF& room) const {
        std::vector<Tick> captures;
        for (size_t n = 0; n < trend_->points.size(); ++n) {
            const auto& [capture, stats] = trend_->points[n];
            captures.push_back({columnOf(n, area, across).center().x(), shortened(capture.name, 20)});
            if (stats && stats->nonfinite > 0)
                canvas.fill(columnOf(n, area, across), translucent(canvas.theme().danger, 0.2));
        }
        drawTicks(canvas, area, Edge::Bottom, captures, {area.topLeft(), room.bottomRight()});

        // Halved, since the range of two finite numbers need not be finite.
        const double step = roundStep((highest_ / 2 - lowest_ / 2) * std::min(1.0, 64 / area.height()));
        std::vector<Tick> values;
        for (int n = 0; n < 100; ++n) {
            const double value = (std::floor(highest_ / step) - n) * step;
            if (!(value >= lowest_)) break;
            values.push_back({up(value), fmt::format("{:.3g}", value + 0.0)});
            canvas.line({area.left(), up(value)}, {area.right(), up(value)},
                        value == 0 ? canvas.theme().mutedInk : canvas.theme().rule);
        }
        drawTicks(canvas, area, Edge::Left, values, room);
    }

    void drawLine(Canvas& canvas, const TrendLine& line, const Scale& across, const Scale& up) const {
        const QColor color = canvas.theme().line(line.category);
        std::optional<QPointF> previous;
        for (size_t n = 0; n < trend_->points.size(); ++n) {
            const double value = trend_->points[n].stats.value_or(ArrayStats()).*line.member;
            const QPointF point(across(static_cast<double>(n) + 0.5), up(value));
            if (!std::isfinite(point.y())) {
                previous.reset();
                continue;
            }
            if (previous) canvas.line(*previous, point, color, 1.8);
            canvas.fill({point - QPointF(2.5, 2.5), QSizeF(5, 5)}, color, 2.5);
            previous = point;
        }
    }

    Hit hitOf(size_t point, const QRectF& area, const Scale& across) const {
        const auto& [capture, stats] = trend_->points[point];
        Hit hit{.lines = {capture.name}, .focus = {.moment = capture.time}, .outline = columnOf(point, area, across)};
        if (!stats) {
            hit.lines.emplace_back("no statistics");
            return hit;
        }
        for (const TrendLine& line : trendLines) {
            const double value = *stats.*line.member;
            hit.lines.push_back(
                fmt::format("{} {}", line.name, std::isnan(value) ? "unknown" : fmt::format("{:.6g}", value)));
        }
        if (stats->nonfinite > 0) hit.lines.push_back(countText(stats->nonfinite) + " not finite");
        if (!stats->caveat.empty()) hit.lines.push_back("covers only " + stats->caveat);
        return hit;
    }

    std::shared_ptr<const StatsTrend> trend_;
    Frame frame_;
    double lowest_ = 0;
    double highest_ = 0;
    bool hasNonfinite_ = false;
};

}  // namespace

FigurePtr trendFigure(std::shared_ptr<const StatsTrend> trend, Frame frame) {
    return std::make_shared<TrendFigure>(std::move(trend), std::move(frame));
}

}  // namespace shardscope
