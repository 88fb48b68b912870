#include "model/io/formats/torch_dcp/dcp_metadata.h"

#include "model/core/files.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/io/formats/torch_save/torch_file.h"
#include "model/io/input/input_file.h"
#include "model/io/input/unknown_files.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

using pickle::Value;

/// The rank in `__3_0.distcp` or `__3.metadata`.
std::optional<int64_t> rankInName(std::string_view name) {
    name.remove_prefix(name.rfind('/') + 1);
    if (!name.starts_with("__")) return std::nullopt;
    const auto rank = parseInteger(name.substr(2, name.find_first_of("_.", 2) - 2));
    return rank >= 0 ? rank : std::nullopt;
}

/// The items of a `torch.Size`, a tuple or a list. There are too many to copy each into a Shape.
std::span<const Value> numbersIn(Value sizes) {
    return sizes.kind() == pickle::Kind::Object ? sizes.arguments().item(0).items() : sizes.items();
}

std::string pathOfKeys(Value keys) {
    std::string path;
    for (const Value key : keys.items()) {
        if (!path.empty()) path += '/';
        path += key.integer() ? std::to_string(*key.integer()) : std::string(key.text());
        limits::require(std::ssize(path), limits::nameBytes, "bytes in a path");
    }
    return asUtf8(path);
}

/// Adds one metadata file to what the others have said.
class MetadataReader {
public:
    MetadataReader(DcpMetadata& all, const Job& job) : all_(all), job_(job) {
        for (size_t n = 0; n < all.files.size(); ++n) fileOfName_.emplace(all.files[n].name, n);
    }

    void add(Value metadata) {
        if (!metadata.className().ends_with("checkpoint.metadata.Metadata")) {
            fail("it is not the metadata of a PyTorch distributed checkpoint");
        }
        const Value entries = attributeOf(metadata, "state_dict_metadata");
        for (size_t n = 0; n < entries.keys().size(); ++n) {
            job_.report(0.8);
            const std::string_view name = entries.keys()[n].text();
            if (entries.values()[n].className().ends_with("BytesStorageMetadata")) continue;
            within(fmt::format("array '{}'", asUtf8(name)), [&] { addTensor(name, entries.values()[n]); });
        }
        const Value paths = attributeOf(metadata, "planner_data");
        for (size_t n = 0; n < paths.keys().size(); ++n) {
            const auto found = listed_.find(paths.keys()[n].text());
            if (found == listed_.end() || paths.values()[n].items().empty()) continue;
            all_.tensors[found->second.tensor].path = pathOfKeys(paths.values()[n]);
        }
        const Value places = attributeOf(metadata, "storage_data");
        for (size_t n = 0; n < places.keys().size(); ++n) {
            if (n % 4096 == 0) job_.report(0.9);
            addPlace(places.keys()[n].state(), places.values()[n].state());
        }
    }

private:
    /// A tensor's chunks that this file lists.
    struct Listed {
        size_t tensor = 0;
        size_t firstChunk = 0;
        std::map<Shape, size_t> chunkOfOffsets;  ///< Filled in only if a hint proves wrong.
    };

    void addTensor(std::string_view name, Value entry) {
        const Value properties = attributeOf(entry, "properties");
        const Value dtype = attributeOf(properties, "dtype");
        DcpMetadata::Tensor described{std::string(name), asUtf8(name),
                                      torchDtype(dtype.isNone() ? properties.state().item(0) : dtype),
                                      torchSizes(attributeOf(entry, "size"))};
        byteCount(elementCount(described.shape), described.dtype.bits);
        const auto [known, isNew] = all_.tensorOfName.try_emplace(described.name, all_.tensors.size());
        if (isNew) all_.tensors.push_back(described);
        limits::require(std::ssize(all_.tensors), limits::arrays, "arrays");
        DcpMetadata::Tensor& tensor = all_.tensors[known->second];
        if (tensor.dtype != described.dtype || tensor.shape != described.shape)
            fail("ranks disagree on its shape or type");
        listed_[name] = {known->second, tensor.chunks.size()};
        const auto chunks = attributeOf(entry, "chunks").items();
        limits::require(chunkCount_ += std::ssize(chunks), limits::boxes, "chunks");
        for (const Value chunk : chunks)
            addChunk(tensor, numbersIn(chunk.state()["offsets"]), numbersIn(chunk.state()["sizes"]));
    }

    static void addChunk(DcpMetadata::Tensor& tensor, std::span<const Value> offsets, std::span<const Value> sizes) {
        if (offsets.size() != tensor.shape.size() || sizes.size() != offsets.size())
            fail("a chunk does not have its rank");
        for (size_t axis = 0; axis < offsets.size(); ++axis) {
            const int64_t start = offsets[axis].integer().value_or(-1);
            const int64_t size = sizes[axis].integer().value_or(-1);
            if (start < 0 || size < 0 || (size > 0 && size > tensor.shape[axis] - start))
                fail("a chunk lies outside it");
            tensor.ranges.push_back({start, start + size});
        }
        tensor.chunks.emplace_back();
    }

    int32_t fileNamed(std::string_view name) {
        const auto [entry, isNew] = fileOfName_.try_emplace(std::string(name), all_.files.size());
        if (isNew) all_.files.push_back({entry->first, DeviceId(rankInName(name).value_or(0))});
        return static_cast<int32_t>(entry->second);
    }

    /// `index` is only a hint: a chunk is identified by its offsets.
    std::optional<size_t> findChunk(Listed& listed, Value key) const {
        const DcpMetadata::Tensor& tensor = all_.tensors[listed.tensor];
        const auto offsets = numbersIn(key["offset"]);
        const size_t hinted = listed.firstChunk + static_cast<size_t>(key["index"].integer().value_or(0));
        const auto startsAt = [](Range range, Value offset) { return offset.integer() == range.start; };
        if (hinted < tensor.chunks.size() && std::ranges::equal(tensor.box(hinted), offsets, startsAt)) return hinted;
        if (listed.chunkOfOffsets.empty()) {
            for (size_t chunk = listed.firstChunk; chunk < tensor.chunks.size(); ++chunk) {
                Shape starts;
                for (const Range range : tensor.box(chunk)) starts.push_back(range.start);
                const auto [entry, isNew] = listed.chunkOfOffsets.emplace(starts, chunk);
                if (!isNew && !isEmpty(tensor.box(chunk))) entry->second = chunk;
            }
        }
        const auto found = listed.chunkOfOffsets.find(torchSizes(key["offset"]));
        return found == listed.chunkOfOffsets.end() ? std::nullopt : std::optional(found->second);
    }

    void addPlace(Value key, Value place) {
        constexpr int64_t largeObjectBytes = 65'536;
        const int64_t start = place["offset"].integer().value_or(-1);
        const int64_t length = place["length"].integer().value_or(-1);
        if (start < 0 || length < 0) fail("the place of '{}' in its data file is unsound", asUtf8(key["fqn"].text()));
        const auto transforms = place["transform_descriptors"].items();
        const bool isZstd = transforms.size() == 1 && transforms.front().text().starts_with("stream.zstd/1");
        const DcpMetadata::Chunk stored{
            fileNamed(place["relative_path"].text()), isZstd, {start, checkedAdd(start, length)}};
        int64_t& needed = all_.files[stored.file].neededBytes;
        needed = std::max(needed, stored.bytes.stop);
        const auto listed = listed_.find(key["fqn"].text());
        if (listed == listed_.end()) {
            if (length >= largeObjectBytes) all_.largeObjects.push_back(asUtf8(key["fqn"].text()));
            return;
        }
        DcpMetadata::Tensor& tensor = all_.tensors[listed->second.tensor];
        if (const auto chunk = findChunk(listed->second, key)) tensor.chunks[*chunk] = stored;
        for (size_t n = 0; n < transforms.size() && !isZstd; ++n)
            tensor.transform = (n > 0 ? tensor.transform + " and " : "") + asUtf8(transforms[n].text());
    }

    DcpMetadata& all_;
    const Job& job_;
    std::unordered_map<std::string, size_t> fileOfName_;
    std::unordered_map<std::string_view, Listed> listed_;
    int64_t chunkCount_ = 0;
};

}  // namespace

DcpMetadata::DcpMetadata(const std::vector<fs::path>& metadataFiles, const Job& job)
    : isByRank(metadataFiles.size() > 1) {
    for (const fs::path& file : metadataFiles) {
        requireContent(Probe(file));
        within(file.string(), [&] {
            const pickle::Document document = readPickleAt(file, 0, job);
            MetadataReader(*this, job).add(document.root);
        });
    }
}

std::vector<fs::path> dcpMetadataFiles(const fs::path& folder) {
    if (isPresent(folder / ".metadata") && !isFolder(folder / ".metadata")) return {folder / ".metadata"};
    std::vector<fs::path> files = folderMembers(folder);
    std::erase_if(files, [](const fs::path& file) {
        return file.extension() != ".metadata" || !rankInName(file.filename().string());
    });
    return files;
}

}  // namespace shardscope
