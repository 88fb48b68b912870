#include "widgets/views/memory/memory_plot.h"

#include <fmt/format.h>
#include <qcustomplot.h>

#include <cmath>

#include "model/core/wording.h"

namespace shardscope {
namespace {

/// QCustomPlot's own export would turn off its fast way of drawing lines.
class Plot : public QCustomPlot {
public:
    void drawAt(QCPPainter& painter, const QRect& box) {
        setViewport(box);
        draw(&painter);
    }
};

std::vector<Tick> byteTicks(const Scale& bytes, double height) {
    const double step = std::max(1.0, roundStep(bytes.to * std::min(0.5, 24 / height), true));
    std::vector<Tick> ticks;
    for (auto n = static_cast<int>(bytes.to / step); n >= 0; --n)
        ticks.push_back({bytes(n * step), bytesText(std::llround(n * step))});
    return ticks;
}

void setUpAxis(QCPAxis& axis, const Scale& scale, const std::vector<Tick>& ticks, const Theme& theme) {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (const Tick& tick : ticks) ticker->addTick(scale.valueAt(tick.place), {});
    axis.setTicker(ticker);
    axis.setRange(scale.from, scale.to);
    // The canvas sets the labels, so that they follow the same rules as every other figure's.
    axis.setTickLabels(false);
    axis.setTickPen(Qt::NoPen);
    axis.setBasePen(QPen(theme.mutedInk, 1));
    axis.grid()->setPen(QPen(blend(theme.rule, theme.paper, 0.4), 1));
    axis.grid()->setZeroLinePen(Qt::NoPen);
}

void addGraph(QCustomPlot& plot, const Series& series, bool isMagnified) {
    QCPGraph* const previous = plot.graph();
    QCPGraph* const graph = plot.addGraph();
    QVector<QCPGraphData> data;
    data.reserve(std::ssize(series.points));
    for (const QPointF& point : series.points) data.append({point.x(), point.y()});
    graph->data()->set(data, true);
    // QCustomPlot draws a width of exactly 1 as one pixel of the device, which is a hairline in a magnified picture.
    const double width = isMagnified && series.width == 1 ? 1.01 : series.width;
    graph->setPen(width > 0 ? QPen(series.color, width, series.style, Qt::FlatCap, Qt::BevelJoin) : QPen(Qt::NoPen));
    if (series.marksPoints) graph->setScatterStyle({QCPScatterStyle::ssDisc, series.color, 3.5});
    if (series.fillsToPrevious) {
        graph->setBrush(translucent(series.color, 0.2));
        graph->setChannelFillGraph(previous);
        graph->setAntialiasedFill(false);
    }
}

}  // namespace

void drawMemoryPlot(Canvas& canvas, const QRectF& area, const Scale& bytes, const std::vector<Tick>& across,
                    const std::vector<Series>& series) {
    Plot plot;
    plot.setPlottingHints(QCP::phFastPolylines);
    plot.axisRect()->setAutoMargins(QCP::msNone);
    plot.axisRect()->setMargins({});
    plot.axisRect()->setMinimumSize(1, 1);
    const std::vector<Tick> down = byteTicks(bytes, area.height());
    setUpAxis(*plot.xAxis, Scale::across(area, area.left(), area.right()), across, canvas.theme());
    setUpAxis(*plot.yAxis, bytes, down, canvas.theme());
    for (const Series& one : series) addGraph(plot, one, canvas.rasterScale() > 1);
    canvas.plotPainter().save();
    plot.drawAt(canvas.plotPainter(), area.toRect());
    canvas.plotPainter().restore();
    const QRectF bounds = area.adjusted(-100, 0, 0, 0);
    drawTicks(canvas, area, Edge::Bottom, across, bounds);
    drawTicks(canvas, area, Edge::Left, down, bounds);
}

}  // namespace shardscope
