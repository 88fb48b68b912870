#pragma once

#include "model/hdf5/group.h"
#include "model/snapshot/reader.h"

namespace shardscope::h5 {

/// An HDF5 file that is not a snapshot, as one capture. One walk finds both, since only it can tell the devices.
struct PlainFile {
    Contents contents;
    Capture capture;
};

/// Members that cannot be read become warnings.
PlainFile readPlainFile(const Group& root, const std::string& path, const Job& job);

}  // namespace shardscope::h5
