#pragma once

#include "model/io/run/run.h"

namespace shardscope {

/// A folder opens as one format with arrays. This adds a warning for each folder that has files of others too.
void noteFilesLeftOut(Run& run);

}  // namespace shardscope
