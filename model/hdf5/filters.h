#pragma once

#include "model/hdf5/handle.h"

namespace shardscope::h5 {

/// Names a filter that the dataset needs and the library lacks, and the package that has it. Empty if there is none.
std::string missingFilter(hid_t dataset);

}  // namespace shardscope::h5
