#pragma once

#include <functional>
#include <vector>

#include "model/core/geometry.h"
#include "model/core/job.h"

namespace shardscope {

/// Walks over the parts of a box, all in row-major order.

constexpr int64_t blockElements = 1 << 20;

/// Cuts `region` into blocks of at most blockElements.
void forEachBlockOf(const Box& region, const Job& job, const std::function<void(const Box& block)>& take);

/// The product of a list of ranges on each axis.
using Lattice = std::vector<std::vector<Range>>;

int64_t boxCount(const Lattice& lattice);
void forEachBoxOf(const Lattice& lattice, const std::function<void(const Box&)>& take);

/// Calls `take(offset in outer, offset in inner, count)` for each stretch of `inner` that is contiguous in both.
template <typename Take>
void forEachStretch(BoxView outer, BoxView inner, Take take) {
    size_t axes = inner.size();
    int64_t count = 1;
    while (axes > 0) {
        count *= inner[--axes].size();
        if (inner[axes] != outer[axes]) break;
    }
    const Shape counts = shapeOf(inner.first(axes));
    std::vector<int64_t> index(axes);
    int64_t done = 0;
    do {
        int64_t offset = 0;
        for (size_t axis = 0; axis < inner.size(); ++axis) {
            offset = offset * outer[axis].size() + inner[axis].start - outer[axis].start;
            if (axis < axes) offset += index[axis];
        }
        take(offset, done, count);
        done += count;
    } while (nextIndex(index, counts));
}

}  // namespace shardscope
