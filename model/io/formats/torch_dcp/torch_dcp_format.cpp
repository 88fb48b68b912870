#include "model/io/formats/torch_dcp/torch_dcp_format.h"

#include <set>

#include "model/core/error.h"
#include "model/core/files.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/io/compressed/compressed.h"
#include "model/io/formats/safetensors/safetensors_file.h"
#include "model/io/formats/torch_dcp/dcp_capture.h"
#include "model/io/formats/torch_save/torch_file.h"
#include "model/io/input/input_file.h"
#include "model/io/input/numbered_names.h"
#include "model/sharding/layout.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

bool isDcpFile(const Probe& file) {
    return hasExtension(file.path(), ".distcp") || file.name().ends_with(".metadata");
}

/// PyTorch writes the metadata last, so an unfinished checkpoint has only data files.
bool isDcpFolder(const fs::path& folder) {
    return isPresent(folder / "__0_0.distcp") || isPresent(folder / "__0.metadata") ||
           pickle::startsLikePickle(Probe(folder / ".metadata").head());
}

std::vector<fs::path> checkpointsIn(const FolderProbe& folder) {
    if (isDcpFolder(folder.path)) return {folder.path};
    std::vector<fs::path> steps = folder.folders;
    std::erase_if(steps, std::not_fn(isDcpFolder));
    return steps;
}

std::vector<fs::path> findDcp(const FolderProbe& folder) {
    if (checkpointsIn(folder).empty()) return {};
    return {folder.path};
}

/// A checkpoint's metadata, and where the chunks that were read last lie.
class LoadedDcp {
public:
    LoadedDcp(fs::path folder, const std::vector<fs::path>& metadataFiles, const Job& job)
        : folder_(std::move(folder)), stamp_(stampOf(metadataFiles.front())), metadata_(metadataFiles, job) {}

    bool describes(const fs::path& folder) const { return folder == folder_ && stampOf(stamp_.path) == stamp_; }
    const DcpMetadata& metadata() const { return metadata_; }

    /// The names by which a snapshot would call the chunks, so that each rank's copy has a location of its own.
    std::vector<std::string> bufferNames(const std::string& tensorName) const {
        std::map<DeviceId, int32_t> counts;
        std::vector<std::string> names;
        for (const DcpMetadata::Chunk& chunk : tensorNamed(tensorName).chunks) {
            if (chunk.file < 0) continue;
            const DeviceId rank = metadata_.files[chunk.file].rank;
            names.push_back(Holder{.device = rank, .ordinal = counts[rank]++}.bufferName());
        }
        return names;
    }

    RawBlock read(const ReadBlock& call, const Job& job) {
        const std::string& member = call.buffer.location.member;
        const DcpMetadata::Tensor& tensor =
            tensorNamed(metadata_.isByRank ? member.substr(0, member.rfind('/')) : member);
        if (isEmpty(call.region)) return {tensor.dtype};
        const DcpMetadata::Chunk& chunk = chunkOf(tensor, call.buffer);
        const fs::path file = pathInside(folder_, metadata_.files[chunk.file].name);
        return within(fmt::format("{}: array '{}'", file.string(), tensor.path), [&] {
            if (lastChunk_ != &chunk) {
                lastChunk_ = nullptr;
                stored_ = {};
                stored_ = locate(file, tensor.name, chunk, job);
                // Megatron stacks layers on a leading axis that the saved chunk lacks.
                fitRank(stored_, shapeOf(call.buffer.box));
                if (stored_.dtype != tensor.dtype)
                    fail("its chunk holds {}, and not {}", stored_.dtype.name, tensor.dtype.name);
                lastChunk_ = &chunk;
            }
            return readStored(stored_, regionInBuffer(call.region, call.buffer), job);
        });
    }

private:
    struct OpenFile {
        FileStamp stamp;
        ByteSourcePtr bytes;
        std::optional<SafetensorsFile> header;  ///< With the safetensors serialization.
    };

    const DcpMetadata::Tensor& tensorNamed(const std::string& name) const {
        const auto named = metadata_.tensorOfName.find(name);
        if (named == metadata_.tensorOfName.end()) fail("{}: it has changed since it was opened", folder_.string());
        return metadata_.tensors[named->second];
    }

    /// Chunks are mostly read in turn, so the search goes on from where the last ended.
    const DcpMetadata::Chunk& chunkOf(const DcpMetadata::Tensor& tensor, const Buffer& buffer) {
        for (size_t tried = 0; tried < tensor.chunks.size(); ++tried, ++searchFrom_) {
            searchFrom_ %= tensor.chunks.size();
            const DcpMetadata::Chunk& chunk = tensor.chunks[searchFrom_];
            if (chunk.file >= 0 && metadata_.files[chunk.file].rank == buffer.device &&
                std::ranges::equal(tensor.box(searchFrom_), buffer.box))
                return chunk;
        }
        fail("{}: it has changed since it was opened", folder_.string());
    }

    void open(const fs::path& file) {
        if (open_ && open_->stamp == stampOf(file)) return;
        open_.reset();
        OpenFile opened{stampOf(file), std::make_shared<InputFile>(file)};
        if (startsLikeSafetensors(opened.bytes->read(0, std::min<int64_t>(opened.bytes->size(), 4096))))
            opened.header.emplace(file);
        open_ = std::make_unique<OpenFile>(std::move(opened));
    }

    StoredTensor locate(const fs::path& file, const std::string& name, const DcpMetadata::Chunk& chunk,
                        const Job& job) {
        open(file);
        if (const auto& header = open_->header) {
            const auto found = header->tensors.find(name);
            if (found == header->tensors.end()) fail("the file does not have it");
            return found->second.stored;
        }
        constexpr int64_t mostDecompressedBytes = int64_t{4} << 30;
        const ByteSourcePtr bytes = partOf(open_->bytes, chunk.bytes);
        TorchFile saved(file, chunk.isCompressed ? decompressedZstd(bytes, mostDecompressedBytes, job) : bytes);
        const auto tensor = saved.tensor(saved.root());
        if (!tensor) fail("its chunk is not a dense tensor");
        if (!tensor->problem.empty()) throw Error(tensor->problem);
        return tensor->stored;
    }

    /// Gives `stored` the chunk's shape, which may differ from its own in axes of size 1 alone.
    static void fitRank(StoredTensor& stored, const Shape& shape) {
        Shape strides(shape.size());
        size_t own = 0;
        const auto skipOnes = [&] {
            while (own < stored.shape.size() && stored.shape[own] == 1) ++own;
        };
        bool fits = true;
        for (size_t axis = 0; axis < shape.size() && fits; ++axis) {
            if (shape[axis] == 1) continue;
            skipOnes();
            fits = own < stored.shape.size() && stored.shape[own] == shape[axis];
            if (fits) strides[axis] = stored.strides[own++];
        }
        skipOnes();
        if (!fits || own < stored.shape.size())
            fail("its chunk has the shape {}, and not {}", shapeText(stored.shape), shapeText(shape));
        stored.shape = shape;
        stored.strides = std::move(strides);
    }

    fs::path folder_;
    FileStamp stamp_;
    DcpMetadata metadata_;
    const DcpMetadata::Chunk* lastChunk_ = nullptr;
    StoredTensor stored_;
    size_t searchFrom_ = 0;
    std::unique_ptr<OpenFile> open_;
};

class TorchDcpReader : public ReaderOf<TorchDcpReader> {
public:
    FileIndex read(const ListFile& call, const Job& job) {
        // One of a checkpoint's files stands for all of it.
        fs::path folder = call.at.file;
        const bool isOneFile = !isFolder(folder);
        if (isOneFile) folder = folder.has_parent_path() ? folder.parent_path() : ".";
        FileIndex index{.producer = "torch.distributed.checkpoint", .standsAlone = true};
        if (isOneFile) index.dataFiles = {folder.string()};
        for (const fs::path& checkpoint : isOneFile ? std::vector{folder} : checkpointsIn(FolderProbe(folder))) {
            const std::string name = ownName(checkpoint);
            if (dcpMetadataFiles(checkpoint).empty()) {
                index.unread.push_back(fmt::format(
                    "{}: the checkpoint has no .metadata, so it is unfinished, or was copied without its hidden files",
                    isOneFile ? call.at.file : checkpoint.string()));
            } else {
                index.captures.push_back({{name, checkpoint == folder ? std::nullopt : stepInName(name)},
                                          {torchDcpId, checkpoint.string()}});
            }
        }
        if (index.captures.empty())
            throw Error(index.unread.empty() ? call.at.file + ": it is no longer a checkpoint" : index.unread.front());
        std::ranges::stable_sort(index.captures, {}, [](const CaptureEntry& entry) { return entry.info.step; });
        try {
            addWriters(load(index.captures.back().location.file, job).metadata(), index);
        } catch (const Error&) {
            // Other steps stay within reach, and this one gives its error when it is asked for.
            if (index.captures.size() == 1) throw;
        }
        return index;
    }

    Capture read(const ReadCapture& call, const Job& job) {
        const DcpMetadata& metadata = load(call.at.file, job).metadata();
        return within(call.at.file, [&] { return captureOfCheckpoint(metadata, call.at.file); });
    }

    std::vector<std::string> read(const ListBuffers& call, const Job& job) {
        return load(call.at.file, job).bufferNames(call.at.member);
    }

    RawBlock read(const ReadBlock& call, const Job& job) {
        return load(call.buffer.location.file, job).read(call, job);
    }

private:
    static void addWriters(const DcpMetadata& metadata, FileIndex& index) {
        std::set<DeviceId> ranks;
        for (const DcpMetadata::DataFile& file : metadata.files) ranks.insert(file.rank);
        for (const DeviceId rank : ranks)
            index.devices.push_back({rank, fmt::format("rank {}", rank), std::string(writingRankKind)});
    }

    LoadedDcp& load(const fs::path& folder, const Job& job) {
        if (last_ && last_->describes(folder)) return *last_;
        last_.reset();
        const std::vector<fs::path> files = dcpMetadataFiles(folder);
        if (files.empty()) fail("{}: it is no longer a checkpoint", folder.string());
        last_ = std::make_unique<LoadedDcp>(folder, files, job);
        return *last_;
    }

    std::unique_ptr<LoadedDcp> last_;
};

}  // namespace

Format torchDcpFormat() {
    return {.id = torchDcpId,
            .title = "PyTorch distributed checkpoints",
            .recognises = isDcpFile,
            .findIn = findDcp,
            .makeReader = makeReader<TorchDcpReader>};
}

}  // namespace shardscope
