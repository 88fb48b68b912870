#pragma once

#include "model/sharding/layout.h"

namespace shardscope {

/// `data=2, model=4`
std::string meshText(const Mesh& mesh);
/// What splits one array axis: `data=2 × model=4`. Empty for an axis that is whole.
std::string splitText(const MeshSharding& sharding, size_t arrayAxis);
/// Short enough for a table: `P(data, None)`, `P() Σ model`, `device 3`, `stacked on axis 0`, `unspecified` for null.
std::string specText(const Sharding* sharding);
/// With its mesh, if it has one: `P(data) on data=2, model=4`.
std::string placementText(const Sharding* sharding);
/// A tile's place as one would index it: `[3, 0:256]`, with an integer on a stacked axis.
std::string indexText(const Layout& layout, size_t tile);
/// `[0:128, 256:512]`
std::string boxText(BoxView box);

}  // namespace shardscope
