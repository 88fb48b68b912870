#pragma once

#include <list>

#include "model/data/calls.h"
#include "model/io/zarr/array_metadata.h"
#include "model/io/zarr/store.h"

namespace shardscope::zarr {

/// Reads the values of zarr arrays. A location is a store's folder and the key of an array's metadata in it.
class ValueSource {
public:
    /// Zarr lets a writer leave out a chunk that holds only the fill value. `storesEveryChunk` says of a store's
    /// folder whether its writer is known not to, so that an absent chunk is lost.
    explicit ValueSource(std::function<bool(const std::filesystem::path&)> storesEveryChunk = {})
        : storesEveryChunk_(std::move(storesEveryChunk)) {}

    RawBlock read(const ReadBlock& call, const Job& job);
    /// It goes chunk by chunk, so that each is decompressed once.
    std::vector<ValueTally> tally(const TallyValues& call, const Job& job);

private:
    struct OpenChunk {
        Shape index;
        std::string key;
        ByteSourcePtr bytes;  ///< Decompressed; null if the chunk is not stored.
    };

    void select(const Buffer& buffer, const Job& job);
    void forEachChunkIn(const Box& region, const std::function<void(const Shape& index, const Box& part)>& take) const;
    /// `part` is in the array's coordinates, and inside that chunk.
    RawBlock readPart(const Shape& index, const Box& part, const Job& job);
    RawBlock filledBlock(int64_t elements) const;
    const OpenChunk& chunkAt(const Shape& index);
    OpenChunk openChunk(const Shape& index) const;

    std::function<bool(const std::filesystem::path&)> storesEveryChunk_;
    std::optional<Store> store_;
    bool mayOmitChunks_ = true;
    std::string metadataKey_;
    FileStamp metadataFile_;
    std::optional<ArrayMetadata> array_;
    /// The last used first. A view reads rows that cross many chunks, and goes on in each from where it stopped.
    std::list<OpenChunk> open_;
};

}  // namespace shardscope::zarr
