#include "model/analysis/peak/stacked_bytes.h"

#include <numeric>

namespace shardscope {
namespace {

constexpr int64_t curveBlock = 64;
constexpr size_t changesPerCheckpoint = 64;
/// More than this many colours cannot be told apart.
constexpr size_t mostNamedBands = 7;

struct GroupWeight {
    size_t group = 0;
    int64_t highest = 0;
    double bytes = 0;
    double byteSteps = 0;
    std::optional<BufferCategory> category;

    double meanLife() const { return bytes > 0 ? byteSteps / bytes : 0; }
};

}  // namespace

CurveMaxima::CurveMaxima(std::vector<int64_t> curve) : curve_(std::move(curve)) {
    for (auto block = curve_.begin(); curve_.end() - block >= curveBlock; block += curveBlock) {
        blockMaxima_.push_back(*std::max_element(block, block + curveBlock));
    }
}

HistoryPeak CurveMaxima::highestIn(Range moments) const {
    HistoryPeak highest{at(moments.start), moments.start};
    for (Moment moment = moments.start; moment < moments.stop; ++moment) {
        const bool beginsBlock = (moment + 1) % curveBlock == 0 && moment + curveBlock <= moments.stop;
        if (beginsBlock && blockMaxima_[static_cast<size_t>((moment + 1) / curveBlock)] <= highest.bytes) {
            moment += curveBlock - 1;
        } else if (at(moment) > highest.bytes) {
            highest = {at(moment), moment};
        }
    }
    return highest;
}

StackedBytes::StackedBytes(HistoryPtr history, Grouping grouping)
    : history_(std::move(history)), total_(liveBytes(*history_)) {
    if (history_->allocator) reserved_ = CurveMaxima(history_->allocator->reserved);
    changes_.reserve(2 * history_->allocations.size());
    chooseBands(grouping);
    listChanges();
}

void StackedBytes::chooseBands(Grouping grouping) {
    const OriginGroups groups = groupOrigins(history_->origins, grouping);
    // What matters most is what is live at the peak and at the end; the mean stands for all other moments.
    const std::vector<int64_t> atPeak = bytesByGroup(*history_, groups, total_.highestIn(history_->moments()).moment);
    const std::vector<int64_t> atEnd = bytesByGroup(*history_, groups, history_->steps - 1);
    std::vector<GroupWeight> weights(groups.names.size());
    for (const Allocation& allocation : history_->allocations) {
        GroupWeight& weight = weights[groups.of(allocation)];
        weight.bytes += static_cast<double>(allocation.bytes);
        weight.byteSteps += static_cast<double>(allocation.bytes) * static_cast<double>(allocation.life.size());
        const BufferCategory category = history_->origins[allocation.origin].category;
        if (groups.names[groups.of(allocation)] == categoryLabel(category)) weight.category = category;
    }
    for (size_t group = 0; group < weights.size(); ++group) {
        const auto mean = static_cast<int64_t>(weights[group].byteSteps / static_cast<double>(history_->steps + 1));
        weights[group].group = group;
        weights[group].highest = std::max({atPeak[group], atEnd[group], mean});
    }
    std::erase_if(weights, [](const GroupWeight& weight) { return weight.bytes == 0; });
    std::ranges::stable_sort(weights, std::greater(), &GroupWeight::highest);
    const bool hasRest = grouping != Grouping::Category && weights.size() > mostNamedBands + 1;
    if (hasRest) weights.resize(mostNamedBands);

    std::vector<size_t> order(weights.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](size_t a, size_t b) {
        if (grouping == Grouping::Category) return weights[a].category < weights[b].category;
        return weights[a].meanLife() > weights[b].meanLife();
    });
    std::vector<uint8_t> bandOfGroup(groups.names.size(), static_cast<uint8_t>(hasRest ? order.size() : 0));
    for (const size_t rank : order) {
        bandOfGroup[weights[rank].group] = static_cast<uint8_t>(bands_.size());
        const std::optional<BufferCategory> category = weights[rank].category;
        const std::string& name = groups.names[weights[rank].group];
        const Phase phase = grouping == Grouping::Phase ? phaseNamed(name) : Phase::Unknown;
        const bool isCategory =
            grouping == Grouping::Category || (grouping == Grouping::Phase && phase == Phase::Unknown);
        bands_.push_back(
            {name, isCategory || category == BufferCategory::Older ? category : std::nullopt, phase, rank});
    }
    if (hasRest || bands_.empty()) bands_.push_back({.name = "the rest", .isRest = true});
    for (const size_t group : groups.ofOrigin) bandOfOrigin_.push_back(bandOfGroup[group]);
}

void StackedBytes::listChanges() {
    for (const Allocation& allocation : history_->allocations) {
        const auto band = static_cast<uint8_t>(bandOf(allocation.origin));
        changes_.push_back({allocation.bytes, static_cast<int32_t>(allocation.life.start + 1), band});
        changes_.push_back({-allocation.bytes, static_cast<int32_t>(allocation.life.stop + 1), band});
    }
    std::ranges::stable_sort(changes_, {}, &Change::place);
    Sizes sizes{};
    for (size_t change = 0; change <= changes_.size(); ++change) {
        if (change % changesPerCheckpoint == 0) before_.push_back(sizes);
        if (change < changes_.size()) sizes[changes_[change].band] += changes_[change].bytes;
    }
}

StackedBytes::Sizes StackedBytes::bytesAt(Moment moment) const {
    const auto count =
        static_cast<size_t>(std::ranges::upper_bound(changes_, moment + 1, {}, &Change::place) - changes_.begin());
    Sizes sizes = before_[count / changesPerCheckpoint];
    for (size_t change = count - count % changesPerCheckpoint; change < count; ++change) {
        sizes[changes_[change].band] += changes_[change].bytes;
    }
    return sizes;
}

std::optional<std::pair<size_t, int64_t>> StackedBytes::allocationAt(Moment moment, int64_t height) const {
    const Sizes sizes = bytesAt(moment);
    Sizes floors{};
    std::exclusive_scan(sizes.begin(), sizes.end(), floors.begin(), int64_t{0});
    for (const size_t row : liveAt(*history_, moment)) {
        const Allocation& allocation = history_->allocations[row];
        int64_t& floor = floors[bandOf(allocation.origin)];
        if (floor <= height && height < floor + allocation.bytes) return std::pair(row, floor);
        floor += allocation.bytes;
    }
    return std::nullopt;
}

}  // namespace shardscope
