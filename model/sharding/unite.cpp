#include "model/sharding/unite.h"

#include <unordered_map>
#include <unordered_set>

#include "model/core/limits.h"
#include "model/sharding/layout.h"

namespace shardscope {
namespace {

std::vector<ShardingPtr> distinctParts(const std::vector<ShardingPtr>& parts) {
    std::vector<ShardingPtr> distinct;
    std::unordered_map<DeviceId, std::vector<const Sharding*>> byFirstDevice;
    for (const ShardingPtr& part : parts) {
        if (!part) continue;
        auto& candidates = byFirstDevice[part->devices().empty() ? -1 : part->devices().front()];
        const auto same = [&](const Sharding* seen) { return seen == part.get() || seen->form == part->form; };
        if (std::ranges::any_of(candidates, same)) continue;
        candidates.push_back(part.get());
        distinct.push_back(part);
    }
    return distinct;
}

bool sameRule(const MeshSharding& a, const MeshSharding& b) {
    return a.spec == b.spec && a.partial == b.partial && a.split == b.split && a.mesh->axisNames == b.mesh->axisNames &&
           a.mesh->axisSizes == b.mesh->axisSizes;
}

/// Null where the parts are not one rule on disjoint meshes.
ShardingPtr uniteOnOneMesh(const std::vector<ShardingPtr>& parts) {
    const MeshSharding* first = parts.front()->onMesh();
    if (!first || first->mesh->axisNamed(groupAxisName)) return nullptr;
    std::vector<DeviceId> devices;
    std::unordered_set<DeviceId> seen;
    for (const ShardingPtr& part : parts) {
        if (!part->onMesh() || !sameRule(*first, *part->onMesh())) return nullptr;
        for (const DeviceId device : part->devices()) {
            if (!seen.insert(device).second) return nullptr;
            devices.push_back(device);
        }
    }
    std::vector<std::string> names = first->mesh->axisNames;
    Shape sizes = first->mesh->axisSizes;
    names.emplace(names.begin(), groupAxisName);
    sizes.insert(sizes.begin(), std::ssize(parts));

    MeshSharding united = *first;
    united.mesh = makeMesh(first->mesh->name, std::move(names), std::move(sizes), std::move(devices));
    for (auto& axes : united.spec) {
        for (int& axis : axes) ++axis;
    }
    for (PartialAxis& axis : united.partial) ++axis.meshAxis;
    return makeSharding(std::move(united), parts.front()->source);
}

ShardingPtr uniteAsBoxes(const std::vector<ShardingPtr>& parts, const Shape& shape) {
    BoxSharding united{.rank = shape.size(), .pending = pendingStages(*parts.front())};
    if (const auto* boxes = parts.front()->boxes()) united.stackedAxes = boxes->stackedAxes;
    for (const ShardingPtr& part : parts) {
        if (pendingStages(*part) != united.pending) fail("the files disagree on its pending reduction");
        if ((part->boxes() ? part->boxes()->stackedAxes : std::vector<int>()) != united.stackedAxes) {
            fail("the files disagree on its stacked axes");
        }
        limits::require(std::ssize(united.devices) + std::ssize(part->devices()), limits::boxes, "boxes");
        const Layout layout(*part, shape);
        for (const Shard& shard : layout.shards()) {
            united.add(shard.holder.device, layout.box(shard.tile));
            if (!united.pending.empty()) united.terms.push_back(shard.holder.term);
        }
    }
    return makeSharding(std::move(united), parts.front()->source);
}

}  // namespace

ShardingPtr unite(const std::vector<ShardingPtr>& parts, const Shape& shape) {
    const std::vector<ShardingPtr> distinct = distinctParts(parts);
    if (distinct.size() <= 1) return distinct.empty() ? nullptr : distinct.front();
    if (auto united = uniteOnOneMesh(distinct)) return united;
    return uniteAsBoxes(distinct, shape);
}

}  // namespace shardscope
