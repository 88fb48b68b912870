#pragma once

#include "model/data/capture.h"
#include "model/io/hdf5/group.h"

namespace shardscope::h5 {

/// Keras 3 only numbers an optimizer's variables, in the order of the trainable parameters, which the file does not
/// state either. This links them to the layers by their shapes and the order in which the layers were written, and
/// adds a warning that says how far that went.
void linkNumberedKerasState(Capture& capture, const Group& root);

}  // namespace shardscope::h5
