#pragma once

#include <nlohmann/json.hpp>

#include "model/data/capture.h"
#include "model/io/compressed/compressed.h"

/// Arrays in zarr 2 and 3, as TensorStore and Orbax write them.
namespace shardscope::zarr {

/// How zarr 3's sharding codec packs many chunks into one stored value, with an index of their places.
struct Packing {
    Shape chunks;  ///< How many lie along each axis.
    bool isIndexAtEnd = true;
    int64_t indexChecksumBytes = 0;
};

/// What a `.zarray` (zarr 2) or a `zarr.json` (zarr 3) says.
struct ArrayMetadata {
    /// Throws if the shape or type is unsound. Whatever only keeps the values from being read goes into `problem`.
    explicit ArrayMetadata(std::string_view text);

    /// The key of the stored value at this place in the grid, relative to the array's folder.
    std::string keyAt(const Shape& index) const;
    /// Sets the shape and dtype, and either the problem or that its values are at `location`.
    void describe(Array& array, Location location) const;

    Dtype dtype;
    Shape shape;
    std::string problem;

    Shape chunk;                ///< The shape of what is compressed as one. Chunks at the array's edges are as large.
    std::vector<size_t> order;  ///< A chunk's axes, from the one that varies slowest.
    bool isBigEndian = false;
    Compression compression = Compression::None;
    int64_t checksumBytes = 0;  ///< After each chunk.
    std::optional<Packing> packing;
    std::string keyPrefix;
    std::string keySeparator = ".";
    nlohmann::json fillValue;  ///< What a chunk that is not stored holds; null if that is not said.
};

/// One element that has a fill value; nothing for null, and for a value that is not understood.
std::optional<std::string> fillElement(const nlohmann::json& value, const Dtype& dtype);

}  // namespace shardscope::zarr
