#pragma once

#include "model/sharding/sharding.h"

/// The arithmetic of cutting one array axis over mesh axes.
namespace shardscope {

/// The `index`th of the product-of-`factors` pieces of an axis of `size`. Late pieces may be short or empty.
Range pieceOf(int64_t size, std::span<const int64_t> factors, Split split, int64_t index);

/// Consecutive pieces of one size.
struct PieceRun {
    int64_t count = 0;
    int64_t size = 0;
};
/// All the pieces in order, without listing each: at most three runs for a block split.
std::vector<PieceRun> pieceRuns(int64_t size, std::span<const int64_t> factors, Split split);

/// Per array axis, which piece the device at these mesh coordinates holds.
int64_t pieceIndex(const MeshSharding& sharding, size_t arrayAxis, std::span<const int64_t> meshCoordinates);
/// The shard of the device at these mesh coordinates.
Box boxAt(const MeshSharding& sharding, const Shape& shape, std::span<const int64_t> meshCoordinates);

/// Per axis of an array of `rank`, the number of pieces: the shape of the grid of tiles.
Shape tileCounts(const MeshSharding& sharding, size_t rank);
/// Per mesh position, the row-major index of its tile in that grid.
std::vector<int64_t> tileOfEachPosition(const MeshSharding& sharding);
/// Per mesh position, its row-major index over the given mesh axes alone.
std::vector<int64_t> indexAlong(const Mesh& mesh, std::span<const int> meshAxes);

}  // namespace shardscope
