#include "widgets/views/memory/memory_figure.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "model/core/wording.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/charts/time_span.h"
#include "widgets/views/layout/tile_colors.h"
#include "widgets/views/memory/memory_axis.h"
#include "widgets/views/memory/memory_geometry.h"
#include "widgets/views/memory/memory_lines.h"
#include "widgets/views/memory/memory_marks.h"
#include "widgets/views/memory/memory_plot.h"

namespace shardscope {
namespace {

constexpr size_t mostEmphasisedLines = 8;
constexpr double bytesLabelWidth = 62;

bool isMeasured(const QPointF& point) {
    return !std::isnan(point.y());
}

class MemoryFigure : public Figure {
public:
    MemoryFigure(RunContext context, TimelineOptions options, const Job& job)
        : context_(std::move(context)),
          options_(std::move(options)),
          span_(timeSpanOf(context_, options_.countsSteps)) {
        overview_ = resolve(context_.timeline, job);
        if (options_.detail) detail_ = resolve(options_.detail, job);
        measure();
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        const QRectF room = drawFrame(canvas, bounds, frameFor(canvas));
        const QRectF area = room.adjusted(bytesLabelWidth, markBandHeight, -2, -tickRowHeight).toRect();
        if (area.width() < 40 || area.height() < 24) return;
        const MemoryPlotGeometry geometry = geometryIn(canvas, area);
        const Scale seconds = Scale::across(area, geometry.time.from - span_.origin, geometry.time.to - span_.origin);
        const std::span<const StepMark> steps = geometry.data->timeline->steps();
        drawMemoryPlot(canvas, geometry.plot, geometry.bytes,
                       options_.countsSteps ? stepTicks(geometry.time, steps) : elapsedTicks(seconds),
                       seriesOf(canvas, geometry));
        if (geometry.data->heat) drawHeat(canvas, geometry);
        if (options_.countsSteps) {
            canvas.label({room.left(), area.bottom() + 6, bytesLabelWidth - 14, 12}, "step",
                         {FontRole::Small, canvas.theme().mutedInk, Qt::AlignRight});
        }
        drawTimeMarks(canvas, area, geometry.time, context_.runInfo(), options_.countsSteps ? steps.first(0) : steps);
        drawLimits(canvas, geometry);
        canvas.onHit(area, [this, geometry](QPointF point) { return geometry.hitAt(point, context_.runInfo()); });
        canvas.onLocate([this, geometry, selected = canvas.look().selected](const Focus& focus, Marks& marks) {
            // The selected devices' lines are bold already.
            if (focus.devices != selected.devices) locateDevices(geometry, focus, marks);
            const double x = focus.moment ? geometry.time(*focus.moment) : NAN;
            if (x >= geometry.area.left() && x <= geometry.area.right()) {
                marks.lines.push_back({{x, geometry.area.top()}, {x, geometry.area.bottom()}});
            }
        });
    }

    bool drawsSelection() const override { return true; }

private:
    const DeviceTable& devices() const { return *context_.runInfo().devices; }

    MemoryResolution resolve(const TimelinePtr& timeline, const Job& job) const {
        if (timeline->devices().size() <= mostLines) return {timeline, std::nullopt, coincidingDevices(*timeline)};
        return {timeline, MemoryHeat(memoryGrid(*timeline, job), options_.heat)};
    }

    void measure() {
        for (const auto& [id, device] : context_.timeline->devices()) {
            if (device.totals.peak > worst_.peak) std::tie(worstDevice_, worst_) = std::tie(id, device.totals);
            if (const Device* row = devices().find(id); row && row->memoryLimit > 0) limits_.insert(row->memoryLimit);
        }
        const int64_t mostReserved = context_.timeline->mostReserved();
        hasPeak_ = options_.peak && context_.timeline->hasPeak();
        hasReserved_ = options_.reserved && mostReserved >= 0;
        top_ = static_cast<double>(std::max({worst_.peak, hasReserved_ ? mostReserved : 0, int64_t{16}}));
        // A limit far above everything would flatten the lines; the heading gives it instead.
        const double reach = 4 * top_;
        for (const int64_t limit : limits_) {
            if (options_.limit && static_cast<double>(limit) <= reach)
                top_ = std::max(top_, static_cast<double>(limit));
        }
        top_ *= 1.06;
    }

    /// The sampled devices whose counters cover those of a focus.
    std::vector<DeviceId> countersOf(const Focus& focus) const {
        std::set<DeviceId> counters;
        for (const DeviceId id : focus.devices) {
            const Device* device = devices().find(id);
            const DeviceId counter = device && !context_.timeline->find(id) ? device->counter() : id;
            if (context_.timeline->find(counter)) counters.insert(counter);
        }
        return {counters.begin(), counters.end()};
    }

    std::vector<DeviceId> emphasised(const Canvas& canvas) const {
        std::vector<DeviceId> selected = countersOf(canvas.look().selected);
        selected.resize(std::min(selected.size(), mostEmphasisedLines));
        return selected;
    }

    /// The lines of the devices that are not emphasised.
    std::vector<std::vector<DeviceId>> plainLines(const Canvas& canvas) const {
        const std::vector<DeviceId> selected = emphasised(canvas);
        std::vector<std::vector<DeviceId>> lines = resolutionFor(canvas.look().viewport).lines;
        for (std::vector<DeviceId>& ids : lines)
            std::erase_if(ids, [&](DeviceId id) { return std::ranges::binary_search(selected, id); });
        std::erase(lines, std::vector<DeviceId>());
        return lines;
    }

    Frame frameFor(const Canvas& canvas) const {
        const Theme& theme = canvas.theme();
        Frame frame{"Memory of " + countText(std::ssize(context_.timeline->devices()), "device")};
        if (context_.runInfo().hasSumsOfArrays()) {
            frame.facts.emplace_back("sums of live arrays, not allocator counters");
        }
        frame.facts.push_back(fmt::format("highest {} on device {} at {}", bytesText(worst_.peak), worstDevice_,
                                          elapsedText(worst_.peakTime - span_.origin, span_.duration() / 500)));
        if (!limits_.empty()) {
            frame.facts.push_back(
                fmt::format("{} {}", limits_.size() == 1 ? "limit" : "lowest limit", bytesText(*limits_.begin())));
        }
        std::vector<std::vector<DeviceId>> named = plainLines(canvas);
        for (const DeviceId id : emphasised(canvas)) named.push_back({id});
        std::ranges::sort(named);
        if (overview_.heat) {
            frame.swatches = {{"median", theme.ink, Swatch::Kind::Line},
                              {"lowest to highest", translucent(theme.mutedInk, 0.35)}};
            resolutionFor(canvas.look().viewport).heat.value().addKey(frame, theme);
        }
        if (!named.empty() && hasPeak_) frame.swatches.push_back({"peak", theme.mutedInk, Swatch::Kind::Dashes});
        if (!named.empty() && hasReserved_) frame.swatches.push_back({"reserved", theme.mutedInk, Swatch::Kind::Dots});
        std::vector<Swatch> lines;
        lines.reserve(named.size());
        for (const std::vector<DeviceId>& ids : named) {
            const std::string name =
                lines.empty() || ids.size() > 1 || named.size() <= 4 ? devicesText(ids, mostLines) : idsText(ids);
            lines.push_back({name, colorOf(theme, ids.front()), Swatch::Kind::Line});
        }
        frame.swatches.insert(frame.swatches.begin(), lines.begin(), lines.end());
        std::ranges::move(timeMarkKey(theme, context_.runInfo()), std::back_inserter(frame.swatches));
        return frame;
    }

    QColor colorOf(const Theme& theme, DeviceId id) const { return theme.line(deviceCategory(devices(), id)); }

    const MemoryResolution& resolutionFor(const QRectF& viewport) const {
        if (!detail_.timeline) return overview_;
        const ScanQuery& query = detail_.timeline->query();
        const double slack = (query.to - query.from) / 1000;
        return span_.at(viewport.left()) >= query.from - slack && span_.at(viewport.right()) <= query.to + slack
                   ? detail_
                   : overview_;
    }

    MemoryPlotGeometry geometryIn(Canvas& canvas, const QRectF& area) const {
        int64_t rows = 0;
        for (const MemoryLog& log : context_.runInfo().logs) rows = std::max(rows, log.rows);
        // Bursts of samples can be far denser than the average; doubles resolve a time to about a microsecond.
        canvas.zoomable(area, {std::min(8 * static_cast<double>(rows), span_.duration() * 1000), 1});
        const QRectF& viewport = canvas.look().viewport;
        MemoryPlotGeometry geometry{.data = &resolutionFor(viewport),
                                    .area = area,
                                    .plot = area,
                                    .time = TimeScale(span_, viewport, area),
                                    .origin = span_.origin,
                                    .worstDevice = worstDevice_,
                                    .worstTime = worst_.peakTime};
        if (geometry.data->heat) {
            geometry.plot.setTop(std::round(area.top() + area.height() * 0.52));
            geometry.heat = QRectF(area.topLeft(), geometry.plot.topRight() - QPointF(0, 13));
        }

        geometry.bytes = {0, top_, geometry.plot.bottom(), geometry.plot.top()};
        return geometry;
    }

    void addDevice(std::vector<Series>& series, const MemoryPlotGeometry& geometry, DeviceId id, const QColor& color,
                   double width, bool withCounters) const {
        const Timeline::Device* device = geometry.data->timeline->find(id);
        if (!device) return;

        const QColor faint = translucent(color, 0.75 * color.alphaF());
        if (withCounters && hasReserved_)
            series.push_back({geometry.placed(reservedLine(*device, span_.origin)), faint, 1, Qt::DotLine});
        if (withCounters && hasPeak_) {
            const std::vector<QPointF> peaks = peakLine(*device, id, context_.runInfo().events, span_.origin);
            series.push_back({geometry.placed(peaks), faint, 1, Qt::DashLine});
        }
        const std::vector<QPointF> points = inUseLine(*device, span_.origin);
        const double room = geometry.plot.width() / static_cast<double>(geometry.placed(points, true).size());
        series.push_back({geometry.placed(points), color, room < 2 ? 1 : width});
        // A dot for each sample once they are far apart, and always for one that no line reaches.
        Series dots{.color = color, .width = 0, .marksPoints = true};
        for (size_t n = 0; n < points.size(); ++n) {
            const bool isAlone =
                (n == 0 || !isMeasured(points[n - 1])) && (n + 1 == points.size() || !isMeasured(points[n + 1]));
            const double x = geometry.time(span_.origin + points[n].x());
            const bool inView = x >= geometry.plot.left() && x <= geometry.plot.right();
            if (inView && isMeasured(points[n]) && (isAlone || room > 12)) dots.points.emplace_back(x, points[n].y());
        }
        if (!dots.points.empty()) series.push_back(std::move(dots));
    }

    std::vector<Series> seriesOf(const Canvas& canvas, const MemoryPlotGeometry& geometry) const {
        const Theme& theme = canvas.theme();
        const std::vector<DeviceId> selected = emphasised(canvas);
        std::vector<Series> series;
        if (const auto& heat = geometry.data->heat) {
            const auto band = [&](const std::vector<float>& values) {
                return geometry.placed(bandLine(heat->grid(), values, span_.origin));
            };
            series = {{band(heat->grid().minimum), translucent(theme.mutedInk, 0.5)},
                      {.points = band(heat->grid().maximum), .color = theme.mutedInk, .fillsToPrevious = true},
                      {band(heat->grid().median), theme.ink}};
        } else {
            for (const std::vector<DeviceId>& ids : plainLines(canvas)) {
                const DeviceId id = ids.front();
                addDevice(series, geometry, id, translucent(colorOf(theme, id), selected.empty() ? 1 : 0.35), 1.4,
                          selected.empty());
            }
        }
        for (const DeviceId id : selected) addDevice(series, geometry, id, colorOf(theme, id), 2, true);
        return series;
    }

    void drawHeat(Canvas& canvas, const MemoryPlotGeometry& geometry) const {
        if (geometry.heat.height() < 4) return;
        geometry.data->heat->draw(canvas, geometry.heat, geometry.time);
        // A shallow map's title reaches up beside the marks, and gives way where even that is too short.
        const double lacking = std::max(0.0, std::ceil(textWidth("device", FontRole::Body) - geometry.heat.height()));
        if (lacking <= markBandHeight) {
            drawAxisTitle(canvas, geometry.heat.adjusted(0, -lacking, 0, 0), Edge::Left,
                          bytesLabelWidth - lineHeight(FontRole::Body) + 2, "device");
        }
        if (geometry.heat.contains(geometry.worstPlace())) canvas.ring(geometry.worstPlace(), 7, canvas.theme().danger);
    }

    void drawLimits(Canvas& canvas, const MemoryPlotGeometry& geometry) const {
        double previous = INFINITY;
        for (const int64_t limit : limits_) {
            const double y = geometry.bytes(limit);
            if (!options_.limit || y < geometry.plot.top() || y > previous - 14) continue;
            canvas.line({geometry.plot.left(), y}, {geometry.plot.right(), y}, canvas.theme().danger, 1,
                        Qt::DashDotLine);
            const std::string text = "limit " + bytesText(limit);
            const QRectF below(geometry.plot.left() + 4, y + 2, textWidth(text, FontRole::Small) + 6, 14);
            // In a shallow plot it would cover the lines, and the heading gives the limit too.
            if (geometry.plot.contains(below) && geometry.plot.height() > 6 * below.height()) {
                canvas.fill(below, translucent(canvas.theme().paper, 0.9), 3);
                canvas.label(below, text, {FontRole::Small, canvas.theme().danger, Qt::AlignHCenter});
            }
            previous = y;
        }
    }

    void locateDevices(const MemoryPlotGeometry& geometry, const Focus& focus, Marks& marks) const {
        if (const auto& heat = geometry.data->heat; heat && focus.devices.size() > mostEmphasisedLines) {
            for (const DeviceId id : focus.devices) {
                if (const QRectF row = heat->rowOf(geometry.heat, id); !row.isNull())
                    marks.boxes.emplace_back(row.topLeft(), QSizeF(8, row.height()));
            }
            return;
        }
        for (const DeviceId id : countersOf(focus)) {
            const Timeline::Device* device = geometry.data->timeline->find(id);
            if (!device) continue;
            if (geometry.data->heat) marks.boxes.push_back(geometry.data->heat->rowOf(geometry.heat, id));
            marks.lines.emplace_back();
            for (const QPointF point : geometry.placed(inUseLine(*device, span_.origin))) {
                if (isMeasured(point)) {
                    marks.lines.back().append(QPointF(point.x(), geometry.bytes(point.y())));
                } else if (!marks.lines.back().empty()) {
                    marks.lines.emplace_back();
                }
            }
        }
    }

    RunContext context_;
    TimelineOptions options_;
    TimeSpan span_;
    MemoryResolution overview_;
    MemoryResolution detail_;
    DeviceId worstDevice_ = 0;
    MemoryTotals worst_;
    std::set<int64_t> limits_;
    double top_ = 0;
    bool hasPeak_ = false;
    bool hasReserved_ = false;
};

}  // namespace

TimelineOptions recordedOptions(const RunContext& context) {
    const Timeline& timeline = *context.timeline;
    const auto isLimited = [&](const Device& device) { return device.memoryLimit > 0 && timeline.find(device.id); };
    return {.peak = timeline.hasPeak(),
            .reserved = timeline.mostReserved() >= 0,
            .limit = std::ranges::any_of(*context.runInfo().devices, isLimited)};
}

FigurePtr memoryFigure(const RunContext& context, const TimelineOptions& options, const Job& job) {
    const auto hasSamples = [](const auto& entry) { return entry.second.totals.peak >= 0; };
    if (std::ranges::none_of(context.timeline->devices(), hasSamples)) {
        return messageFigure("No memory samples", "A shardscope.Recorder around the job records memory over time.");
    }
    return std::make_shared<MemoryFigure>(context, options, job);
}

}  // namespace shardscope
