#include "model/sharding/unite.h"

#include <unordered_set>

#include "model/core/limits.h"
#include "model/sharding/layout.h"
#include "model/sharding/pool.h"

namespace shardscope {
namespace {

std::vector<ShardingPtr> distinctParts(const std::vector<ShardingPtr>& parts) {
    std::vector<ShardingPtr> distinct;
    ShardingPool pool;
    std::unordered_set<ShardingPtr> seen{nullptr};
    for (const ShardingPtr& part : parts) {
        if (seen.insert(pool.first(part)).second) distinct.push_back(part);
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
    united.stackedAxes = parts.front()->stackedAxes();
    for (const ShardingPtr& part : parts) {
        if (pendingStages(*part) != united.pending) fail("the files disagree on its pending reduction");
        if (part->stackedAxes() != united.stackedAxes) fail("the files disagree on its stacked axes");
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
