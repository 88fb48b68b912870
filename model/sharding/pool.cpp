#include "model/sharding/pool.h"

#include <boost/container_hash/hash.hpp>

namespace shardscope {

size_t ShardingPool::ByForm::operator()(const ShardingPtr& sharding) const {
    const std::vector<DeviceId>& devices = sharding->devices();
    if (const MeshSharding* form = sharding->onMesh()) {
        // Many specs share a large mesh, so only a few of its devices count.
        return boost::hash_value(std::tie(form->spec, devices.front(), devices[devices.size() / 2], devices.back()));
    }
    size_t hash = boost::hash_value(devices);
    for (const Range range : sharding->boxes()->ranges) boost::hash_combine(hash, std::pair(range.start, range.stop));
    return hash;
}

ShardingPtr ShardingPool::first(const ShardingPtr& sharding) {
    ShardingPtr& known = firstOf_[sharding];
    if (sharding && !known) known = *firsts_.insert(sharding).first;
    return known;
}

}  // namespace shardscope
