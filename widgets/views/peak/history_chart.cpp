#include "widgets/views/peak/history_chart.h"

#include <fmt/format.h>

#include <cmath>

#include "model/analysis/peak/peak_summary.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "widgets/views/peak/history_bands.h"

namespace shardscope {
namespace {

constexpr double annotationLaneHeight = 14;
constexpr size_t mostAnnotationLanes = 2;
constexpr double snapDistance = 4;

/// The height of the chart in bytes. A limit or a refused request may take it to twice what is drawn, and no more.
int64_t ceilingOf(const HistoryChart& chart) {
    const AllocationHistory& history = chart.stacked->history();
    int64_t drawn = std::max<int64_t>(chart.stacked->total().highestIn(history.moments()).bytes, 1);
    if (history.allocator) drawn = std::max(drawn, chart.stacked->reserved().highestIn(history.moments()).bytes);
    int64_t top = chart.limit <= 2 * drawn ? std::max(drawn, chart.limit) : drawn;
    for (const AllocationFailure& failure : history.failures) {
        top = std::max(top, std::min(chart.stacked->total().at(failure.moment) + failure.requestedBytes, 2 * drawn));
    }
    return top + top / 8 + 1;
}

void drawByteGrid(Canvas& canvas, const HistoryPlot& plot, const QRectF& bounds) {
    const double lowest = plot.bytes.valueAt(plot.area.bottom()), highest = plot.bytes.valueAt(plot.area.top());
    const double step = std::max(1.0, roundStep((highest - lowest) * 22 / plot.area.height(), true));
    // Deep in a zoom, three digits no longer tell ticks apart, so they count from the lowest one.
    const bool isRelative = step < highest / 100;
    std::vector<Tick> ticks;
    const auto first = std::llround(std::ceil(lowest / step - 1e-6));
    for (auto count = first; static_cast<double>(count) * step <= highest; ++count) {
        const int64_t bytes = count * std::llround(step);
        const int64_t above = (count - first) * std::llround(step);
        ticks.push_back({plot.bytes(bytes), isRelative && above > 0 ? bytesChangeText(above) : bytesText(bytes)});
        canvas.line({plot.area.left(), ticks.back().place}, {plot.area.right(), ticks.back().place},
                    translucent(canvas.theme().mutedInk, 0.14));
    }
    drawTicks(canvas, plot.area, Edge::Left, ticks, bounds);
}

/// Outer stretches lie above those inside them. Of those that share a pixel, one is drawn.
void drawAnnotations(Canvas& canvas, const HistoryPlot& plot, const AllocationHistory& history, size_t lanes) {
    std::vector<Moment> busyUntil(lanes, -1);
    std::vector<double> drawnUntil(lanes, plot.area.left() - 2);
    std::vector<std::pair<QRectF, const Annotation*>> drawn;
    for (const Annotation& annotation : history.annotations) {
        const auto free =
            std::ranges::find_if(busyUntil, [&](Moment until) { return until <= annotation.moments.start; });
        if (free == busyUntil.end()) continue;
        *free = annotation.moments.stop;
        const auto lane = static_cast<size_t>(free - busyUntil.begin());
        const double left = std::max(plot.axis.placeOf(annotation.moments.start), plot.area.left());
        const double right = std::min(plot.axis.placeOf(annotation.moments.stop), plot.area.right());
        if (right < left || right < drawnUntil[lane] + 2) continue;
        drawnUntil[lane] = right;
        const double top = plot.area.top() - static_cast<double>(lanes - lane) * annotationLaneHeight;
        const QRectF box(left, top, std::max(right - left - 1, 1.0), annotationLaneHeight - 2);
        canvas.fill(box, box.width() < 4 ? canvas.theme().rule : canvas.theme().neutral);
        if (box.width() > 44)
            canvas.text(box.adjusted(4, 0, -2, 0), annotation.name, {FontRole::Small, canvas.theme().mutedInk});
        drawn.emplace_back(box, &annotation);
    }
    const QRectF strip =
        plot.area.adjusted(0, -annotationLaneHeight * static_cast<double>(lanes), 0, -plot.area.height());
    canvas.onHit(strip, [drawn, &history](QPointF point) -> std::optional<Hit> {
        for (const auto& [box, annotation] : drawn) {
            if (!box.adjusted(-1, 0, 1, 0).contains(point)) continue;
            return Hit{.lines = {annotation->name, "from " + momentText(history, annotation->moments.start)},
                       .outline = box};
        }
        return std::nullopt;
    });
}

size_t annotationLanes(const AllocationHistory& history, double height) {
    const auto nests = [](const Annotation& a, const Annotation& b) { return b.moments.start < a.moments.stop; };
    if (history.annotations.empty() || height < 100) return 0;
    const bool hasNested = std::ranges::adjacent_find(history.annotations, nests) != history.annotations.end();
    return hasNested && height > 190 ? mostAnnotationLanes : 1;
}

/// Puts labels near points of the plot, and leaves out one that would cover another.
class MarkLabels {
public:
    MarkLabels(Canvas& canvas, const QRectF& area) : canvas_(canvas), area_(area) {}

    void keepClear(const QRectF& box) { taken_.push_back(box); }

    void add(QPointF point, const std::string& text, const QColor& color) {
        const QSizeF size(textWidth(text, FontRole::Small) + 8, 14);
        for (const QPointF offset :
             {QPointF(-size.width() - 6, -15), QPointF(6, -15), QPointF(-size.width() - 6, 2), QPointF(6, 2)}) {
            QRectF box(point + offset, size);
            box.moveTop(std::max(box.top(), area_.top()));
            if (!area_.contains(box) ||
                std::ranges::any_of(taken_, [&](const QRectF& other) { return other.intersects(box); })) {
                continue;
            }
            taken_.push_back(box);
            canvas_.fill(box, translucent(canvas_.theme().paper, 0.85), 3);
            canvas_.label(box, text, {FontRole::Small, color, Qt::AlignHCenter});
            return;
        }
    }

private:
    Canvas& canvas_;
    QRectF area_;
    std::vector<QRectF> taken_;
};

bool isInView(const HistoryPlot& plot, double place) {
    return place >= plot.area.left() && place <= plot.area.right();
}

/// It is fainter over the bands, so as not to hide a spike.
void drawCursor(Canvas& canvas, const HistoryPlot& plot, const StackedBytes& stacked, Moment moment,
                const QColor& color, Qt::PenStyle style) {
    const double place = plot.axis.middleOf(moment);
    if (!isInView(plot, place)) return;
    const double top = plot.heightOf(stacked.total().at(moment));
    canvas.line({place, plot.area.top()}, {place, top}, color, 1.5, style);
    canvas.line({place, top}, {place, plot.area.bottom() + 3}, translucent(color, 0.5), 1.5, style);
}

/// A refused request stands on the bytes that were live, as the bar that it would have been.
void drawFailures(Canvas& canvas, const HistoryPlot& plot, const StackedBytes& stacked, MarkLabels& labels) {
    double latest = plot.area.right() + snapDistance;
    const std::vector<AllocationFailure>& failures = stacked.history().failures;
    for (auto failure = failures.rbegin(); failure != failures.rend(); ++failure) {
        const double place = plot.axis.middleOf(failure->moment);
        if (!isInView(plot, place) || place > latest - snapDistance / 2) continue;
        latest = place;
        const int64_t live = stacked.total().at(failure->moment);
        const bool isKnown = failure->requestedBytes >= 0;
        const double top = isKnown ? plot.heightOf(live + failure->requestedBytes) : plot.area.top();
        canvas.fill({place - 3, top, 6, std::max(plot.heightOf(live) - top, 3.0)}, canvas.theme().danger);
        labels.add({place, top + 7}, isKnown ? bytesText(failure->requestedBytes) + " refused" : "out of memory",
                   canvas.theme().danger);
    }
}

void drawMarks(Canvas& canvas, const HistoryPlot& plot, const HistoryChart& chart, HistoryPeak peak) {
    const Theme& theme = canvas.theme();
    const double limitHeight = plot.bytes(chart.limit);
    const bool showsLimit = chart.limit > 0 && limitHeight >= plot.area.top() && limitHeight <= plot.area.bottom();
    if (showsLimit)
        canvas.line({plot.area.left(), limitHeight}, {plot.area.right(), limitHeight}, theme.danger, 1, Qt::DashLine);
    if (chart.base) drawCursor(canvas, plot, *chart.stacked, *chart.base, theme.ink, Qt::DashLine);
    drawCursor(canvas, plot, *chart.stacked, chart.chosen, theme.accent, Qt::SolidLine);
    MarkLabels labels(canvas, plot.area);
    const QPointF top(plot.axis.middleOf(peak.moment), plot.bytes(peak.bytes));
    labels.keepClear({top - QPointF(5, 5), QSizeF(10, 10)});
    drawFailures(canvas, plot, *chart.stacked, labels);
    if (plot.area.contains(top)) {
        canvas.ring(top, 3, theme.ink);
        labels.add(top, "peak " + labelledBytes(chart.stacked->history(), peak.bytes), theme.ink);
    }
    if (showsLimit)
        labels.add({plot.area.left(), limitHeight}, chart.limitName + " " + bytesText(chart.limit), theme.danger);
}

/// The moment under the pointer; the peak and the failures draw it to them.
Moment pointedMoment(const HistoryPlot& plot, const AllocationHistory& history, Moment peak, double place) {
    const HistoryPlot::Column& column = plot.columnAt(place);
    if (column.right - column.left >= snapDistance) return column.moment;
    const auto isNear = [&](Moment moment) { return std::abs(plot.axis.middleOf(moment) - place) <= snapDistance; };
    for (const AllocationFailure& failure : history.failures) {
        if (isNear(failure.moment)) return failure.moment;
    }
    return isNear(peak) ? peak : column.moment;
}

Hit hitOfMoment(const HistoryPlot& plot, const StackedBytes& stacked, Moment moment, QPointF point) {
    const AllocationHistory& history = stacked.history();
    Hit hit;
    const auto height = static_cast<int64_t>(plot.bytes.valueAt(point.y()));
    if (const auto found = stacked.allocationAt(moment, height)) {
        const auto [row, floor] = *found;
        hit = bufferHit(history, row);
        const HistoryPlot::Column& column = plot.columnAt(plot.axis.middleOf(moment));
        hit.outline = {QPointF(column.left, plot.heightOf(floor + history.allocations[row].bytes)),
                       QPointF(column.right, plot.heightOf(floor))};
    }
    hit.lines.push_back(
        fmt::format("At {}: {} live", momentText(history, moment), labelledBytes(history, stacked.total().at(moment))));
    if (history.allocator) hit.lines.back() += fmt::format(", {} reserved", bytesText(stacked.reserved().at(moment)));
    hit.options[std::string(momentFlag)] = {std::to_string(moment)};
    if (!history.stepTimes.empty())
        hit.focus.moment = history.stepTimes[static_cast<size_t>(std::max<Moment>(moment, 0))];
    return hit;
}

}  // namespace

void HistoryChart::draw(Canvas& canvas, const QRectF& bounds) const {
    const AllocationHistory& history = stacked->history();
    const size_t lanes = annotationLanes(history, bounds.height());
    const double left = std::ceil(textWidth("+1,000 MiB", FontRole::Small));
    const QRectF area = QRectF(bounds.toRect())
                            .adjusted(left, annotationLaneHeight * static_cast<double>(lanes) + 2, -4, -tickRowHeight);
    if (area.width() < 40 || area.height() < 20) return;
    const auto ceiling = static_cast<double>(ceilingOf(*this));
    // At the deepest zoom, a buffer of a few bytes is some pixels tall.
    const QRectF whole = canvas.zoomable(area, {MomentAxis::mostZoom(history, byTime), ceiling / 64});
    const auto plot =
        std::make_shared<const HistoryPlot>(*stacked, area, MomentAxis(history, byTime, whole),
                                            Scale::down(whole, ceiling, 0), 1 / std::min(canvas.rasterScale(), 2.0));
    const HistoryPeak peak = stacked->total().highestIn(history.moments());

    if (history.allocator) drawReserved(canvas, *plot, *stacked);
    drawByteGrid(canvas, *plot, bounds);
    drawBands(canvas, *plot, *stacked);
    if (lanes > 0) drawAnnotations(canvas, *plot, history, lanes);
    drawTicks(canvas, area, Edge::Bottom, plot->axis.ticks(area.left(), area.right()),
              bounds.adjusted(left - 4, 0, 0, 0));
    const std::string_view unit = history.kind == AllocationHistory::Kind::Program ? "instr."
                                  : byTime                                         ? "time"
                                                                                   : "entry";
    canvas.label({bounds.left(), area.bottom() + 7, left - 12, 12}, unit,
                 {FontRole::Small, canvas.theme().mutedInk, Qt::AlignRight});
    drawMarks(canvas, *plot, *this, peak);

    canvas.onHit(area.adjusted(0, 0, snapDistance, 0), [this, plot, peak](QPointF point) {
        return hitOfMoment(*plot, *stacked, pointedMoment(*plot, stacked->history(), peak.moment, point.x()), point);
    });
    if (!base) return;
    canvas.onHit({area.bottomLeft(), QSizeF(area.width(), tickRowHeight)}, [this, plot](QPointF point) {
        const Moment moment = plot->columnAt(point.x()).moment;
        return Hit{.lines = {"Click to compare with " + momentText(stacked->history(), moment)},
                   .options = {{std::string(baseMomentFlag), {std::to_string(moment)}}}};
    });
}

std::vector<Swatch> HistoryChart::key(const Theme& theme) const {
    std::vector<Swatch> swatches;
    for (const StackedBytes::Band& band : stacked->bands())
        swatches.push_back({shortened(band.name, 44), bandColor(theme, band)});
    if (stacked->history().allocator && stacked->history().steps > 1)
        swatches.push_back({"reserved", theme.mutedInk, Swatch::Kind::Line});
    return swatches;
}

}  // namespace shardscope
