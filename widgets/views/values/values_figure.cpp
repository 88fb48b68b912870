#include "widgets/views/values/values_figure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"
#include "model/sharding/layout.h"
#include "model/viewmodel/brief_spec.h"
#include "widgets/charts/captions.h"
#include "widgets/charts/cell_text.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/views/layout/array_axes.h"
#include "widgets/views/layout/layout_figure.h"
#include "widgets/views/values/value_pixels.h"

namespace shardscope {
namespace {

constexpr int64_t mostCellsAlong = 1024;

HeatMapQuery queryFor(const Array& array, const ValuesOptions& options) {
    const AxisChoice axes = options.axes.value_or(lastTwoAxes(array.shape.size()));
    if (axes.rows && axes.rows == axes.columns) fail("rows and columns cannot both be axis {}", *axes.rows);
    if (options.slice.size() > array.shape.size()) fail("the slice has more indices than the array has axes");
    HeatMapQuery query{axes.rows, axes.columns, {}, mostCellsAlong, mostCellsAlong};
    for (size_t axis = 0; axis < array.shape.size(); ++axis) {
        const int64_t index = axis < options.slice.size() ? options.slice[axis] : 0;
        query.region.push_back({index, checkedAdd(index, 1)});
    }
    const auto show = [&](std::optional<size_t> axis, double first, double last) {
        if (!axis) return;
        if (*axis >= array.shape.size()) fail("an array of rank {} has no axis {}", array.shape.size(), *axis);
        const int64_t size = array.shape[*axis];
        const int64_t start =
            std::clamp<int64_t>(std::llround(std::floor(first * static_cast<double>(size))), 0, size - 1);
        query.region[*axis] = {
            start, std::clamp<int64_t>(std::llround(std::ceil(last * static_cast<double>(size))), start + 1, size)};
    };
    show(axes.rows, options.viewport.top(), options.viewport.bottom());
    show(axes.columns, options.viewport.left(), options.viewport.right());
    return query;
}

std::string choiceFact(const Array& array, ValueChoice choice) {
    if (choice.kind == ValueChoice::Kind::OneDevice) return fmt::format("as device {} holds it", choice.device);
    if (choice.kind == ValueChoice::Kind::Spread) return "difference between replicas";
    return array.sharding && !pendingStages(*array.sharding).empty() ? "assembled, with the pending reduction done"
                                                                     : "assembled";
}

class ValuesFigure : public Figure {
public:
    ValuesFigure(MeasuredCapturePtr measured, ArrayRow row, ValueChoice choice, HeatMap map)
        : measured_(std::move(measured)),
          row_(row),
          isOfOneDevice_(choice.kind == ValueChoice::Kind::OneDevice),
          map_(std::move(map)),
          pixels_(map_, choice.kind != ValueChoice::Kind::Spread) {
        if (array().sharding) layout_.emplace(*array().sharding, array().shape);
        Box slice = map_.query.region;
        std::vector<std::string> indices;
        for (size_t axis = 0; axis < slice.size(); ++axis) {
            const bool isShown = AxisChoice{map_.query.rowAxis, map_.query.columnAxis}.shows(axis);
            indices.push_back(isShown ? ":" : std::to_string(slice[axis].start));
            if (isShown) slice[axis] = {0, array().shape[axis]};
        }
        for (size_t tile = 0; layout_ && tile < layout_->tileCount(); ++tile) {
            if (overlapVolume(layout_->box(tile), slice) > 0) tiles_.push_back(tile);
        }
        frame_ = {array().path,
                  {array().typeLabel(), briefSpecText(array().sharding.get()), choiceFact(array(), choice)}};
        if (slice != wholeBox(array().shape)) frame_.title += fmt::format(" [{}]", fmt::join(indices, ", "));
        if (!std::isnan(map_.min))
            frame_.facts.push_back(fmt::format("from {:.4g} to {:.4g} in view", map_.min, map_.max));
        if (!map_.exact) frame_.notes.emplace_back("Each cell shows the element of largest magnitude under it.");
        if (array().dtype.name.starts_with("complex"))
            frame_.notes.emplace_back("Complex numbers are coloured by their magnitude.");
    }

    const HeatMap& map() const { return map_; }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        Frame frame = frame_;
        pixels_.addKey(frame, canvas.theme(), isOfOneDevice_ ? "not recorded from this device" : "not recorded");
        const QRectF framed = drawFrame(canvas, bounds, frame);
        const auto rows = map_.query.rowAxis;
        const auto columns = map_.query.columnAxis;
        const QRectF room = roomWithinAxes(framed, array(), {rows, columns});
        if (room.width() < 16 || room.height() < 16) return;
        const QSizeF elements(extent(columns), extent(rows));
        QRectF area({}, room.size().boundedTo({110 * elements.width(), 70 * elements.height()}));
        area.moveCenter(room.center());
        const QRectF whole =
            canvas.zoomable(area, {110 * elements.width() / area.width(), 70 * elements.height() / area.height()});
        const PlotGeometry geometry{area, Scale::across(whole, 0, elements.width()),
                                    Scale::down(whole, 0, elements.height())};
        pixels_.draw(canvas, area, geometry.across, geometry.down);
        drawBorders(canvas, geometry);
        drawNumbers(canvas, geometry);
        if (columns)
            drawTicks(canvas, area, Edge::Top, indexTicks(geometry.across, area.left(), area.right(), 70), framed);
        if (rows) drawTicks(canvas, area, Edge::Left, indexTicks(geometry.down, area.top(), area.bottom(), 32), framed);
        drawArrayAxisTitles(canvas, room, area, array(), {rows, columns});
        canvas.onHit(area, [this, geometry](QPointF point) { return hitAt(geometry, point); });
        canvas.onLocate([this, geometry](const Focus& focus, Marks& marks) {
            const auto isFocused = [&](const Holder& holder) {
                return std::ranges::binary_search(focus.devices, holder.device);
            };
            for (const size_t tile : tiles_) {
                const QRectF box = place(geometry, layout_->box(tile));
                if (!box.isEmpty() && std::ranges::any_of(layout_->holders(tile), isFocused))
                    marks.boxes.push_back(box);
            }
        });
    }

private:
    struct PlotGeometry {
        QRectF area;
        Scale across;
        Scale down;
    };

    const Array& array() const { return measured_->arrays()[row_]; }
    double extent(std::optional<size_t> axis) const { return axis ? static_cast<double>(array().shape[*axis]) : 1; }

    QRectF place(const PlotGeometry& geometry, BoxView box) const {
        const Range across = map_.query.columnAxis ? box[*map_.query.columnAxis] : Range{0, 1};
        const Range down = map_.query.rowAxis ? box[*map_.query.rowAxis] : Range{0, 1};
        return QRectF(QPointF(geometry.across(across.start), geometry.down(down.start)),
                      QPointF(geometry.across(across.stop), geometry.down(down.stop))) &
               geometry.area;
    }

    void drawBorders(Canvas& canvas, const PlotGeometry& geometry) const {
        std::vector<Patch> borders;
        const QRgb ink = canvas.theme().ink.rgb();
        for (const size_t tile : tiles_) {
            const QRectF box = place(geometry, layout_->box(tile));
            // Borders closer than this would hide the values.
            if (std::min(box.width(), box.height()) < 6) continue;
            for (const QPointF corner : {box.topLeft(), box.bottomLeft()})
                borders.push_back({{corner - QPointF(0, 0.5), QSizeF(box.width(), 1)}, ink});
            for (const QPointF corner : {box.topLeft(), box.topRight()})
                borders.push_back({{corner - QPointF(0.5, 0), QSizeF(1, box.height())}, ink});
        }
        canvas.outline(geometry.area.adjusted(-0.5, -0.5, 0.5, 0.5), canvas.theme().mutedInk);
        canvas.patches(geometry.area.adjusted(-1, -1, 1, 1), borders);
    }

    void drawNumbers(Canvas& canvas, const PlotGeometry& geometry) const {
        if (!map_.exact || geometry.across(1) - geometry.across(0) < 34 || geometry.down(1) - geometry.down(0) < 16)
            return;
        const auto inView = [](const std::vector<int64_t>& edges, const Scale& scale, double first, double last) {
            const auto cellAt = [&](double at) {
                return std::clamp<int64_t>(std::llround(scale.valueAt(at)) - edges.front(), 0, std::ssize(edges) - 1);
            };
            return Range{cellAt(first), cellAt(last)};
        };
        const Range rows = inView(map_.rowEdges, geometry.down, geometry.area.top(), geometry.area.bottom());
        const Range columns = inView(map_.columnEdges, geometry.across, geometry.area.left(), geometry.area.right());
        if (rows.size() * columns.size() > static_cast<int64_t>(mostLabelledCells)) return;
        for (int64_t row = rows.start; row < rows.stop; ++row) {
            for (int64_t column = columns.start; column < columns.stop; ++column) {
                const Value value = map_.exact->at(row * map_.columns() + column);
                if (std::holds_alternative<std::monostate>(value)) continue;
                const double* real = std::get_if<double>(&value);
                canvas.label(
                    place(geometry, map_.box(row, column)).adjusted(1, 0, -1, 0),
                    real ? fmt::format("{:.3g}", *real) : valueText(value, array().dtype),
                    {FontRole::Small, Theme::inkOn(pixels_.colorAt(canvas.theme(), row, column)), Qt::AlignHCenter});
            }
        }
    }

    std::string cellFact(size_t row, size_t column) const {
        if (map_.exact) return valueText(map_.exact->at(row * map_.columns() + column), array().dtype);
        const HeatCell& cell = map_.at(row, column);
        std::vector<std::string> parts;
        if (cell.hasFinite) parts.push_back(fmt::format("largest in magnitude {:.6g}", cell.value));
        if (cell.hasNan) parts.emplace_back("has NaN");
        if (cell.hasPositiveInfinity || cell.hasNegativeInfinity) parts.emplace_back("has infinity");
        if (cell.hasUnrecorded) parts.emplace_back(cell.hasRecorded() ? "partly not recorded" : "not recorded");
        return fmt::format("{}; zoom in for single elements", fmt::join(parts, ", "));
    }

    std::optional<Hit> hitAt(const PlotGeometry& geometry, QPointF point) const {
        const auto cellAt = [](const std::vector<int64_t>& edges, double index) {
            return std::ranges::upper_bound(edges, std::llround(std::floor(index))) - edges.begin() - 1;
        };
        const size_t row = cellAt(map_.rowEdges, geometry.down.valueAt(point.y()));
        const size_t column = cellAt(map_.columnEdges, geometry.across.valueAt(point.x()));
        if (row >= map_.rows() || column >= map_.columns()) return std::nullopt;
        const Box box = map_.box(row, column);
        Shape index;
        for (const Range range : box) index.push_back(range.start);
        Hit hit{{cellFact(row, column),
                 "at " + (volume(box) == 1 ? fmt::format("[{}]", fmt::join(index, ", ")) : boxText(box))}};
        if (layout_) {
            hit.focus.devices = layout_->devicesHolding(box);
            const auto& owners = hit.focus.devices;
            hit.lines.push_back(owners.empty()       ? "on no device"
                                : owners.size() == 1 ? deviceTitle(measured_->devices(), owners[0])
                                                     : "on devices " + idsText(owners));
        }
        hit.outline = place(geometry, box);
        return hit;
    }

    MeasuredCapturePtr measured_;
    ArrayRow row_;
    bool isOfOneDevice_;
    HeatMap map_;
    ValuePixels pixels_;
    std::optional<Layout> layout_;
    std::vector<size_t> tiles_;  ///< The tiles that the slice passes through.
    Frame frame_;
};

/// A row for each element in view.
Table elementsTable(const HeatMap& map, const Dtype& dtype) {
    if (!map.exact) fail("more elements are in view than a table can list: zoom in, or use inspect --values");
    Table table{{"row", "column", "value"}};
    for (size_t cell = 0; cell < map.cells.size(); ++cell) {
        table.rows.push_back({map.rowEdges[cell / map.columns()], map.columnEdges[cell % map.columns()],
                              valueText(map.exact->at(cell), dtype)});
    }
    return table;
}

}  // namespace

AxisChoice lastTwoAxes(size_t rank) {
    return {rank > 1 ? std::optional(rank - 2) : std::nullopt, rank > 0 ? std::optional(rank - 1) : std::nullopt};
}

QRectF readableViewport(const Array& array, const ValuesOptions& options) {
    constexpr int64_t cornerSide = 2048;
    if (array.values.empty() || !array.hasShape || elementCount(array.shape) == 0) return options.viewport;
    const HeatMapQuery query = queryFor(array, options);
    if (volume(query.region) <= limits::viewedValues) return options.viewport;
    const auto share = [&](std::optional<size_t> axis) {
        return axis ? static_cast<double>(cornerSide) / static_cast<double>(array.shape[*axis]) : 1;
    };
    return {options.viewport.topLeft(),
            options.viewport.size().boundedTo({share(query.columnAxis), share(query.rowAxis)})};
}

ViewContent valuesContent(const RunContext& context, ArrayRow array, const ValuesOptions& options, const Job& job) {
    const Array& row = context.measured->arrays()[array];
    const Frame frame{row.path, arrayFacts(*context.measured, array)};
    if (!row.problem.empty()) return {messageFigure("The values cannot be read", row.problem, frame)};
    if (row.values.empty() && !context.measured->stats(array).empty()) {
        return {layoutFigure(context.measured, array,
                             {.coloring = {TileColoring::By::Rms},
                              .notes = {"Only statistics were recorded; pass values= for the elements."}})};
    }
    if (row.values.empty()) {
        return {messageFigure("No values were recorded",
                              "Pass values=True or stats=True to shardscope.save() or recorder.capture().", frame)};
    }
    if (!row.hasShape || elementCount(row.shape) == 0) return {messageFigure("No elements", {}, frame)};
    const ValueReader reader(*context.source, row, options.choice, job);
    const auto figure = std::make_shared<ValuesFigure>(context.measured, array, options.choice,
                                                       heatMap(reader, queryFor(row, options), job));
    return {figure, [figure, dtype = row.dtype] { return elementsTable(figure->map(), dtype); }};
}

}  // namespace shardscope
