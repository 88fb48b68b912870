#include "model/analysis/compare/traffic.h"

#include <numeric>
#include <tuple>
#include <unordered_map>

#include "model/analysis/compare/router.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/sharding/layout.h"
#include "model/sharding/pieces.h"
#include "model/sharding/pool.h"

namespace shardscope {
namespace {

/// Arrays that are cut alike, on the smallest shape that is cut as they are.
struct CutKind {
    const Sharding* from = nullptr;
    const Sharding* to = nullptr;
    Shape shape;
    bool operator<(const CutKind& other) const {
        return std::tie(from, to, shape) < std::tie(other.from, other.to, other.shape);
    }
};

struct CutMember {
    size_t resharding = 0;
    int64_t bits = 0;  ///< The bits of one element of the kind's shape; 0 is unknown.
};

/// Shrinks each axis that both shardings divide evenly, and gives how many elements each new one stands for.
int64_t shrink(CutKind& kind) {
    if (!kind.from->onMesh() || !kind.to->onMesh()) return 1;
    const Shape before = tileCounts(*kind.from->onMesh(), kind.shape.size());
    const Shape after = tileCounts(*kind.to->onMesh(), kind.shape.size());
    int64_t scale = 1;
    for (size_t axis = 0; axis < kind.shape.size(); ++axis) {
        const int64_t least = std::lcm(before[axis], after[axis]);
        if (kind.shape[axis] % least != 0) continue;
        scale *= kind.shape[axis] / least;
        kind.shape[axis] = least;
    }
    return scale;
}

std::vector<PendingStage> realStages(const Sharding& sharding) {
    std::vector<PendingStage> stages;
    for (const PendingStage stage : pendingStages(sharding)) {
        if (stage.terms == 1) continue;
        if (stages.empty() || stages.back().reduction != stage.reduction) stages.push_back({stage.reduction, 1});
        stages.back().terms *= stage.terms;
    }
    return stages;
}

/// Per device, which term of the pending reduction it holds is a matter of naming; who shares a term is not.
bool sameTerms(const Sharding& a, const Sharding& b, const Shape& shape) {
    const auto groups = [&](const Sharding& sharding) {
        const Layout layout(sharding, shape);
        std::map<int32_t, DeviceId> firstOfTerm;
        std::map<DeviceId, DeviceId> leaders;
        for (const Shard& shard : layout.shards()) {
            leaders[shard.holder.device] =
                firstOfTerm.try_emplace(shard.holder.term, shard.holder.device).first->second;
        }
        return leaders;
    };
    return groups(a) == groups(b);
}

class MovementMeter {
public:
    MovementMeter(std::span<const Resharding> reshardings, const DeviceTablePtr& devices, size_t mostBins)
        : reshardings_(reshardings),
          devices_(*devices),
          router_(devices, mostBins),
          each_(reshardings.size()),
          received_(devices->size()) {}

    void add(const CutKind& kind, const std::vector<CutMember>& members, const Job& job) {
        const CellGrid source(*kind.from, kind.shape, devices_);
        const CellGrid target(*kind.to, kind.shape, devices_);
        const bool sameAmount = target.heldElements() == source.heldElements();
        const std::vector<Shortfall> lacking = shortfalls(source, target);
        const auto stages = realStages(*kind.from);
        Movement common{.changesPending = stages != realStages(*kind.to) ||
                                          (!stages.empty() && !sameTerms(*kind.from, *kind.to, kind.shape))};
        common.differs = common.changesPending || !sameAmount || !lacking.empty() ||
                         kind.from->stackedAxes() != kind.to->stackedAxes();

        int64_t lackingElements = 0;
        for (const Shortfall shortfall : lacking) lackingElements += shortfall.elements;
        int64_t wholeBytes = 0;
        int64_t countedBits = 0;
        for (const CutMember member : members) {
            const bool counted = reshardings_[member.resharding].counted;
            Movement& movement = each_[member.resharding] = common;
            if (member.bits == 0) {
                movement.movedBytes = lacking.empty() ? 0 : -1;
            } else if (member.bits % 8 == 0) {
                movement.movedBytes = checkedMultiply(lackingElements, member.bits / 8);
                wholeBytes = checkedAdd(wholeBytes, counted ? member.bits / 8 : 0);
            } else {
                movement.movedBytes = receive(lacking, member.bits, counted);
            }
            countedBits = checkedAdd(countedBits, counted ? member.bits : 0);
        }
        if (lacking.empty() || countedBits == 0) return;
        receive(lacking, wholeBytes * 8, true);
        router_.route(source, target, countedBits, job);
    }

    Movements finish() {
        Movements movements{std::move(each_), router_.traffic()};
        movements.traffic.movedBytes = std::accumulate(received_.begin(), received_.end(), int64_t{0});
        movements.traffic.received = std::move(received_);
        return movements;
    }

private:
    int64_t receive(const std::vector<Shortfall>& lacking, int64_t bits, bool counted) {
        int64_t total = 0;
        for (const Shortfall shortfall : lacking) {
            const int64_t bytes = ceilDivide(checkedMultiply(shortfall.elements, bits), 8);
            total = checkedAdd(total, bytes);
            if (counted) received_[shortfall.device] = checkedAdd(received_[shortfall.device], bytes);
        }
        return total;
    }

    std::span<const Resharding> reshardings_;
    const DeviceTable& devices_;
    Router router_;
    std::vector<Movement> each_;
    std::vector<int64_t> received_;
};

}  // namespace

Range Traffic::rowsOf(size_t bin) const {
    return {static_cast<int64_t>(bin * devicesPerBin),
            static_cast<int64_t>(std::min((bin + 1) * devicesPerBin, devices->size()))};
}

std::string Traffic::binLabel(size_t bin) const {
    const Range rows = rowsOf(bin);
    const DeviceId first = (*devices)[rows.start].id;
    return rows.size() == 1 ? std::to_string(first) : fmt::format("{}–{}", first, (*devices)[rows.stop - 1].id);
}

Movements measureMovements(std::span<const Resharding> reshardings, DeviceTablePtr devices, const Job& job,
                           size_t mostBins) {
    ShardingPool pool(Compare::Layout);
    // The caller keeps the shardings alive, so the pool need not own them.
    const auto first = [&](const Sharding* sharding) {
        return sharding->onMesh() ? pool.first({ShardingPtr(), sharding}).get() : sharding;
    };
    std::map<CutKind, std::vector<CutMember>> kinds;
    for (size_t n = 0; n < reshardings.size(); ++n) {
        const Array& array = *reshardings[n].array;
        CutKind kind{first(reshardings[n].from), first(reshardings[n].to)};
        const bool sameBoxes = kind.from->boxes() && kind.from->form == kind.to->form;
        if (kind.from == kind.to || sameBoxes || elementCount(array.shape) == 0) continue;
        kind.shape = array.shape;
        const int64_t bits = within(array.path, [&] { return checkedMultiply(shrink(kind), array.dtype.bits); });
        kinds[std::move(kind)].push_back({n, bits});
    }
    // A MeasuredCapture does not list the devices of arrays that have no size.
    std::vector<DeviceId> unlisted;
    for (const auto& [kind, members] : kinds) {
        for (const Sharding* sharding : {kind.from, kind.to}) {
            std::ranges::copy_if(sharding->devices(), std::back_inserter(unlisted),
                                 [&](DeviceId id) { return !devices->find(id); });
        }
    }
    if (!unlisted.empty()) devices = std::make_shared<const DeviceTable>(devices->rows(), std::move(unlisted));

    MovementMeter meter(reshardings, devices, mostBins);
    double done = 0;
    for (const auto& kind : kinds) {
        job.report(done++ / static_cast<double>(kinds.size()));
        within(reshardings[kind.second.front().resharding].array->path,
               [&] { meter.add(kind.first, kind.second, job); });
    }
    return meter.finish();
}

Table trafficTable(const Traffic& traffic) {
    Table table{{"from", "to", "bytes"}};
    for (size_t from = 0; from < traffic.bins; ++from) {
        for (size_t to = 0; to < traffic.bins; ++to) {
            if (traffic.bytes(from, to) > 0)
                table.rows.push_back({traffic.binLabel(from), traffic.binLabel(to), Bytes{traffic.bytes(from, to)}});
        }
    }
    return table;
}

std::string trafficText(const Traffic& traffic) {
    const std::string uncounted = countText(traffic.uncountedArrays, "array");
    if (traffic.movedBytes == 0) {
        return traffic.uncountedArrays == 0 ? "Resharding would move nothing."
                                            : fmt::format("What resharding would move is unknown for {}.", uncounted);
    }
    std::string text = "Resharding would move " + bytesText(traffic.movedBytes);
    text += traffic.withinHostBytes < 0
                ? ", between devices whose hosts are not all known"
                : fmt::format(": {} within hosts and {} across hosts", bytesText(traffic.withinHostBytes),
                              bytesText(traffic.acrossHostsBytes));
    if (traffic.unsourcedBytes > 0)
        text += fmt::format("; {} of it was on no device", bytesText(traffic.unsourcedBytes));
    if (traffic.uncountedArrays > 0) text += fmt::format(". That leaves out {} whose movement is unknown", uncounted);
    return text + ".";
}

}  // namespace shardscope
