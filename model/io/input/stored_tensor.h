#pragma once

#include "model/data/source.h"
#include "model/io/input/byte_source.h"

namespace shardscope {

/// Where the little-endian elements of a tensor lie in a file.
struct StoredTensor {
    std::string file;
    int64_t start = 0;  ///< The offset in bytes of its first element.
    Dtype dtype;        ///< A whole number of bytes wide.
    Shape shape;
    Shape strides;  ///< In elements, and never negative.
    bool isNegated = false;
    bool isConjugated = false;
    ByteSourcePtr source;  ///< If not null, it stands in for the file: already open, or decompressed.

    /// The elements from its first to its last, with those between that are not its own. Throws on overflow.
    int64_t extent() const;
};

Shape rowMajorStrides(const Shape& shape);

/// Reads a region, given in the tensor's own coordinates. Errors leave the naming of the file to the caller.
RawBlock readStored(const StoredTensor& tensor, const Box& region, const Job& job);

/// The region of a call in the coordinates of its buffer's box.
Box regionInBuffer(const Box& region, const Buffer& buffer);

}  // namespace shardscope
