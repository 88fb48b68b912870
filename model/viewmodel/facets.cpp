#include "model/viewmodel/facets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/core/limits.h"
#include "model/core/sorted.h"

namespace shardscope {
namespace {

void checkChoice(const AxisChoice& choice, const Layout& layout) {
    for (const auto& axis : {choice.rows, choice.columns}) {
        if (!axis) continue;
        if (*axis >= layout.rank()) fail("an array of rank {} has no axis {}", layout.rank(), *axis);
        if (layout.isStacked(*axis)) fail("axis {} is stacked, so it is drawn as separate sheets", *axis);
    }
    if (choice.rows && choice.rows == choice.columns) fail("rows and columns cannot both be axis {}", *choice.rows);
}

}  // namespace

Facets::Facets(const Layout& layout, const std::optional<AxisChoice>& choice) {
    findCuts(layout);
    if (choice) checkChoice(*choice, layout);
    axes_ = choice.value_or(defaultAxes());
    for (size_t axis = 0; axis < layout.rank(); ++axis) {
        if (axes_.shows(axis) || !(stacked_[axis] || isSplit(axis))) continue;
        sheetAxes_.push_back(axis);
        counts_.push_back(std::ssize(cuts_[axis]) - 1);
    }
    limits::require(elementCount(counts_), limits::drawnTiles, "sheets in one layout figure");
    tiles_.resize(elementCount(counts_));
    int64_t placed = 0;
    for (uint32_t tile = 0; tile < layout.tileCount(); ++tile) {
        if (isEmpty(layout.box(tile))) continue;
        for (const size_t sheet : sheetsOf(layout.box(tile))) {
            limits::require(++placed, limits::drawnTiles, "tiles in one layout figure");
            tiles_[sheet].push_back(tile);
        }
    }
}

void Facets::findCuts(const Layout& layout) {
    for (size_t axis = 0; axis < layout.rank(); ++axis) {
        stacked_.push_back(layout.isStacked(axis));
        std::vector<int64_t>& cuts = cuts_.emplace_back(Shape{0, layout.shape()[axis]});
        Range previous;
        for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
            const Range range = layout.box(tile)[axis];
            if (range == previous || isEmpty(layout.box(tile))) continue;
            cuts.insert(cuts.end(), {range.start, range.stop});
            previous = range;
        }
        sortUnique(cuts);
    }
}

AxisChoice Facets::defaultAxes() const {
    std::vector<size_t> candidates;
    for (size_t axis = cuts_.size(); axis-- > 0;) {
        if (!stacked_[axis]) candidates.push_back(axis);
    }
    const auto splitEnd =
        std::stable_partition(candidates.begin(), candidates.end(), [&](size_t axis) { return isSplit(axis); });
    std::stable_sort(splitEnd, candidates.end(), [&](size_t a, size_t b) { return cuts_[a].back() > cuts_[b].back(); });
    if (candidates.empty()) return {};
    if (candidates.size() == 1) return {.columns = candidates[0]};
    return {std::min(candidates[0], candidates[1]), std::max(candidates[0], candidates[1])};
}

std::vector<size_t> Facets::sheetsOf(BoxView box) const {
    std::vector<size_t> sheets{0};
    for (size_t n = 0; n < sheetAxes_.size(); ++n) {
        const auto& cuts = cuts_[sheetAxes_[n]];
        const int64_t first = std::ranges::upper_bound(cuts, box[sheetAxes_[n]].start) - cuts.begin() - 1;
        const int64_t stop = std::ranges::lower_bound(cuts, box[sheetAxes_[n]].stop) - cuts.begin();
        std::vector<size_t> finer;
        for (const size_t sheet : sheets) {
            for (int64_t piece = first; piece < stop; ++piece) finer.push_back(sheet * counts_[n] + piece);
        }
        sheets = std::move(finer);
    }
    return sheets;
}

std::string Facets::caption(size_t sheet) const {
    std::vector<std::string> entries(cuts_.size(), ":");
    const auto pieces = unravel(static_cast<int64_t>(sheet), counts_);
    for (size_t n = 0; n < sheetAxes_.size(); ++n) {
        const size_t axis = sheetAxes_[n];
        const Range range{cuts_[axis][pieces[n]], cuts_[axis][pieces[n] + 1]};
        const bool isOneIndex = stacked_[axis] && range.size() == 1;
        entries[axis] = isOneIndex ? std::to_string(range.start) : fmt::format("{}:{}", range.start, range.stop);
    }
    if (!sheetAxes_.empty()) entries.resize(sheetAxes_.back() + 1);
    return fmt::format("[{}]", fmt::join(entries, ", "));
}

std::vector<DeviceId> idleDevices(const Layout& layout) {
    std::vector<DeviceId> withEmpty;
    std::vector<DeviceId> withData;
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
        auto& devices = isEmpty(layout.box(tile)) ? withEmpty : withData;
        for (const Holder& holder : layout.holders(tile)) devices.push_back(holder.device);
    }
    if (withEmpty.empty()) return {};
    sortUnique(withEmpty);
    sortUnique(withData);
    std::vector<DeviceId> idle;
    std::ranges::set_difference(withEmpty, withData, std::back_inserter(idle));
    return idle;
}

}  // namespace shardscope
