#include "widgets/views/lookup/lookup_figure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/lookup/pooling.h"
#include "model/core/wording.h"
#include "widgets/canvas/axis.h"
#include "widgets/charts/bars_figure.h"
#include "widgets/charts/cell_text.h"
#include "widgets/charts/ranking_figure.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/views/layout/tile_colors.h"

namespace shardscope {
namespace {

std::string outputText(const LookupAnalysis& analysis, size_t bag, const Job& job) {
    constexpr size_t mostShown = 12;
    if (analysis.table().values.empty()) return "The table's values were not recorded, so the output is unknown.";
    const ValueReader table(*analysis.context.source, analysis.table(), {}, job);
    const auto first = static_cast<int64_t>(bag);
    const Values output = pooledOutput(analysis.bags, {first, first + 1}, table, job);
    std::vector<std::string> numbers;
    for (size_t n = 0; n < std::min(output.size(), mostShown); ++n) {
        const Value value = output.at(n);
        numbers.push_back(output.recorded[n] != 0 ? fmt::format("{:.6g}", std::get<double>(value)) : "unknown");
    }
    return fmt::format("Output: [{}{}]", fmt::join(numbers, ", "), output.size() > mostShown ? ", …" : "");
}

/// The table on its side, rows running across: how often each stretch is read, over who holds it.
class TableReadsFigure : public Figure {
public:
    TableReadsFigure(LookupAnalysisPtr analysis, std::optional<size_t> bag, const Job& job)
        : analysis_(std::move(analysis)) {
        const Bags& bags = analysis_->bags;
        frame_ = {
            bags.lookup.name,
            {fmt::format("{} {}", analysis_->table().path, analysis_->table().typeLabel()),
             analysis_->layout ? tableSplitText(*analysis_->layout) : "sharding unspecified",
             fmt::format("{} of {}", modeName(bags.lookup.mode), countText(static_cast<int64_t>(bags.count()), "bag")),
             fmt::format("{} of {}", countText(analysis_->reads.total(), "read"),
                         countText(analysis_->reads.distinctRows(), "row"))}};
        if (analysis_->layout) colors_ = colorTiles(*analysis_->context.measured, bags.table, *analysis_->layout, {});
        if (bag) describeBag(*bag, job);
        if (!analysis_->note.empty()) frame_.notes.push_back(analysis_->note);
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        Frame frame = frame_;
        if (!bagRows_.empty())
            frame.swatches.push_back({"rows of the chosen bag", canvas.theme().danger, Swatch::Kind::Ring});
        const QRectF room = drawFrame(canvas, bounds, frame);
        const QRectF area = room.adjusted(52, 6, -2, -tickRowHeight);
        if (area.width() < 40 || area.height() < 36 || analysis_->bags.tableRows == 0) return;
        const Scale rows = Scale::across(area, 0, static_cast<double>(analysis_->bags.tableRows));
        const QRectF strip = area.adjusted(0, area.height() * 0.58, 0, 0);
        drawHistogram(canvas, {area.topLeft(), strip.topRight() - QPointF(0, 8)}, rows, room);
        drawShards(canvas, strip, rows);
        drawTicks(canvas, area, Edge::Bottom, indexTicks(rows, area.left(), area.right(), 90),
                  {area.topLeft(), room.bottomRight()});
        canvas.label({room.left(), area.bottom() + 5, 44, 14}, "row",
                     {FontRole::Small, canvas.theme().mutedInk, Qt::AlignRight});
        double previous = 0;
        for (const RowReads& read : bagRows_) {
            const double x = rows(static_cast<double>(read.row) + 0.5);
            if (x > previous + 2) canvas.ring({previous = x, strip.top()}, 3.5, canvas.theme().danger);
        }
    }

private:
    void describeBag(size_t bag, const Job& job) {
        const Reads reads(analysis_->bags, bag, job);
        bagRows_ = reads.rows();
        std::vector<int64_t> rows;
        rows.reserve(bagRows_.size());
        for (const RowReads& read : bagRows_) rows.push_back(read.row);
        std::vector<DeviceId> touched;
        for (const DeviceReads& device :
             analysis_->layout ? readLoad(reads, *analysis_->layout).devices : std::vector<DeviceReads>()) {
            if (device.rowsRead > 0) touched.push_back(device.device);
        }
        const std::string where = touched.empty() ? "" : ", on " + devicesText(touched, 8);
        const std::string what =
            rows.empty() ? "reads nothing"
                         : fmt::format("reads {} {}{}", rows.size() == 1 ? "row" : "rows", idsText(rows), where);
        frame_.notes = {fmt::format("Bag {} {}.  {}", bag, what, outputText(*analysis_, bag, job))};
    }

    void drawHistogram(Canvas& canvas, const QRectF& area, const Scale& rows, const QRectF& room) const {
        const ReadHistogram histogram =
            analysis_->reads.histogram({0, analysis_->bags.tableRows}, static_cast<int64_t>(area.width() / 3));
        const int64_t most = std::max<int64_t>(1, std::ranges::max(histogram.reads));
        const Scale up{0, static_cast<double>(most), area.bottom(), area.top()};
        std::vector<Patch> bars;
        for (size_t bin = 0; bin < histogram.reads.size(); ++bin) {
            const QRectF bar(QPointF(rows(histogram.edges[bin]), up(histogram.reads[bin])),
                             QPointF(rows(histogram.edges[bin + 1]), area.bottom()));
            if (histogram.reads[bin] > 0)
                bars.push_back({bar.adjusted(0, 0, bar.width() > 5 ? -1 : 0, 0), canvas.theme().mutedInk.rgb()});
        }
        canvas.line(area.bottomLeft(), area.bottomRight(), canvas.theme().rule);
        canvas.patches(area, bars);
        drawTicks(canvas, area, Edge::Left, {{area.top(), countText(most)}, {area.bottom(), "reads"}},
                  room.adjusted(-8, 0, 0, 0));
        canvas.onHit(area, [histogram, rows](QPointF point) {
            const auto after = std::ranges::upper_bound(histogram.edges, static_cast<int64_t>(rows.valueAt(point.x())));
            const size_t bin =
                std::clamp<int64_t>(after - histogram.edges.begin() - 1, 0, std::ssize(histogram.reads) - 1);
            return Hit{{countText(histogram.reads[bin], "read"),
                        fmt::format("of rows {}:{}", histogram.edges[bin], histogram.edges[bin + 1])}};
        });
    }

    void drawShards(Canvas& canvas, const QRectF& strip, const Scale& rows) const {
        if (!analysis_->layout) return canvas.fill(strip, canvas.theme().neutral);
        const Layout& layout = *analysis_->layout;
        const Scale columns = Scale::down(strip, 0, static_cast<double>(analysis_->bags.width));
        const auto place = [&layout, rows, columns](size_t tile) {
            const BoxView box = layout.box(tile);
            return isEmpty(box) ? QRectF()
                                : QRectF(QPointF(rows(box[0].start), columns(box[1].start)),
                                         QPointF(rows(box[0].stop), columns(box[1].stop)));
        };
        std::vector<Patch> patches;
        for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
            const QRectF box = place(tile);
            if (!box.isEmpty())
                patches.push_back({box.adjusted(0, 0, box.width() > 5 ? -1 : 0, box.height() > 5 ? -1 : 0),
                                   canvas.theme().fill(colors_.tints[tile])});
        }
        canvas.patches(strip, patches);
        for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
            if (place(tile).width() < 14) continue;
            drawCellText(canvas, place(tile), {idsText(layout.devices(tile), 3)},
                         {countText(analysis_->load.tileReads[tile], "read")},
                         Theme::inkOn(canvas.theme().fill(colors_.tints[tile])));
        }
        canvas.onHit(strip, [this, &layout, place](QPointF point) -> std::optional<Hit> {
            for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
                if (!place(tile).contains(point)) continue;
                Hit hit{
                    {"Devices " + idsText(layout.devices(tile)), countText(analysis_->load.tileReads[tile], "read")},
                    {layout.devices(tile)},
                    place(tile)};
                std::ranges::sort(hit.focus.devices);
                return hit;
            }
            return std::nullopt;
        });
    }

    LookupAnalysisPtr analysis_;
    TileColors colors_;
    std::vector<RowReads> bagRows_;
    Frame frame_;
};

FigurePtr loadFigure(const LookupAnalysis& analysis) {
    if (!analysis.layout) return messageFigure("Sharding unspecified");
    std::vector<Device> devices;
    BarSeries reads{"rows read", Tint::category(8)};
    for (const DeviceReads& device : analysis.load.devices) {
        devices.push_back(*analysis.context.measured->devices().find(device.device));
        reads.values.emplace_back(device.rowsRead);
    }
    Frame frame{"Rows read per device"};
    if (analysis.load.imbalance)
        frame.facts.push_back(fmt::format("the busiest has {:.3g}× the mean", *analysis.load.imbalance));
    return barsFigure({frame, std::make_shared<const DeviceTable>(std::move(devices)), {reads}, false});
}

FigurePtr hotRowsFigure(const LookupAnalysis& analysis) {
    std::vector<RankedRow> rows;
    for (const RowReads& read : analysis.reads.hottest(8)) {
        const std::string holders =
            analysis.layout ? " on " + idsText(devicesOfRow(*analysis.layout, read.row), 2) : "";
        rows.push_back(
            {fmt::format("row {}{}", read.row, holders), read.reads, countText(read.reads, "read"), Tint::category(1)});
    }
    return rankingFigure({"Hot rows"}, std::move(rows));
}

}  // namespace

LookupAnalysis::LookupAnalysis(RunContext of, Bags read, std::string remark, const Job& job)
    : context(std::move(of)), bags(std::move(read)), note(std::move(remark)), reads(bags, job) {
    if (table().sharding) load = readLoad(reads, layout.emplace(*table().sharding, table().shape));
}

ViewContent lookupContent(const LookupAnalysisPtr& analysis, std::optional<size_t> bag, const Job& job) {
    const FigurePtr below = splitFigure(Qt::Horizontal, {{loadFigure(*analysis)}, {hotRowsFigure(*analysis)}});
    return {splitFigure(Qt::Vertical, {{std::make_shared<TableReadsFigure>(analysis, bag, job), 5}, {below, 4}}),
            [analysis] { return readLoadTable(analysis->load, analysis->reads); }};
}

}  // namespace shardscope
