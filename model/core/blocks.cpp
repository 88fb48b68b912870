#include "model/core/blocks.h"

namespace shardscope {
namespace {

/// The largest block that is whole on the last axes, so that blocks follow each other in row-major order.
Shape blockShape(const Box& region) {
    Shape sizes(region.size());
    int64_t room = blockElements;
    for (size_t axis = region.size(); axis-- > 0;) {
        sizes[axis] = std::min(region[axis].size(), room);
        room /= sizes[axis];
    }
    return sizes;
}

Shape rangeCounts(const Lattice& lattice) {
    Shape counts;
    for (const auto& ranges : lattice) counts.push_back(std::ssize(ranges));
    return counts;
}

}  // namespace

void forEachBlockOf(const Box& region, const Job& job, const std::function<void(const Box&)>& take) {
    if (isEmpty(region)) return;
    const Shape sizes = blockShape(region);
    Shape counts(region.size());
    for (size_t axis = 0; axis < region.size(); ++axis) counts[axis] = ceilDivide(region[axis].size(), sizes[axis]);
    const auto blocks = static_cast<double>(elementCount(counts));
    std::vector<int64_t> index(region.size());
    Box block(region.size());
    double done = 0;
    do {
        job.report(done++ / blocks);
        for (size_t axis = 0; axis < region.size(); ++axis) {
            const int64_t start = region[axis].start + index[axis] * sizes[axis];
            block[axis] = {start, start + std::min(sizes[axis], region[axis].stop - start)};
        }
        take(block);
    } while (nextIndex(index, counts));
}

int64_t boxCount(const Lattice& lattice) {
    return elementCount(rangeCounts(lattice));
}

void forEachBoxOf(const Lattice& lattice, const std::function<void(const Box&)>& take) {
    const Shape counts = rangeCounts(lattice);
    if (elementCount(counts) == 0) return;
    std::vector<int64_t> index(counts.size());
    Box box(counts.size());
    do {
        for (size_t axis = 0; axis < box.size(); ++axis) box[axis] = lattice[axis][index[axis]];
        take(box);
    } while (nextIndex(index, counts));
}

}  // namespace shardscope
