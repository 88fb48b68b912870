#include "model/io/input/stored_tensor.h"

#include <bit>
#include <cstring>
#include <utility>

#include "model/core/error.h"
#include "model/io/input/input_file.h"

namespace shardscope {
namespace {

static_assert(std::endian::native == std::endian::little);

int64_t extentOf(const Shape& shape, const Shape& strides) {
    if (elementCount(shape) == 0) return 0;
    int64_t extent = 1;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        extent = checkedAdd(extent, checkedMultiply(shape[axis] - 1, strides[axis]));
    }
    return extent;
}

class StridedReader {
public:
    StridedReader(const StoredTensor& tensor, const Box& region, uint8_t* into, const Job& job)
        : tensor_(tensor), region_(region), into_(into), job_(job) {}

    /// Reads a part of the region at one go if little else lies between its elements, and otherwise in halves.
    void read(const Box& part) {
        constexpr int64_t cheaperThanSeeking = 4096;
        const Shape shape = shapeOf(part);
        int64_t from = 0;
        int64_t to = 0;
        bool isContiguous = true;
        size_t widest = 0;
        for (size_t axis = 0; axis < part.size(); ++axis) {
            from += part[axis].start * tensor_.strides[axis];
            to += (part[axis].start - region_[axis].start) * outStrides_[axis];
            if (shape[axis] == 1) continue;
            isContiguous = isContiguous && tensor_.strides[axis] == outStrides_[axis];
            if (shape[widest] == 1 || tensor_.strides[axis] > tensor_.strides[widest]) widest = axis;
        }
        const int64_t extent = extentOf(shape, tensor_.strides);
        const int64_t start = checkedAdd(tensor_.start, checkedMultiply(from, width_));
        job_.checkCancelled();
        if (isContiguous && extent == volume(part))
            return source_->readInto(start, extent * width_, into_ + to * width_, job_);
        if (extent <= 4 * volume(part) + cheaperThanSeeking)
            return gather(source_->read(start, extent * width_, job_), shape, to);
        Box half = part;
        const int64_t middle = part[widest].start + shape[widest] / 2;
        half[widest].stop = middle;
        read(half);
        half[widest] = {middle, part[widest].stop};
        read(half);
    }

private:
    void gather(const std::string& bytes, Shape shape, int64_t first) const {
        const int64_t run = !shape.empty() && tensor_.strides.back() == 1 ? std::exchange(shape.back(), 1) : 1;
        Shape index(shape.size());
        do {
            int64_t from = 0;
            int64_t to = first;
            for (size_t axis = 0; axis < index.size(); ++axis) {
                from += index[axis] * tensor_.strides[axis];
                to += index[axis] * outStrides_[axis];
            }
            std::memcpy(into_ + to * width_, bytes.data() + from * width_, run * width_);
        } while (nextIndex(index, shape));
    }

    const StoredTensor& tensor_;
    const Box& region_;
    uint8_t* into_;
    const Job& job_;
    ByteSourcePtr source_ = tensor_.source ? tensor_.source : std::make_shared<InputFile>(tensor_.file);
    int64_t width_ = tensor_.dtype.bits / 8;
    Shape outStrides_ = rowMajorStrides(shapeOf(region_));
};

/// PyTorch leaves a negation or a conjugation undone until the values are used.
void applySigns(const StoredTensor& tensor, std::vector<uint8_t>& bytes) {
    if (!tensor.isNegated && !tensor.isConjugated) return;
    const bool isComplex = tensor.dtype.name.starts_with("complex");
    if (!isComplex && tensor.dtype.name.find("float") == std::string::npos) fail("its integers are stored negated");
    const auto width = static_cast<size_t>(tensor.dtype.bits / (isComplex ? 16 : 8));
    for (size_t part = 0; part < bytes.size() / width; ++part) {
        const bool isImaginary = isComplex && part % 2 == 1;
        if (tensor.isNegated != (tensor.isConjugated && isImaginary)) bytes[(part + 1) * width - 1] ^= 0x80;
    }
}

}  // namespace

int64_t StoredTensor::extent() const {
    return extentOf(shape, strides);
}

Shape rowMajorStrides(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = checkedMultiply(strides[axis], shape[axis]);
    return strides;
}

RawBlock readStored(const StoredTensor& tensor, const Box& region, const Job& job) {
    const auto fits = [](Range range, int64_t size) { return range.start >= 0 && range.stop <= size; };
    if (!std::ranges::equal(region, tensor.shape, fits)) fail("the stored tensor has another shape than was listed");
    if (!knownDtype(tensor.dtype.name) || tensor.dtype.bits % 8 != 0)
        fail("its {} elements cannot be read", tensor.dtype.name);
    RawBlock block{tensor.dtype, std::vector<uint8_t>(byteCount(volume(region), tensor.dtype.bits))};
    if (isEmpty(region)) return block;
    StridedReader(tensor, region, block.bytes.data(), job).read(region);
    applySigns(tensor, block.bytes);
    return block;
}

Box regionInBuffer(const Box& region, const Buffer& buffer) {
    Box moved = region;
    for (size_t axis = 0; axis < moved.size(); ++axis) {
        const int64_t origin = buffer.box.at(axis).start;
        moved[axis] = {region[axis].start - origin, region[axis].stop - origin};
    }
    return moved;
}

}  // namespace shardscope
