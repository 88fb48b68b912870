#include "model/sharding/layout.h"

#include <numeric>
#include <tuple>
#include <unordered_map>

#include "model/core/sorted.h"
#include "model/sharding/pieces.h"

namespace shardscope {
namespace {

bool holderLess(const Holder& a, const Holder& b) {
    return std::tie(a.term, a.device) < std::tie(b.term, b.device);
}

std::strong_ordering compareBoxes(BoxView a, BoxView b) {
    for (size_t axis = 0; axis < a.size(); ++axis) {
        if (a[axis].start != b[axis].start) return a[axis].start <=> b[axis].start;
    }
    return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
}

}  // namespace

std::string Holder::bufferName() const {
    return std::to_string(device) + (ordinal == 0 ? "" : "." + std::to_string(ordinal));
}

Layout::Layout(const Sharding& sharding, Shape shape) : shape_(std::move(shape)), pending_(pendingStages(sharding)) {
    std::visit([this](const auto& form) { build(form); }, sharding.form);
    for (size_t tile = 0; tile < tileCount(); ++tile) {
        std::ranges::sort(std::span(holders_).subspan(firstHolder_[tile], holders(tile).size()), holderLess);
    }
}

void Layout::build(const MeshSharding& form) {
    const Shape counts = tileCounts(form, rank());
    const auto tiles = static_cast<size_t>(elementCount(counts));
    std::vector<std::vector<Range>> pieces(rank());
    for (size_t axis = 0; axis < rank(); ++axis) {
        const Shape factors = form.factors(axis);
        for (int64_t n = 0; n < counts[axis]; ++n)
            pieces[axis].push_back(pieceOf(shape_[axis], factors, form.split, n));
    }
    ranges_.reserve(tiles * rank());
    std::vector<int64_t> index(rank());
    do {
        for (size_t axis = 0; axis < rank(); ++axis) ranges_.push_back(pieces[axis][index[axis]]);
    } while (nextIndex(index, counts));

    const std::vector<DeviceId>& devices = form.mesh->devices;
    for (size_t tile = 0; tile <= tiles; ++tile) firstHolder_.push_back(tile * (devices.size() / tiles));
    const auto terms = indexAlong(*form.mesh, form.partialAxes());
    const auto tileOf = tileOfEachPosition(form);
    std::vector<size_t> next = firstHolder_;
    holders_.resize(devices.size());
    for (size_t position = 0; position < devices.size(); ++position) {
        holders_[next[tileOf[position]]++] = {devices[position], static_cast<int32_t>(terms[position]), 0};
    }
}

void Layout::build(const BoxSharding& form) {
    stackedAxes_ = form.stackedAxes;
    std::vector<int32_t> ordinals;
    std::unordered_map<DeviceId, int32_t> boxesSoFar;
    ordinals.reserve(form.devices.size());
    for (const DeviceId device : form.devices) ordinals.push_back(boxesSoFar[device]++);

    std::vector<size_t> rows(form.devices.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, [&](size_t a, size_t b) {
        const auto order = compareBoxes(form.box(a), form.box(b));
        return std::is_neq(order) ? std::is_lt(order) : std::tie(form.devices[a], a) < std::tie(form.devices[b], b);
    });
    for (size_t n = 0; n < rows.size(); ++n) {
        const size_t row = rows[n];
        const BoxView box = form.box(row);
        if (n == 0 || !std::ranges::equal(box, form.box(rows[n - 1]))) {
            firstHolder_.push_back(holders_.size());
            ranges_.insert(ranges_.end(), box.begin(), box.end());
        } else if (form.devices[row] == holders_.back().device) {
            continue;
        }
        holders_.push_back({form.devices[row], form.terms.empty() ? 0 : form.terms[row], ordinals[row]});
    }
    firstHolder_.push_back(holders_.size());
}

bool Layout::isStacked(size_t axis) const {
    return std::ranges::find(stackedAxes_, static_cast<int>(axis)) != stackedAxes_.end();
}

std::span<const Holder> Layout::holders(size_t tile) const {
    return std::span(holders_).subspan(firstHolder_[tile], firstHolder_[tile + 1] - firstHolder_[tile]);
}

std::vector<DeviceId> Layout::devices(size_t tile) const {
    std::vector<DeviceId> ids;
    for (const Holder& holder : holders(tile)) ids.push_back(holder.device);
    return ids;
}

int64_t Layout::termCount(size_t tile) const {
    const auto all = holders(tile);
    int64_t terms = 1;
    for (size_t n = 1; n < all.size(); ++n) terms += all[n].term != all[n - 1].term ? 1 : 0;
    return terms;
}

int64_t Layout::copies(size_t tile) const {
    const auto all = holders(tile);
    int64_t most = 1;
    int64_t run = 1;
    for (size_t n = 1; n < all.size(); ++n) {
        run = all[n].term == all[n - 1].term ? run + 1 : 1;
        most = std::max(most, run);
    }
    return most;
}

Shape Layout::shardShape(size_t tile) const {
    Shape sizes;
    for (size_t axis = 0; axis < rank(); ++axis) {
        if (!isStacked(axis)) sizes.push_back(box(tile)[axis].size());
    }
    return sizes;
}

std::vector<DeviceId> Layout::devicesHolding(BoxView part) const {
    std::vector<DeviceId> ids;
    for (size_t tile = 0; tile < tileCount(); ++tile) {
        if (overlapVolume(box(tile), part) == 0) continue;
        for (const Holder& holder : holders(tile)) ids.push_back(holder.device);
    }
    sortUnique(ids);
    return ids;
}

std::vector<Shard> Layout::shards() const {
    std::vector<Shard> all;
    all.reserve(holders_.size());
    for (size_t tile = 0; tile < tileCount(); ++tile) {
        for (const Holder& holder : holders(tile)) all.push_back({holder, tile});
    }
    // A device has several tiles only in the boxes form, where tiles are in order of their starts.
    std::ranges::stable_sort(all, {}, [](const Shard& shard) { return shard.holder.device; });
    return all;
}

}  // namespace shardscope
