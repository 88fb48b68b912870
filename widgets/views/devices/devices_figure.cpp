#include "widgets/views/devices/devices_figure.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/sharding/description.h"
#include "model/viewmodel/brief_spec.h"
#include "widgets/charts/captions.h"
#include "widgets/charts/cell_text.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/views/devices/grid_edges.h"
#include "widgets/views/layout/tile_colors.h"

namespace shardscope {
namespace {

/// Below this side a cell's colour alone is easy to miss.
constexpr double smallCell = 14;
/// Below this side cells touch, and only groups are parted from each other.
constexpr double smallestPartedCell = 7;

DeviceGroups groupsFor(const MeasuredCapture& measured, Arrangement arrangement) {
    if (arrangement.by == Arrangement::By::Coordinates) return groupByCoordinates(measured.devices());
    if (arrangement.by == Arrangement::By::Mesh)
        return groupByMesh(measured.devices(), *measured.meshes().at(arrangement.mesh));
    return groupByHost(measured.devices());
}

class DevicesFigure : public Figure {
public:
    DevicesFigure(RunContext context, DeviceValues values, const DevicesOptions& options)
        : context_(std::move(context)),
          groups_(groupsFor(*context_.measured, options.arrangement)),
          values_(std::move(values)) {
        placeCells();
        describe();
        if (options.grouping) {
            colorByGroup(*options.grouping);
        } else if (options.meshAxis) {
            colorByMeshAxis(*context_.measured->meshes().at(options.arrangement.mesh), *options.meshAxis);
        }
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        QRectF room = drawFrame(canvas, bounds, frameIn(canvas.theme()));
        if (room.width() < 16 || room.height() < 16) return;
        const GridEdges edges(groups_, devices(), room);
        const auto flow = std::make_shared<const GroupFlow>(canvas, room, groups_.groups);
        drawCells(canvas, *flow);
        edges.draw(canvas, *flow);
        for (size_t group = 0; group < groups_.groups.size() && flow->captionBox(group).height() >= 12; ++group) {
            const QRectF caption = flow->captionBox(group) & room;
            if (caption.width() < 30) continue;
            canvas.text(caption, groups_.groups[group].label,
                        {FontRole::Small, canvas.theme().mutedInk, Qt::AlignLeft, Qt::ElideMiddle});
        }
        if (standsOut_ && flow->cellSide() < smallCell) {
            const QPointF centre = boxOf(*flow, *values_.fullest).center();
            if (room.contains(centre)) canvas.ring(centre, smallCell * 0.8, canvas.theme().danger);
        }
        canvas.onHit(room, [this, flow](QPointF point) { return hitAt(*flow, point); });
        canvas.onLocate([this, flow](const Focus& focus, Marks& marks) {
            for (const DeviceId id : focus.devices) {
                const auto index = devices().indexOf(id);
                const QRectF box = index ? boxOf(*flow, *index) & flow->area() : QRectF();
                if (!box.isEmpty()) marks.boxes.push_back(box);
            }
        });
    }

private:
    struct Cell {
        uint32_t group = 0;
        uint32_t place = 0;
        Tint tint;
    };

    const DeviceTable& devices() const { return context_.measured->devices(); }
    QRectF boxOf(const GroupFlow& flow, size_t index) const {
        return flow.cellBox(cells_[index].group, cells_[index].place);
    }
    bool isCountedElsewhere(size_t index) const {
        return values_.fromCounters && devices()[index].counter() != devices()[index].id;
    }
    bool isHeadroom() const { return values_.measure == Measure::Headroom; }

    /// The limit that all the devices share, if they do.
    std::optional<int64_t> commonLimit() const {
        const int64_t limit = devices()[0].memoryLimit;
        const bool isCommon = std::ranges::count(devices(), limit, &Device::memoryLimit) == std::ssize(devices());
        return limit > 0 && isCommon ? std::optional(limit) : std::nullopt;
    }

    /// The bytes at the scale's pale end and at its dark end, which is the limit where there is one. Equal devices
    /// without a limit have no scale.
    std::optional<std::pair<int64_t, int64_t>> scaleEnds() const {
        if (const auto limit = commonLimit())
            return isHeadroom() ? std::pair(*limit, int64_t{0}) : std::pair(int64_t{0}, *limit);
        if (values_.lowest == values_.highest) return std::nullopt;
        // The scale spans at least a fifth of the highest value, so that a few bytes' difference does not look like
        // much. Most of what that adds lies beyond the fullest device, which keeps alike devices calm.
        const int64_t slack = std::max<int64_t>(0, std::abs(values_.highest) / 5 - (values_.highest - values_.lowest));
        if (isHeadroom()) return std::pair(values_.highest + slack / 4, values_.lowest - slack + slack / 4);
        return std::pair(values_.lowest - slack / 4, values_.highest + slack - slack / 4);
    }

    void placeCells() {
        cells_.resize(devices().size());
        for (uint32_t group = 0; group < groups_.groups.size(); ++group) {
            const auto& members = groups_.groups[group].cells;
            for (uint32_t place = 0; place < members.size(); ++place) {
                if (members[place] >= 0) cells_[members[place]] = {group, place};
            }
        }
        const auto ends = scaleEnds();
        for (uint32_t index = 0; index < cells_.size(); ++index) {
            paintOrder_.push_back(index);
            if (!values_.bytes[index]) continue;
            constexpr double calm = 0.25;
            const auto bytes = static_cast<double>(*values_.bytes[index]);
            cells_[index].tint = Tint::sequential(ends ? std::clamp((bytes - static_cast<double>(ends->first)) /
                                                                        static_cast<double>(ends->second - ends->first),
                                                                    0.0, 1.0)
                                                       : calm);
        }
        // Where cells share a pixel, the fullest is seen.
        std::ranges::stable_sort(paintOrder_, {}, [&](uint32_t index) { return cells_[index].tint.value; });
    }

    void describe() {
        const MeasuredCapture& measured = *context_.measured;
        frame_.title = fmt::format("{}: {}", countText(std::ssize(devices()), "device"), values_.name);
        if (values_.fullest) {
            const int64_t worst = *values_.bytes[*values_.fullest];
            standsOut_ = std::abs(worst - values_.median) > std::abs(values_.median) / 50;
            frame_.facts = {fmt::format("{} {} on device {}", isHeadroom() ? "least" : "most", signedBytesText(worst),
                                        devices()[*values_.fullest].id),
                            "median " + signedBytesText(values_.median)};
            if (values_.lowest == values_.highest) frame_.facts = {signedBytesText(worst) + " on each that is known"};
            if (std::ranges::count(values_.bytes, std::optional(worst)) == std::ssize(devices())) {
                frame_.facts = {signedBytesText(worst) + " on each"};
            }
            const auto limit = commonLimit();
            if (limit && !isHeadroom())
                frame_.facts.front() += fmt::format(", {:.0f}% of the limit",
                                                    100.0 * static_cast<double>(worst) / static_cast<double>(*limit));
            if (const auto ends = scaleEnds()) {
                frame_.ramp = Ramp{"", signedBytesText(ends->first),
                                   signedBytesText(ends->second) + (limit && !isHeadroom() ? " limit" : "")};
            }
        }
        frame_.facts.push_back(groups_.description);
        if (!values_.fromCounters) frame_.facts.push_back(captureFact(measured));
        if (values_.fromCounters && context_.runInfo().hasSumsOfArrays()) {
            frame_.notes.emplace_back("Sums of live arrays, not allocator counters.");
        }
        if (!values_.fromCounters && measured.unplacedArrays() > 0) {
            frame_.notes.push_back(
                fmt::format("Leaves out {} of unknown size or place.", countText(measured.unplacedArrays(), "array")));
        }
        if (std::ranges::any_of(devices(), isWritingRank)) frame_.notes.emplace_back(writingRanksNote);
        if (context_.runInfo().lacksProcesses() ||
            std::ssize(measured.capture().processes) < measured.capture().processCount)
            frame_.notes.emplace_back("Some processes' files are missing, so figures may be too low.");
        for (size_t index = 0; index < cells_.size(); ++index) {
            hasHidden_ |= !devices()[index].visible;
            (isCountedElsewhere(index) ? hasShared_ : hasUnknown_) |= !values_.bytes[index];
        }
    }

    void colorByGroup(const DeviceGrouping& grouping) {
        for (Cell& cell : cells_) cell.tint = {};
        for (size_t group = 0; group < grouping.groups.size(); ++group) {
            for (const DeviceId id : grouping.groups[group]) {
                if (const auto index = devices().indexOf(id)) cells_[*index].tint = Tint::category(group);
            }
        }
        frame_ = {grouping.title,
                  {countText(std::ssize(grouping.groups), "group") + ", a colour each", groups_.description}};
        if (grouping.groups.size() > Tint::categoryCount)
            frame_.notes = {fmt::format("The colours repeat after {} groups.", Tint::categoryCount)};
        hideValues();
    }

    void colorByMeshAxis(const Mesh& mesh, int axis) {
        TileColors colors = colorDevicesByMeshAxis(devices(), mesh, axis);
        for (size_t index = 0; index < cells_.size(); ++index) cells_[index].tint = colors.tints[index];
        frame_ = {fmt::format("{}: place along {}", countText(std::ssize(devices()), "device"), mesh.axisNames[axis]),
                  {"mesh " + meshText(withoutUnitAxes(mesh)), groups_.description},
                  colors.ramp};
        key_ = std::move(colors.key);
        hideValues();
    }

    void hideValues() { standsOut_ = hasShared_ = hasUnknown_ = showsValues_ = false; }

    Frame frameIn(const Theme& theme) const {
        Frame frame = frame_;
        for (const auto& [label, tint] : key_) frame.swatches.push_back({label, theme.fill(tint)});
        if (hasUnknown_ || hasShared_) {
            const char* label = !hasShared_   ? "unknown"
                                : hasUnknown_ ? "unknown, or in a shared counter"
                                              : "in a shared counter";
            frame.swatches.push_back({label, theme.neutral});
        }
        if (hasHidden_) frame.swatches.push_back({"hidden from the job", theme.mutedInk, Swatch::Kind::Hatch});
        return frame;
    }

    void drawCells(Canvas& canvas, const GroupFlow& flow) const {
        const double side = flow.cellSide();
        // Gaps are whole pixels or none, since any other would come out as a pattern.
        const double pixel = 1 / canvas.rasterScale();
        const double inset = std::max(1.0, std::round((side > 60 ? 4 : side > 16 ? 2 : 1) / pixel)) * pixel / 2;
        const double seam = side > 2.5 * pixel ? pixel : 0;
        std::vector<Patch> patches;
        std::vector<size_t> inView;
        patches.reserve(cells_.size());
        for (const size_t index : paintOrder_) {
            const QRectF box = side > smallestPartedCell
                                   ? boxOf(flow, index).adjusted(inset, inset, -inset, -inset)
                                   : flow.filledCellBox(cells_[index].group, cells_[index].place, seam);
            if (!box.intersects(flow.area())) continue;
            patches.push_back({box, canvas.theme().fill(cells_[index].tint)});
            if (side >= smallCell) inView.push_back(index);
        }
        canvas.patches(flow.area(), patches);
        // Labels on only the cells whose ids are short would look like a pattern in the data.
        const bool idsFit =
            textWidth(std::to_string(devices().rows().back().id), FontRole::Small) + 5 <= side - 2 * inset;
        const bool bytesFit = textWidth("0.00 MiB", FontRole::Small) + 6 <= side - 2 * inset;
        for (size_t n = 0; n < inView.size(); ++n) {
            const size_t index = inView[n];
            const QRectF box = patches[n].box & flow.area();
            const QColor ink = Theme::inkOn(patches[n].color);
            if (!devices()[index].visible) canvas.hatch(box, translucent(ink, 0.3));
            if (!idsFit || inView.size() > mostLabelledCells) continue;
            std::vector<std::string> details{values_.bytes[index] ? signedBytesText(*values_.bytes[index]) : "unknown"};
            if (isCountedElsewhere(index)) details = {fmt::format("with {}", devices()[index].counter())};
            if (!bytesFit || !showsValues_) details.clear();
            if (side > 70) details.push_back(devices()[index].name);
            drawCellText(canvas, box, {std::to_string(devices()[index].id)}, details, ink);
        }
    }

    /// Pointing inside the outlier's ring hits that device.
    std::optional<size_t> deviceAt(const GroupFlow& flow, QPointF point) const {
        if (standsOut_ && flow.cellSide() < smallCell / 2 &&
            QLineF(boxOf(flow, *values_.fullest).center(), point).length() < smallCell / 2) {
            return values_.fullest;
        }
        const auto cell = flow.cellAt(point);
        if (!cell) return std::nullopt;
        const auto& members = groups_.groups[cell->first].cells;
        if (cell->second >= members.size() || members[cell->second] < 0) return std::nullopt;
        return members[cell->second];
    }

    std::optional<Hit> hitAt(const GroupFlow& flow, QPointF point) const {
        const auto index = deviceAt(flow, point);
        if (!index) return std::nullopt;
        const Device& device = devices()[*index];
        Hit hit{{deviceTitle(devices(), device.id)}, {{device.id}}};
        if (!isCountedElsewhere(*index)) {
            const auto bytes = values_.bytes[*index];
            hit.lines.push_back(fmt::format("{}: {}", values_.name, bytes ? exactBytesText(*bytes) : "unknown"));
        }
        std::ranges::move(deviceFacts(device), std::back_inserter(hit.lines));
        return hit;
    }

    RunContext context_;
    DeviceGroups groups_;
    DeviceValues values_;
    std::vector<Cell> cells_;  ///< Per device.
    std::vector<uint32_t> paintOrder_;
    Frame frame_;
    std::vector<std::pair<std::string, Tint>> key_;
    bool showsValues_ = true;
    bool standsOut_ = false;
    bool hasHidden_ = false;
    bool hasShared_ = false;
    bool hasUnknown_ = false;
};

}  // namespace

std::vector<std::pair<std::string, Arrangement>> arrangementsOf(const MeasuredCapture& measured) {
    std::vector<std::pair<std::string, Arrangement>> arrangements{{"host", {}}};
    for (size_t mesh = 0; mesh < measured.meshes().size(); ++mesh) {
        arrangements.push_back({mesh == 0 ? "mesh" : fmt::format("mesh {}", mesh + 1), {Arrangement::By::Mesh, mesh}});
    }
    if (std::ranges::any_of(measured.devices(), [](const Device& device) { return !device.coords.empty(); })) {
        arrangements.push_back({"coordinates", {Arrangement::By::Coordinates}});
    }
    return arrangements;
}

FigurePtr devicesFigure(const RunContext& context, const DeviceValues& values, const DevicesOptions& options) {
    if (context.measured->devices().empty()) return messageFigure("No devices", "This file names no device.");
    return std::make_shared<DevicesFigure>(context, values, options);
}

}  // namespace shardscope
