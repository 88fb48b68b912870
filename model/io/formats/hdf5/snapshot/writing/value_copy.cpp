#include "model/io/formats/hdf5/snapshot/writing/value_copy.h"

#include <set>

#include "model/core/blocks.h"
#include "model/core/error.h"
#include "model/io/hdf5/group.h"
#include "model/sharding/layout.h"

namespace shardscope::h5 {
namespace {

struct StoredShard {
    std::string name;
    Box box;
    Shape shape;
};

/// A file's own order of boxes is lost when files are united, so names come from the sharding that is written.
class ShardNames {
public:
    explicit ShardNames(const Array& array) : placed_(array.sharding != nullptr) {
        if (!placed_) return;
        const Layout layout(*array.sharding, array.shape);
        for (const auto& [holder, tile] : layout.shards()) {
            const BoxView box = layout.box(tile);
            const Box own(box.begin(), box.end());
            shards_[{holder.device, own}] = {holder.bufferName(), own, layout.shardShape(tile)};
        }
        for (size_t axis = 0; axis < layout.rank(); ++axis) stacked_.push_back(layout.isStacked(axis));
    }

    /// Mostly one, but a chunked dataset is one buffer with a shard for each chunk.
    std::vector<StoredShard> in(const Buffer& buffer) const {
        if (!placed_) return {{std::to_string(buffer.device), buffer.box, shapeOf(buffer.box)}};
        if (const auto same = shards_.find({buffer.device, buffer.box}); same != shards_.end()) return {same->second};
        std::vector<StoredShard> inside;
        for (auto entry = shards_.lower_bound({buffer.device, {}});
             entry != shards_.end() && entry->first.first == buffer.device; ++entry) {
            if (intersection(entry->second.box, buffer.box) == entry->second.box) inside.push_back(entry->second);
        }
        if (inside.empty() && !isEmpty(buffer.box))
            fail("device {} has values for a box that is none of its shards", buffer.device);
        return inside;
    }

    Box withoutStackedAxes(const Box& box) const {
        Box kept;
        for (size_t axis = 0; axis < box.size(); ++axis) {
            if (!placed_ || !stacked_[axis]) kept.push_back(box[axis]);
        }
        return kept;
    }

private:
    bool placed_;
    std::map<std::pair<DeviceId, Box>, StoredShard> shards_;
    std::vector<bool> stacked_;
};

Box movedInto(Box slab, const Box& outer) {
    for (size_t axis = 0; axis < slab.size(); ++axis) {
        slab[axis] = {outer[axis].start + slab[axis].start, outer[axis].start + slab[axis].stop};
    }
    return slab;
}

int64_t distinctBytes(const std::vector<Buffer>& buffers, const Dtype& dtype) {
    std::set<std::tuple<std::string_view, std::string_view, Box>> seen;
    int64_t elements = 0;
    for (const Buffer& buffer : buffers) {
        if (seen.emplace(buffer.location.file, buffer.location.member, buffer.box).second)
            elements = checkedAdd(elements, volume(buffer.box));
    }
    return byteCount(elements, std::max(dtype.bits, 8));
}

/// A failure to read a checkpoint, as opposed to one to write.
struct LostValues : Error {
    using Error::Error;
};

template <typename Read>
auto readOrLose(const Array& array, const Read& read) {
    try {
        return read();
    } catch (const Error& error) {
        if (array.values.front().location.format == formatId) throw;
        throw LostValues(error.what());
    }
}

void copyBuffers(const Source& source, const Array& array, const std::vector<Buffer>& buffers, const NewObject& group,
                 const Job& job) {
    const ShardNames names(array);
    // A model or an ordinary HDF5 file stores all copies of a shard once, and so does its snapshot.
    std::map<std::tuple<std::string, std::string, Box>, std::string> copied;
    const auto copyShard = [&](const Buffer& buffer, const StoredShard& shard) {
        std::optional<NewObject> dataset;
        const auto copy = [&](const Box& slab) {
            const RawBlock block =
                readOrLose(array, [&] { return source.read(array, buffer, movedInto(slab, shard.box), job); });
            if (!dataset)
                dataset = group.addDataset(shard.name, block.dtype, shard.shape, block.dtype.name != array.dtype.name);
            dataset->fill(names.withoutStackedAxes(slab), block.bytes.data());
        };
        forEachBlockOf(wholeBox(shapeOf(shard.box)), job, copy);
        if (!dataset) copy(wholeBox(shapeOf(shard.box)));
    };
    std::set<std::string> written;
    for (const Buffer& buffer : buffers) {
        for (const StoredShard& shard : names.in(buffer)) {
            if (!written.insert(shard.name).second) continue;
            const auto [first, isNew] =
                copied.try_emplace({buffer.location.file, buffer.location.member, shard.box}, shard.name);
            if (isNew) {
                copyShard(buffer, shard);
            } else {
                group.addLink(shard.name, first->second);
            }
        }
    }
}

}  // namespace

std::string copyValues(const Source& source, const Array& array, const NewObject& capture, const std::string& place,
                       const Job& job) {
    std::vector<Buffer> buffers;
    try {
        buffers = readOrLose(array, [&] { return source.buffers(array, job); });
        if (buffers.empty()) return {};
        within(buffers.front().location.file, [&] { capture.requireRoom(distinctBytes(buffers, array.dtype)); });
        copyBuffers(source, array, buffers, capture.addGroup(place), job);
    } catch (const LostValues& lost) {
        if (!buffers.empty()) capture.remove(place);
        return lost.what();
    }
    return {};
}

}  // namespace shardscope::h5
