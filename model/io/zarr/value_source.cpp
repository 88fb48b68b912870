#include "model/io/zarr/value_source.h"

#include <array>
#include <cstring>
#include <utility>

#include "model/core/blocks.h"
#include "model/core/error.h"
#include "model/io/input/stored_tensor.h"

namespace shardscope::zarr {
namespace {

constexpr size_t mostOpenChunks = 256;
constexpr int64_t mostHeldBytes = int64_t{512} << 20;

/// Types that are narrower than a byte are stored in one each.
int64_t elementBytes(const Dtype& dtype) {
    return std::max(dtype.bits / 8, 1);
}

/// One of the chunks that the sharding codec has packed together; null if it was left out.
ByteSourcePtr unpack(const ByteSourcePtr& packed, const Packing& packing, const Shape& index) {
    std::array<int64_t, 2> entry{};
    constexpr int64_t entryBytes = sizeof entry;
    int64_t number = 0;
    const int64_t indexBytes = checkedMultiply(elementCount(packing.chunks), entryBytes);
    for (size_t axis = 0; axis < index.size(); ++axis)
        number = number * packing.chunks[axis] + index[axis] % packing.chunks[axis];
    packed->requireRange(packing.indexChecksumBytes, indexBytes);
    const int64_t start = packing.isIndexAtEnd ? packed->size() - packing.indexChecksumBytes - indexBytes : 0;
    packed->readInto(start + number * entryBytes, entryBytes, entry.data());
    const auto [offset, length] = entry;
    if (offset == -1 && length == -1) return nullptr;
    packed->requireRange(offset, length);
    return partOf(packed, {offset, offset + length});
}

void swapBytes(RawBlock& block) {
    const int64_t width = elementBytes(block.dtype) / (block.dtype.name.starts_with("complex") ? 2 : 1);
    for (auto first = block.bytes.begin(); first != block.bytes.end(); first += width)
        std::reverse(first, first + width);
}

}  // namespace

void ValueSource::select(const Buffer& buffer, const Job& job) {
    const std::filesystem::path folder = buffer.location.file;
    const std::string& key = buffer.location.member;
    if (!store_ || !store_->describes(folder)) {
        array_.reset();
        mayOmitChunks_ = !storesEveryChunk_ || !storesEveryChunk_(folder);
        store_.emplace(folder, job);
    }
    const FileStamp file = stampOf(folder / key);
    if (!array_ || key != metadataKey_ || file != metadataFile_) {
        array_.reset();
        open_.clear();
        const ByteSourcePtr text = store_->open(key);
        if (!text) fail("it no longer has {}", key);
        within(key, [&] { array_.emplace(text->read(0, text->size())); });
        metadataKey_ = key;
        metadataFile_ = file;
    }
    if (!array_->problem.empty()) fail("{}: {}", key, array_->problem);
    const auto fits = [](Range range, int64_t size) { return range.stop <= size; };
    if (!std::ranges::equal(buffer.box, array_->shape, fits)) fail("{} has changed since it was opened", key);
}

ValueSource::OpenChunk ValueSource::openChunk(const Shape& index) const {
    const ArrayMetadata& array = *array_;
    Shape outer = index;
    for (size_t axis = 0; array.packing && axis < outer.size(); ++axis) outer[axis] /= array.packing->chunks[axis];
    OpenChunk chunk{index, metadataKey_.substr(0, metadataKey_.rfind('/') + 1) + array.keyAt(outer)};
    within("the chunk " + chunk.key, [&] {
        ByteSourcePtr stored = store_->open(chunk.key);
        if (stored && array.packing) stored = unpack(stored, *array.packing, index);
        if (!stored) return;
        stored = partOf(stored, {0, stored->size() - array.checksumBytes});
        chunk.bytes = decompressed(stored, array.compression, elementCount(array.chunk) * elementBytes(array.dtype));
    });
    return chunk;
}

const ValueSource::OpenChunk& ValueSource::chunkAt(const Shape& index) {
    if (const auto known = std::ranges::find(open_, index, &OpenChunk::index); known != open_.end()) {
        open_.splice(open_.begin(), open_, known);
        return open_.front();
    }
    int64_t held = 0;
    size_t kept = 0;
    for (const OpenChunk& chunk : open_) {
        held += chunk.bytes ? chunk.bytes->heldBytes() : 0;
        if (held > mostHeldBytes || kept + 1 == mostOpenChunks) break;
        ++kept;
    }
    open_.resize(kept);
    return open_.emplace_front(openChunk(index));
}

void ValueSource::forEachChunkIn(const Box& region, const std::function<void(const Shape&, const Box&)>& take) const {
    if (isEmpty(region)) return;
    const Shape& chunk = array_->chunk;
    Shape counts;
    for (size_t axis = 0; axis < region.size(); ++axis)
        counts.push_back(ceilDivide(region[axis].stop, chunk[axis]) - region[axis].start / chunk[axis]);
    Shape step(region.size());
    Shape index(region.size());
    Box part(region.size());
    do {
        for (size_t axis = 0; axis < region.size(); ++axis) {
            index[axis] = region[axis].start / chunk[axis] + step[axis];
            const int64_t origin = index[axis] * chunk[axis];
            part[axis] = {std::max(origin, region[axis].start),
                          origin + std::min(chunk[axis], region[axis].stop - origin)};
        }
        take(index, part);
    } while (nextIndex(step, counts));
}

RawBlock ValueSource::filledBlock(int64_t elements) const {
    if (!mayOmitChunks_ || array_->fillValue.is_null()) fail("it is missing");
    const auto element = fillElement(array_->fillValue, array_->dtype);
    if (!element) fail("it is not stored, and the array's fill value is not understood");
    RawBlock block{array_->dtype, std::vector<uint8_t>(elements * element->size())};
    for (size_t at = 0; at < block.bytes.size(); at += element->size())
        std::memcpy(block.bytes.data() + at, element->data(), element->size());
    return block;
}

RawBlock ValueSource::readPart(const Shape& index, const Box& part, const Job& job) {
    const ArrayMetadata& array = *array_;
    const OpenChunk& chunk = chunkAt(index);
    return within("the chunk " + chunk.key, [&] {
        if (!chunk.bytes) return filledBlock(volume(part));
        StoredTensor tensor{.dtype = array.dtype.bits < 8 ? *knownDtype("uint8") : array.dtype,
                            .shape = array.chunk,
                            .strides = Shape(part.size()),
                            .source = chunk.bytes};
        Box inChunk = part;
        int64_t stride = 1;
        for (size_t n = part.size(); n-- > 0;) {
            const size_t axis = array.order[n];
            const int64_t origin = index[axis] * array.chunk[axis];
            inChunk[axis] = {part[axis].start - origin, part[axis].stop - origin};
            tensor.strides[axis] = std::exchange(stride, stride * array.chunk[axis]);
        }
        RawBlock block{array.dtype, readStored(tensor, inChunk, job).bytes};
        if (array.isBigEndian) swapBytes(block);
        return block;
    });
}

RawBlock ValueSource::read(const ReadBlock& call, const Job& job) {
    return within(call.buffer.location.file, [&] {
        select(call.buffer, job);
        const int64_t width = elementBytes(array_->dtype);
        RawBlock block{array_->dtype};
        forEachChunkIn(call.region, [&](const Shape& index, const Box& part) {
            job.report(0);
            std::vector<uint8_t> bytes = readPart(index, part, job).bytes;
            if (part == call.region) return block.bytes.swap(bytes);
            block.bytes.resize(volume(call.region) * width);
            forEachStretch(call.region, part, [&](int64_t to, int64_t from, int64_t count) {
                std::memcpy(block.bytes.data() + to * width, bytes.data() + from * width, count * width);
            });
        });
        return block;
    });
}

std::vector<ValueTally> ValueSource::tally(const TallyValues& call, const Job& job) {
    std::vector<ValueTally> tallies;
    for (const Buffer& buffer : call.buffers) {
        ValueTally tally;
        double done = 0;
        const Job step{
            job.stop, [&](double /*ofChunk*/) {
                const double share = done / static_cast<double>(volume(buffer.box));
                job.report((static_cast<double>(tallies.size()) + share) / static_cast<double>(call.buffers.size()));
            }};
        within(buffer.location.file, [&] {
            select(buffer, job);
            const std::vector<size_t>& order = array_->order;
            forEachChunkIn(buffer.box, [&](const Shape& index, const Box& part) {
                // Blocks are cut in the order of storage, since going back in a compressed chunk is slow.
                Box asStored(part.size());
                for (size_t n = 0; n < part.size(); ++n) asStored[n] = part[order[n]];
                forEachBlockOf(asStored, step, [&](const Box& stored) {
                    Box block(stored.size());
                    for (size_t n = 0; n < stored.size(); ++n) block[order[n]] = stored[n];
                    tally.add(readPart(index, block, step), call.withChecksums);
                    done += static_cast<double>(volume(block));
                });
                open_.clear();
            });
        });
        tallies.push_back(tally);
    }
    return tallies;
}

}  // namespace shardscope::zarr
