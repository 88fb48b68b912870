#pragma once

#include "model/snapshot/source.h"
#include "model/values/values.h"

namespace shardscope {

/// Exact for every type that knownDtype() has. Throws for any other.
Numbers decode(const RawBlock& block);

}  // namespace shardscope
