#pragma once

#include "model/data/source.h"

namespace shardscope {

struct ValueStats {
    std::vector<ShardStats> stats;
    std::vector<std::string> failures;  ///< For each array that could not be read, why.
    /// Where all values were asked for, the arrays whose reading failed, with the cause. They are not in `failures`.
    std::map<ArrayRow, std::string> damaged;
    std::map<ArrayRow, Box> firstNonfiniteShard;
    int64_t overBudget = 0;  ///< How many arrays were left out for their size.
};

/// `nonfinite` and `checksum`, by array and then device, for arrays that have recorded values but no recorded stats.
/// It reads about `budget` elements at most, and leaves out the arrays that do not fit or cannot be read. It
/// holds one block of values for each thread at a time, and reports its progress.
ValueStats statsFromValues(const Source& source, const MeasuredCapture& measured, int64_t budget, const Job& job = {});

}  // namespace shardscope
