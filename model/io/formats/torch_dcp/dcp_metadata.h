#pragma once

#include <filesystem>
#include <unordered_map>

#include "model/core/dtype.h"
#include "model/core/geometry.h"
#include "model/core/job.h"

namespace shardscope {

/// What the `.metadata` of a distributed checkpoint says, or the `__<rank>.metadata` of all its ranks.
struct DcpMetadata {
    struct DataFile {
        std::string name;
        DeviceId rank = 0;
        int64_t neededBytes = 0;
    };
    struct Chunk {
        int32_t file = -1;          ///< Its place in `files`; -1 if the metadata does not say where it is stored.
        bool isCompressed = false;  ///< With zstd.
        Range bytes;
    };
    struct Tensor {
        std::string name;  ///< Its keys joined by dots, under which it is stored.
        std::string path;
        Dtype dtype;
        Shape shape;
        std::vector<Chunk> chunks;
        std::vector<Range> ranges;  ///< chunks × rank
        std::string transform;      ///< What its bytes were encoded with, if that cannot be undone here.

        BoxView box(size_t chunk) const { return BoxView(ranges).subspan(chunk * shape.size(), shape.size()); }
    };

    /// Errors name the file.
    DcpMetadata(const std::vector<std::filesystem::path>& metadataFiles, const Job& job);

    std::vector<Tensor> tensors;
    std::unordered_map<std::string, size_t> tensorOfName;
    std::vector<DataFile> files;
    bool isByRank = false;  ///< Each rank wrote its own metadata, and its own copy of every chunk that it held.
    /// The entries that are pickled Python objects, and large enough to hide an array.
    std::vector<std::string> largeObjects;
};

/// The metadata files of the checkpoint in a folder; none if it is no checkpoint, or an unfinished one.
std::vector<std::filesystem::path> dcpMetadataFiles(const std::filesystem::path& folder);

}  // namespace shardscope
