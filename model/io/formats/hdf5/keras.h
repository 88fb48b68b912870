#pragma once

#include "model/data/file_index.h"

/// What Keras's conventions add to an ordinary HDF5 file.
namespace shardscope::h5 {

/// Gives the optimizer's variables their role. Where their names say whose state they are, as in files of Keras 2, it
/// links them to their parameters. It adds the optimizer, with every parameter that has linked state.
void markKerasOptimizer(Capture& capture);

/// If the file is one of several that a `.weights.json` beside it lists, makes its index a part that merges with
/// theirs.
void joinSplitKerasWeights(const std::string& path, FileIndex& index);

}  // namespace shardscope::h5
