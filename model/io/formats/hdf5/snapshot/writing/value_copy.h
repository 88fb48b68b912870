#pragma once

#include "model/data/reader.h"
#include "model/io/hdf5/new_object.h"

namespace shardscope::h5 {

/// Copies what was recorded of an array into the group `place` of `capture`, a bounded block at a time.
/// A checkpoint is often copied without some of its values, which its metadata does not show. Then the array is left
/// out, and the result is the reason; otherwise it is empty.
std::string copyValues(const Source& source, const Array& array, const NewObject& capture, const std::string& place,
                       const Job& job);

}  // namespace shardscope::h5
