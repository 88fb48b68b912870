#pragma once

#include <string>

#include "model/sharding/sharding.h"

/// Meshes and specs as figures name them. Training stacks declare many mesh axes and use few, and an axis of size 1
/// changes no layout.
namespace shardscope {

/// The same devices in the same order, without the axes of size 1.
Mesh withoutUnitAxes(const Mesh& mesh);

/// specText() without the mesh axes of size 1.
std::string briefSpecText(const Sharding* sharding);

/// A spec with PyTorch's own short names for placements: `dp: S(0), tp: R`. Any other stays as it is.
std::string withShortPlacements(std::string spec);

}  // namespace shardscope
