#pragma once

#include "model/sharding/sharding.h"

namespace shardscope {

/// The name of the mesh axis that unite() adds.
constexpr std::string_view groupAxisName = "(group)";

/// All the shards of `parts`, which describe one array of this shape as different processes saw it. The same rule on
/// meshes without common devices stays symbolic, on one mesh with a further, replicating axis in front; anything else
/// becomes boxes. Null parts are passed over, and the result is null if all are.
ShardingPtr unite(const std::vector<ShardingPtr>& parts, const Shape& shape);

}  // namespace shardscope
