#pragma once

#include "model/snapshot/source.h"

namespace shardscope {

constexpr int64_t defaultValueBudget = 4'194'304;

/// `nonfinite` and `checksum`, by array and then device, for arrays that have recorded values but no recorded stats.
/// It reads about `budget` elements at most, and leaves out the arrays that do not fit or cannot be read.
std::vector<ShardStats> statsFromValues(const Source& source, const Inventory& inventory,
                                        int64_t budget = defaultValueBudget, const Job& job = {});

}  // namespace shardscope
