#include "model/core/geometry.h"

#include "model/core/error.h"

namespace shardscope {

int64_t checkedAdd(int64_t a, int64_t b) {
    int64_t sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) fail("a total size is over the limit of 2^63");
    return sum;
}

int64_t checkedMultiply(int64_t a, int64_t b) {
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) fail("the size of the shape is over the limit of 2^63");
    return product;
}

int64_t elementCount(std::span<const int64_t> shape) {
    if (std::ranges::find(shape, 0) != shape.end()) return 0;
    int64_t count = 1;
    for (const int64_t size : shape) count = checkedMultiply(count, size);
    return count;
}

int64_t byteCount(int64_t elements, int bits) {
    return checkedAdd(checkedMultiply(elements / 8, bits), ceilDivide(elements % 8 * bits, 8));
}

Box wholeBox(const Shape& shape) {
    Box box;
    box.reserve(shape.size());
    for (const int64_t size : shape) box.push_back({0, size});
    return box;
}

Shape shapeOf(BoxView box) {
    Shape shape;
    shape.reserve(box.size());
    for (const Range& range : box) shape.push_back(range.size());
    return shape;
}

bool isEmpty(BoxView box) {
    return std::ranges::any_of(box, [](Range range) { return range.size() <= 0; });
}

int64_t volume(BoxView box) {
    if (isEmpty(box)) return 0;
    int64_t count = 1;
    for (const Range& range : box) count = checkedMultiply(count, range.size());
    return count;
}

int64_t overlapVolume(BoxView a, BoxView b) {
    // Unsigned, because the other sizes of an empty box may multiply to anything.
    uint64_t count = 1;
    for (size_t axis = 0; axis < a.size(); ++axis) count *= static_cast<uint64_t>(overlap(a[axis], b[axis]));
    return static_cast<int64_t>(count);
}

std::optional<Box> intersection(BoxView a, BoxView b) {
    if (overlapVolume(a, b) == 0) return std::nullopt;
    Box shared(a.size());
    for (size_t axis = 0; axis < a.size(); ++axis) {
        shared[axis] = {std::max(a[axis].start, b[axis].start), std::min(a[axis].stop, b[axis].stop)};
    }
    return shared;
}

bool nextIndex(std::span<int64_t> index, std::span<const int64_t> counts) {
    for (size_t axis = index.size(); axis-- > 0;) {
        if (++index[axis] < counts[axis]) return true;
        index[axis] = 0;
    }
    return false;
}

std::vector<int64_t> unravel(int64_t flat, std::span<const int64_t> counts) {
    std::vector<int64_t> index(counts.size());
    for (size_t axis = counts.size(); axis-- > 0;) {
        index[axis] = flat % counts[axis];
        flat /= counts[axis];
    }
    return index;
}

}  // namespace shardscope
