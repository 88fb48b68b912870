#include "widgets/views/memory/memory_marks.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "model/core/wording.h"

namespace shardscope {
namespace {

struct MarkStyle {
    Event::Kind kind;
    const char* name;
    QColor Theme::*color;
    Qt::PenStyle pen;
    Swatch::Kind swatch;
};
/// The kinds of event that are marked, in the order in which they get room for their labels.
constexpr std::array markStyles{
    MarkStyle{Event::Kind::OutOfMemory, "out of memory", &Theme::danger, Qt::SolidLine, Swatch::Kind::Line},
    MarkStyle{Event::Kind::AllocRetry, "allocation retried", &Theme::danger, Qt::DotLine, Swatch::Kind::Dots},
    MarkStyle{Event::Kind::PeakReset, "peak reset", &Theme::warning, Qt::DashLine, Swatch::Kind::Dashes},
    MarkStyle{Event::Kind::Mark, "mark", &Theme::mutedInk, Qt::DotLine, Swatch::Kind::Dots}};

std::string stepText(const StepMark& mark) {
    return mark.step < 0 ? "step" : fmt::format("step {}", mark.step);
}

std::string eventText(const Event& event) {
    if (event.kind == Event::Kind::Mark && !event.label.empty()) return event.label;
    const auto style = std::ranges::find(markStyles, event.kind, &MarkStyle::kind);
    std::string text = style != markStyles.end() ? style->name : "stray allocation";
    if (event.device >= 0) text += fmt::format(" on device {}", event.device);
    if (event.requested >= 0) text += ", asking for " + bytesText(event.requested);
    return text;
}

/// Gives each label the room beside its mark, first come first served.
class LabelBand {
public:
    LabelBand(Canvas& canvas, const QRectF& area)
        : canvas_(canvas), band_(area.left(), area.top() - markBandHeight, area.width(), markBandHeight - 3) {}

    void add(double x, const std::string& text, const QColor& color) {
        QRectF box(0, band_.top(), std::min(300.0, textWidth(text, FontRole::Small)), band_.height());
        box.moveLeft(std::max(band_.left(), std::min(x - box.width() / 2, band_.right() - box.width())));
        // A capture is often named after its step, which need not be said twice.
        if (said_.contains(text)) return;
        if (std::ranges::any_of(taken_, [&](const QRectF& other) { return other.intersects(box); })) return;
        taken_.push_back(box.adjusted(-10, 0, 10, 0));
        said_.insert(text);
        canvas_.text(box, text, {FontRole::Small, color});
    }

private:
    Canvas& canvas_;
    QRectF band_;
    std::vector<QRectF> taken_;
    std::set<std::string> said_;
};

}  // namespace

void drawTimeMarks(Canvas& canvas, const QRectF& area, const TimeScale& time, const RunInfo& runInfo,
                   std::span<const StepMark> steps) {
    const Theme& theme = canvas.theme();
    const auto events = eventsBetween(runInfo.events, time.from, time.to);
    LabelBand labels(canvas, area);
    // Marks that come closer than `spacing` are thinned, and very many shrink to ticks so as not to hide the lines.
    const auto drawKind = [&](Event::Kind kind, const QColor& color, Qt::PenStyle pen, double spacing) {
        const bool isTick = kind != Event::Kind::OutOfMemory && std::ranges::count(events, kind, &Event::kind) > 60;
        double previous = -INFINITY;
        for (const Event& event : events) {
            const double x = time(event.time);
            if (event.kind != kind || x < previous + spacing) continue;
            canvas.line({x, area.top() - 2}, {x, isTick ? area.top() + 4 : area.bottom()}, color, 1,
                        isTick ? Qt::SolidLine : pen);
            labels.add(x, eventText(event), color);
            previous = x;
        }
    };
    drawKind(markStyles[0].kind, theme.*markStyles[0].color, markStyles[0].pen, 1);
    std::vector<std::pair<double, const std::string*>> captures;
    for (const CaptureInfo& capture : runInfo.captures) {
        if (capture.time && *capture.time >= time.from && *capture.time <= time.to)
            captures.emplace_back(time(*capture.time), &capture.name);
    }
    double previous = -INFINITY;
    for (const auto& [x, name] : captures) {
        if (std::abs(x - previous) < 4) continue;
        canvas.line({x, area.top() - 2}, {x, captures.size() > 60 ? area.top() + 8 : area.bottom()},
                    translucent(theme.accent, 0.55));
        labels.add(x, *name, theme.accent);
        previous = x;
    }
    for (const MarkStyle& style : std::span(markStyles).subspan(1))
        drawKind(style.kind, theme.*style.color, style.pen, 4);
    previous = -INFINITY;
    for (const StepMark& mark : steps) {
        const double x = time(mark.time);
        if (mark.time < time.from || mark.time > time.to || x < previous + 5) continue;
        canvas.line({x, area.top() - 2}, {x, area.top() + 4}, theme.mutedInk);
        if (x - previous > 56) labels.add(x, stepText(mark), theme.mutedInk);
        previous = x;
    }
}

std::vector<Swatch> timeMarkKey(const Theme& theme, const RunInfo& runInfo) {
    std::vector<Swatch> key;
    if (std::ranges::any_of(runInfo.captures, [](const CaptureInfo& capture) { return capture.time.has_value(); })) {
        key.push_back({"capture", translucent(theme.accent, 0.55), Swatch::Kind::Line});
    }
    for (const MarkStyle& style : markStyles) {
        if (std::ranges::find(runInfo.events, style.kind, &Event::kind) == runInfo.events.end()) continue;
        key.push_back({style.name, theme.*style.color, style.swatch});
    }
    return key;
}

std::vector<std::string> happeningsAt(const RunInfo& runInfo, std::span<const StepMark> steps, double moment,
                                      double reach) {
    constexpr size_t mostLines = 5;
    std::vector<std::string> lines;
    const auto next = std::ranges::upper_bound(steps, moment, {}, &StepMark::time);
    if (next != steps.begin()) lines.push_back("since " + stepText(*std::prev(next)));
    for (const Event& event : eventsBetween(runInfo.events, moment - reach, moment + reach)) {
        if (lines.size() < mostLines) lines.push_back(eventText(event));
    }
    for (const CaptureInfo& capture : runInfo.captures) {
        if (capture.time && std::abs(*capture.time - moment) <= reach && lines.size() < mostLines) {
            lines.push_back(fmt::format("capture “{}”", capture.name));
        }
    }
    return lines;
}

}  // namespace shardscope
