#include "model/sharding/pieces.h"

namespace shardscope {
namespace {

Range blockPiece(int64_t size, int64_t count, int64_t index) {
    const int64_t step = ceilDivide(size, count);
    const int64_t start = step == 0 || index > size / step ? size : index * step;
    return {start, start + std::min(step, size - start)};
}

void appendRun(std::vector<PieceRun>& runs, PieceRun run) {
    if (run.count == 0) return;
    if (!runs.empty() && runs.back().size == run.size) {
        runs.back().count += run.count;
    } else {
        runs.push_back(run);
    }
}

std::vector<PieceRun> blockRuns(int64_t size, int64_t count) {
    if (size % count == 0) return {{count, size / count}};
    const int64_t step = ceilDivide(size, count);
    const int64_t full = size / step;
    const int64_t partial = size % step != 0 ? 1 : 0;
    std::vector<PieceRun> runs;
    appendRun(runs, {full, step});
    appendRun(runs, {partial, size % step});
    appendRun(runs, {count - full - partial, 0});
    return runs;
}

}  // namespace

Range pieceOf(int64_t size, std::span<const int64_t> factors, Split split, int64_t index) {
    int64_t inner = elementCount(factors);
    if (split == Split::Block) return blockPiece(size, inner, index);
    Range range{0, size};
    for (const int64_t factor : factors) {
        inner /= factor;
        const Range part = blockPiece(range.size(), factor, index / inner % factor);
        range = {range.start + part.start, range.start + part.stop};
    }
    return range;
}

std::vector<PieceRun> pieceRuns(int64_t size, std::span<const int64_t> factors, Split split) {
    if (split == Split::Block || factors.size() <= 1) return blockRuns(size, elementCount(factors));
    std::vector<PieceRun> runs;
    for (const PieceRun outer : blockRuns(size, factors.front())) {
        const auto inner = pieceRuns(outer.size, factors.subspan(1), split);
        if (inner.size() == 1) {
            appendRun(runs, {inner.front().count * outer.count, inner.front().size});
            continue;
        }
        for (int64_t repeat = 0; repeat < outer.count; ++repeat) {
            for (const PieceRun run : inner) appendRun(runs, run);
        }
    }
    return runs;
}

int64_t pieceIndex(const MeshSharding& sharding, size_t arrayAxis, std::span<const int64_t> meshCoordinates) {
    int64_t index = 0;
    if (arrayAxis >= sharding.spec.size()) return index;
    for (const int axis : sharding.spec[arrayAxis])
        index = index * sharding.mesh->axisSizes[axis] + meshCoordinates[axis];
    return index;
}

Box boxAt(const MeshSharding& sharding, const Shape& shape, std::span<const int64_t> meshCoordinates) {
    Box box = wholeBox(shape);
    for (size_t axis = 0; axis < sharding.spec.size(); ++axis) {
        if (sharding.spec[axis].empty()) continue;
        box[axis] =
            pieceOf(shape[axis], sharding.factors(axis), sharding.split, pieceIndex(sharding, axis, meshCoordinates));
    }
    return box;
}

Shape tileCounts(const MeshSharding& sharding, size_t rank) {
    Shape counts(rank);
    for (size_t axis = 0; axis < rank; ++axis) counts[axis] = elementCount(sharding.factors(axis));
    return counts;
}

std::vector<int64_t> tileOfEachPosition(const MeshSharding& sharding) {
    return indexAlong(*sharding.mesh, sharding.splittingAxes());
}

std::vector<int64_t> indexAlong(const Mesh& mesh, std::span<const int> meshAxes) {
    std::vector<int64_t> strides(mesh.axisSizes.size());
    int64_t stride = 1;
    for (size_t n = meshAxes.size(); n-- > 0;) {
        strides[meshAxes[n]] = stride;
        stride *= mesh.axisSizes[meshAxes[n]];
    }
    // Built from the minor axis outwards: each axis repeats what is there, shifted by its stride.
    std::vector<int64_t> indices{0};
    indices.reserve(mesh.devices.size());
    for (size_t axis = strides.size(); axis-- > 0;) {
        const size_t inner = indices.size();
        for (int64_t step = 1; step < mesh.axisSizes[axis]; ++step) {
            for (size_t n = 0; n < inner; ++n) indices.push_back(indices[n] + step * strides[axis]);
        }
    }
    return indices;
}

}  // namespace shardscope
