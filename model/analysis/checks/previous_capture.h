#pragma once

#include "model/data/source.h"

namespace shardscope {

/// The capture against which the one called `name` is checked for resharding: the one before it in its launch.
std::optional<size_t> previousCaptureOf(const RunInfo& runInfo, std::string_view name);

}  // namespace shardscope
