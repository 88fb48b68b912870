#include "widgets/views/layout/layout_figure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/checks/coverage.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/sharding/description.h"
#include "widgets/charts/captions.h"
#include "widgets/charts/cell_text.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/views/layout/array_axes.h"
#include "widgets/views/layout/facet_grid.h"

namespace shardscope {
namespace {

/// A part of the array that is on no device, or on unequal shards at once.
struct Flaw {
    size_t sheet = 0;
    Box box;
    bool isGap = true;
};

/// Where a tile's label can go when another tile lies over it.
QRectF largestPartOutside(const QRectF& box, const QRectF& cover) {
    if (!box.intersects(cover)) return box;
    const QRectF hidden = box & cover;
    const std::array parts{QRectF(box.topLeft(), QPointF(hidden.left(), box.bottom())),
                           QRectF(QPointF(hidden.right(), box.top()), box.bottomRight()),
                           QRectF(box.topLeft(), QPointF(box.right(), hidden.top())),
                           QRectF(QPointF(box.left(), hidden.bottom()), box.bottomRight())};
    return std::ranges::max(parts, {}, [](const QRectF& part) { return part.width() * part.height(); });
}

class LayoutFigure : public Figure {
public:
    LayoutFigure(MeasuredCapturePtr measured, ArrayRow row, const LayoutStyle& options)
        : measured_(std::move(measured)),
          row_(row),
          layout_(*array().sharding, array().shape),
          sheets_(layout_, options.axes),
          colors_(colorTiles(*measured_, row, layout_, options.coloring)) {
        for (uint32_t tile = 0; tile < layout_.tileCount(); ++tile) {
            if (isEmpty(layout_.box(tile))) continue;
            for (const Holder& holder : layout_.holders(tile)) tilesByDevice_.emplace_back(holder.device, tile);
        }
        std::ranges::sort(tilesByDevice_);
        findFlaws();
        frame_ = {options.title.empty() ? array().path : options.title, arrayFacts(*measured_, row), colors_.ramp};
        frame_.facts.insert(frame_.facts.begin(), options.firstFact);
        frame_.notes = options.notes;
        if (std::ranges::any_of(measured_->devices(), isWritingRank)) frame_.notes.emplace_back(writingRanksNote);
        addNotes();
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        const QRectF framed = drawFrame(canvas, bounds, frameIn(canvas.theme()));
        const QRectF room = roomWithinAxes(framed, array(), axes());
        if (room.width() < 16 || room.height() < 16) return;
        const FacetGrid grid(canvas, room, sheets_);
        drawSheets(canvas, grid);
        drawFlaws(canvas, grid);
        drawTicks(canvas, grid.area(), Edge::Top, grid.ticks(Edge::Top), framed);
        drawTicks(canvas, grid.area(), Edge::Left, grid.ticks(Edge::Left), framed);
        const QRectF& area = grid.area();
        drawArrayAxisTitles(canvas, room, area, array(), axes());
        canvas.onHit(area, [this, grid](QPointF point) { return hitAt(grid, point); });
        canvas.onLocate([this, grid](const Focus& focus, Marks& marks) { locate(grid, focus, marks); });
    }

    const AxisChoice& axes() const { return sheets_.axes(); }

private:
    const Array& array() const { return measured_->arrays()[row_]; }

    void findFlaws() {
        if (array().sharding->onMesh()) return;
        const Coverage coverage = coverageOf(layout_);
        for (const bool isGap : {true, false}) {
            for (const Box& box : isGap ? coverage.gaps : coverage.overlaps) {
                for (const size_t sheet : sheets_.sheetsOf(box)) flaws_.push_back({sheet, box, isGap});
            }
        }
    }

    void addNotes() {
        std::vector<std::string> sheetAxes;
        std::vector<std::string> wholeAxes;
        for (size_t axis = 0; axis < layout_.rank(); ++axis) {
            if (sheets_.axes().shows(axis)) continue;
            const bool makesSheets = std::ranges::count(sheets_.sheetAxes(), axis) > 0;
            (makesSheets ? sheetAxes : wholeAxes)
                .push_back(axisTitle(array(), axis) + (layout_.isStacked(axis) ? ", stacked" : ""));
        }
        auto& notes = frame_.notes;
        if (!sheetAxes.empty())
            notes.push_back(fmt::format("One sheet for each piece of  {}", fmt::join(sheetAxes, ";  ")));
        if (!wholeAxes.empty())
            notes.push_back(fmt::format("Whole in every shard, and not drawn:  {}", fmt::join(wholeAxes, ";  ")));
        if (const auto idle = idleDevices(layout_); !idle.empty()) {
            notes.push_back(fmt::format("{} {} nothing.",
                                        idle.size() == 1 ? "Device " + idsText(idle) : "Devices " + idsText(idle),
                                        idle.size() == 1 ? "holds" : "hold"));
        }
        if (!layout_.pending().empty())
            notes.emplace_back("A reduction is pending: the holders of a tile have its terms, not copies.");
        if (colors_.byDevice && tilesByDevice_.size() > layout_.tileCount())
            notes.emplace_back("The strip at the foot of a shared tile has the colour of each device that holds it.");
        if (!colors_.note.empty()) notes.push_back(colors_.note);
    }

    Frame frameIn(const Theme& theme) const {
        Frame frame = frame_;
        for (const auto& [label, tint] : colors_.key) frame.swatches.push_back({label, theme.fill(tint)});
        if (std::ranges::count(flaws_, true, &Flaw::isGap) > 0) {
            frame.swatches.push_back({"gap: on no recorded device", theme.danger, Swatch::Kind::Hatch});
        }
        if (std::ranges::count(flaws_, false, &Flaw::isGap) > 0) {
            frame.swatches.push_back({"overlap of unequal shards", theme.danger, Swatch::Kind::CrossHatch});
        }
        return frame;
    }

    QRgb fillOf(const Theme& theme, size_t tile) const {
        const QRgb fill = theme.fill(colors_.tints[tile]);
        // A shared tile is paler than a device's own; the strip along its foot has every holder's colour.
        return colors_.byDevice && layout_.holders(tile).size() > 1 ? blend(fill, theme.neutral, 0.6).rgb() : fill;
    }

    void drawSheets(Canvas& canvas, const FacetGrid& grid) const {
        // Leave gaps on both axes or neither: gaps on one make small tiles look like stripes, unless they are plainly
        // long.
        const auto inset = [](double length, double other) {
            return length > 24 ? 1 : std::min(length, other) > 5 ? 0.5 : 0;
        };
        std::vector<Patch> patches;
        std::vector<Patch> alarms;
        std::vector<std::pair<QRectF, size_t>> roomy;
        for (const size_t sheet : grid.visibleSheets()) {
            const QRectF sheetBox = grid.sheetBox(sheet);
            for (const size_t tile : sheets_.tiles(sheet)) {
                QRectF box = grid.place(sheetBox, layout_.box(tile));
                if (!box.intersects(grid.area())) continue;
                const double across = inset(box.width(), box.height());
                const double down = inset(box.height(), box.width());
                box.adjust(across, down, -across, -down);
                (colors_.tints[tile].kind == Tint::Kind::Danger ? alarms : patches)
                    .push_back({box, fillOf(canvas.theme(), tile)});
                if (box.width() >= 14 && box.height() >= 14) roomy.emplace_back(box & grid.area(), tile);
            }
            const QRectF caption = grid.captionBox(sheet) & grid.area();
            if (caption.height() >= 14) {
                canvas.label(caption, sheets_.caption(sheet),
                             {FontRole::Small, canvas.theme().mutedInk, Qt::AlignHCenter});
            }
        }
        patches.insert(patches.end(), alarms.begin(), alarms.end());
        canvas.patches(grid.area(), patches);
        if (roomy.size() > mostLabelledCells) return;
        for (size_t n = 0; n < roomy.size(); ++n) {
            QRectF box = roomy[n].first;
            for (size_t later = n + 1; !flaws_.empty() && later < roomy.size(); ++later)
                box = largestPartOutside(box, roomy[later].first);
            labelTile(canvas, box, roomy[n].second);
        }
    }

    void drawHolderStrip(Canvas& canvas, QRectF& box, size_t tile) const {
        const auto holders = layout_.holders(tile);
        const double width = box.width() / static_cast<double>(holders.size());
        if (!colors_.byDevice || holders.size() < 2 || width < 3 || box.height() < 30) return;
        box.setBottom(box.bottom() - (box.height() > 90 ? 8 : 5));
        QRectF chip(box.bottomLeft(), QSizeF(width, box.height() > 82 ? 8 : 5));
        for (const Holder& holder : holders) {
            canvas.fill(chip, canvas.theme().fill(Tint::category(deviceCategory(measured_->devices(), holder.device))));
            chip.translate(width, 0);
        }
    }

    void labelTile(Canvas& canvas, QRectF box, size_t tile) const {
        drawHolderStrip(canvas, box, tile);
        const QColor ink = Theme::inkOn(fillOf(canvas.theme(), tile));
        std::vector<std::string> details{tileBadge(layout_, tile)};
        if (!colors_.statisticTexts.empty()) details.insert(details.begin(), colors_.statisticTexts[tile]);
        if (box.height() > 56 && box.width() > 56 && array().hasSize()) {
            details.push_back(bytesText(byteCount(volume(layout_.box(tile)), array().dtype.bits)));
            if (layout_.tileCount() > 1) details.push_back(shapeText(layout_.shardShape(tile)));
        }
        const std::vector<DeviceId> devices = layout_.devices(tile);
        std::vector<std::string> names{idsText(devices, 4)};
        if (devices.size() > 1) {
            names.push_back(countText(std::ssize(devices), "device"));
            names.push_back(tileBadge(layout_, tile));
        }
        drawCellText(canvas, box, names, details, ink);
    }

    void drawFlaws(Canvas& canvas, const FacetGrid& grid) const {
        std::vector<Patch> specks;
        for (const Flaw& flaw : flaws_) {
            const QRectF box = grid.place(grid.sheetBox(flaw.sheet), flaw.box) & grid.area();
            if (std::min(box.width(), box.height()) < 8) {
                if (!box.isEmpty()) specks.push_back({box, canvas.theme().danger.rgb()});
                continue;
            }
            canvas.hatch(box, translucent(canvas.theme().danger, 0.6), !flaw.isGap);
            canvas.outline(box, canvas.theme().danger);
        }
        canvas.patches(grid.area(), specks);
    }

    std::optional<Hit> hitAt(const FacetGrid& grid, QPointF point) const {
        const auto sheet = grid.sheetAt(point);
        if (!sheet) return std::nullopt;
        const QRectF sheetBox = grid.sheetBox(*sheet);
        Hit hit;
        for (const size_t tile : sheets_.tiles(*sheet)) {
            const QRectF box = grid.place(sheetBox, layout_.box(tile));
            if (!box.contains(point) || point.x() == box.right() || point.y() == box.bottom()) continue;
            if (hit.lines.size() < 24)
                std::ranges::move(tileFacts(*measured_, row_, layout_, tile), std::back_inserter(hit.lines));
            std::ranges::copy(layout_.devices(tile), std::back_inserter(hit.focus.devices));
            hit.outline = box & grid.area();
        }
        std::ranges::sort(hit.focus.devices);
        for (const Flaw& flaw : flaws_) {
            if (flaw.sheet != *sheet || !grid.place(sheetBox, flaw.box).contains(point)) continue;
            hit.lines.push_back(boxText(flaw.box) +
                                (flaw.isGap ? " is on no recorded device" : " is in unequal shards"));
        }
        return hit.lines.empty() ? std::nullopt : std::optional(hit);
    }

    void locate(const FacetGrid& grid, const Focus& focus, Marks& marks) const {
        std::vector<bool> seen(layout_.tileCount());
        auto next = tilesByDevice_.begin();
        for (const DeviceId device : focus.devices) {
            next = std::lower_bound(next, tilesByDevice_.end(), std::pair(device, 0U));
            for (; next != tilesByDevice_.end() && next->first == device; ++next) {
                if (seen[next->second]) continue;
                seen[next->second] = true;
                for (const size_t sheet : sheets_.sheetsOf(layout_.box(next->second))) {
                    const QRectF box = grid.place(grid.sheetBox(sheet), layout_.box(next->second)) & grid.area();
                    if (!box.isEmpty()) marks.boxes.push_back(box);
                }
            }
        }
    }

    MeasuredCapturePtr measured_;
    ArrayRow row_;
    Layout layout_;
    Facets sheets_;
    TileColors colors_;
    std::vector<std::pair<DeviceId, uint32_t>> tilesByDevice_;
    std::vector<Flaw> flaws_;
    Frame frame_;
};

}  // namespace

FigurePtr layoutFigure(const MeasuredCapturePtr& measured, ArrayRow array, const LayoutStyle& options) {
    const Array& row = measured->arrays()[array];
    const auto without = [&](const std::string& heading, const std::string& detail) {
        return messageFigure(heading, detail,
                             Frame{options.title.empty() ? row.path : options.title, arrayFacts(*measured, array)});
    };
    if (!row.hasShape) return without("No shape", "This dataset has a null dataspace, so there is nothing to lay out.");
    if (!row.sharding) return without("Sharding unspecified", "The file does not say where this array lives.");
    if (elementCount(row.shape) == 0) {
        return without("No elements",
                       fmt::format("Every shard is empty, on devices {}.", idsText(row.sharding->devices())));
    }
    return std::make_shared<LayoutFigure>(measured, array, options);
}

AxisChoice shownAxes(const Figure& figure) {
    const auto* layout = dynamic_cast<const LayoutFigure*>(&figure);
    return layout ? layout->axes() : AxisChoice();
}

}  // namespace shardscope
