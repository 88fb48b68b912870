#include "model/io/formats/orbax/orbax_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/core/files.h"
#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/io/formats/orbax/aggregate.h"
#include "model/io/formats/orbax/orbax_folders.h"
#include "model/io/formats/orbax/orbax_shardings.h"

#include "model/io/input/input_file.h"
#include "model/io/input/json_input.h"
#include "model/io/zarr/value_source.h"
#include "model/paths/roles.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

constexpr const char* orbaxFormatId = "orbax";

struct SavedLeaf {
    std::string path;
    std::string name;  ///< Under which it is stored.
    std::string type;
    std::vector<std::string> aggregateKeys;  ///< Not empty if it is kept in the OrbaxAggregate.

    /// Other types come from handlers of the user's own, which may or may not store an array.
    bool mustBeStored() const { return type == "jax.Array" || type == "np.ndarray" || type == "scalar"; }
};

std::optional<SavedLeaf> leafOfEntry(const nlohmann::json& entry) {
    const nlohmann::json& value = jsonMember(entry, "value_metadata");
    const std::string& type = jsonText(value, "value_type");
    if (type == "string") return std::nullopt;
    std::vector<std::string> keys;
    for (const nlohmann::json& level : jsonList(entry, "key_metadata")) {
        const nlohmann::json& key = jsonMember(level, "key");
        keys.push_back(key.is_number_integer() ? std::to_string(key.get<int64_t>()) : jsonText(level, "key"));
    }
    SavedLeaf leaf{fmt::format("{}", fmt::join(keys, "/")), fmt::format("{}", fmt::join(keys, ".")), type};
    if (jsonMember(value, "skip_deserialize") != true) return leaf;
    // Empty containers and None are skipped too.
    if (!leaf.mustBeStored()) return std::nullopt;
    leaf.aggregateKeys = std::move(keys);
    return leaf;
}

struct SavedTree {
    std::vector<SavedLeaf> leaves;
    bool inOcdbt = false;
    std::string_view metadataName;

    std::string keyOf(const SavedLeaf& leaf) const { return fmt::format("{}/{}", leaf.name, metadataName); }
};

SavedTree readSavedTree(const fs::path& item) {
    const nlohmann::json metadata = readJsonFile(item / "_METADATA");
    const nlohmann::json& entries = jsonMember(metadata, "tree_metadata");
    if (!entries.is_object()) fail("'tree_metadata' is missing, or is not an object");
    SavedTree tree{.inOcdbt = jsonMember(metadata, "use_ocdbt") == true || zarr::isOcdbtStore(item),
                   .metadataName = jsonMember(metadata, "use_zarr3") == true ? "zarr.json" : ".zarray"};
    for (const auto& entry : entries.items()) {
        if (auto leaf = within(entry.key(), [&] { return leafOfEntry(entry.value()); })) {
            limits::require(std::ssize(leaf->path), limits::nameBytes, "bytes in a path");
            tree.leaves.push_back(std::move(*leaf));
        }
    }
    limits::require(std::ssize(tree.leaves), limits::arrays, "arrays");
    std::ranges::stable_sort(tree.leaves, naturalLess, &SavedLeaf::path);
    return tree;
}

/// The text of each leaf's zarr metadata by its key, for the leaves that have any.
std::map<std::string, std::string> readZarrMetadata(const fs::path& item, const SavedTree& tree, const Job& job) {
    std::vector<std::string> keys;
    keys.reserve(tree.leaves.size());
    for (const SavedLeaf& leaf : tree.leaves) keys.push_back(tree.keyOf(leaf));

    if (tree.inOcdbt && !keys.empty()) return ocdbt::lookUp(zarr::ocdbtFilesIn(item), std::move(keys), job);
    std::map<std::string, std::string> texts;
    for (const std::string& key : keys) {
        job.checkCancelled();
        if (isPresent(pathInside(item, key))) texts[key] = within(key, [&] { return InputFile(item / key).readAll(); });
    }
    return texts;
}

CaptureInfo describeCheckpoint(const fs::path& checkpoint) {
    CaptureInfo info{.name = checkpoint.filename().string(), .step = orbaxStep(checkpoint)};
    try {
        const nlohmann::json metadata = readJsonFile(checkpoint / "_CHECKPOINT_METADATA");
        const nlohmann::json& nanoseconds = jsonMember(metadata, "init_timestamp_nsecs");
        if (nanoseconds.is_number()) info.time = nanoseconds.get<double>() / 1e9;
    } catch (const Error&) {
        // An item, or a checkpoint of an earlier release: its time stays unknown.
    }
    return info;
}

class LoadedCheckpoint {
public:
    LoadedCheckpoint(fs::path folder, const Job& job) : folder_(std::move(folder)) {
        capture_.info = describeCheckpoint(folder_);
        const std::vector<fs::path> items = orbaxItems(folder_);
        if (items.empty()) fail("{}: it is no longer a checkpoint", folder_.string());
        for (const fs::path& item : items) {
            stamps_.push_back(stampOf(item / "_METADATA"));
            const std::string prefix = items.size() > 1 ? item.filename().string() + "/" : "";
            within(item.string(), [&] { addItem(item, prefix, job); });
        }
        makePathsUnique(capture_.arrays);
        inferRoles(capture_);
    }

    bool describes(const fs::path& folder) const {
        return folder == folder_ &&
               std::ranges::all_of(stamps_, [](const FileStamp& old) { return stampOf(old.path) == old; });
    }
    const Capture& capture() const { return capture_; }

    void addDevicesTo(FileIndex& contents) const {
        for (const auto& [id, name] : deviceNames_) contents.devices.push_back({.id = id, .name = name});
        for (const MeshPtr& mesh : meshes_.meshes()) {
            contents.namedDevices.insert(contents.namedDevices.end(), mesh->devices.begin(), mesh->devices.end());
        }
    }

private:
    void addAggregated(const std::optional<StoredTensor>& tensor, const std::string& path, Location location) {
        if (!tensor)
            return capture_.warnings.push_back(
                fmt::format("'{}' is left out: the file 'checkpoint' does not give it", path));
        capture_.arrays.push_back({.path = path,
                                   .dtype = tensor->dtype,
                                   .shape = tensor->shape,
                                   .values = {{.location = std::move(location), .perDevice = false}}});
    }

    void addItem(const fs::path& item, const std::string& prefix, const Job& job) {
        const SavedTree tree = within("_METADATA", [&] { return readSavedTree(item); });
        const auto metadata = readZarrMetadata(item, tree, job);
        OrbaxShardings shardings(item, meshes_);
        std::optional<OrbaxAggregate> aggregate;
        for (const SavedLeaf& leaf : tree.leaves) {
            job.checkCancelled();
            if (!leaf.aggregateKeys.empty()) {
                const fs::path file = item / OrbaxAggregate::fileName;
                if (!aggregate) aggregate.emplace(file);
                addAggregated(aggregate->find(leaf.aggregateKeys), prefix + leaf.path,
                              {orbaxFormatId, file.string(), nlohmann::json(leaf.aggregateKeys).dump()});
                continue;
            }
            const auto text = metadata.find(tree.keyOf(leaf));
            if (text == metadata.end()) {
                if (leaf.mustBeStored()) fail("{} is missing, so '{}' has no shape", tree.keyOf(leaf), leaf.path);
                capture_.warnings.push_back(
                    fmt::format("'{}' is left out: it is a {}, not an array", leaf.path, leaf.type));
                continue;
            }
            Array& array = capture_.arrays.emplace_back(Array{.path = prefix + leaf.path});
            within(text->first, [&] {
                zarr::ArrayMetadata(text->second).describe(array, {orbaxFormatId, item.string(), text->first});
            });
            shardings.place(leaf.name, array, capture_.warnings);
        }
        deviceNames_.insert(shardings.deviceNames().begin(), shardings.deviceNames().end());
    }

    fs::path folder_;
    std::vector<FileStamp> stamps_;
    Capture capture_;
    MeshNamer meshes_;
    std::map<DeviceId, std::string> deviceNames_;
};

/// `run/12/` and `.` have names too.
fs::path withOwnName(const fs::path& folder) {
    fs::path named = folder.has_filename() ? folder : folder.parent_path();
    if (named.filename() != "." && named.filename() != "..") return named;
    std::error_code unresolved;
    return fs::weakly_canonical(named, unresolved);
}

bool storesEveryChunk(const fs::path& item) {
    return jsonMember(readJsonFile(item / "_METADATA"), "store_array_data_equal_to_fill_value") == true;
}

/// Values lie in an item's folder, or else in its OrbaxAggregate, where the member is a JSON list of keys.
class OrbaxReader : public ReaderOf<OrbaxReader> {
public:
    FileIndex read(const ListFile& call, const Job& job) {
        const std::string& path = call.at.file;
        FileIndex contents{.producer = "Orbax", .standsAlone = true};
        const std::vector<fs::path> checkpoints = orbaxCheckpoints(withOwnName(path));
        const bool isFromBucket = std::ranges::any_of(checkpoints, hasCommitMark);
        for (const fs::path& checkpoint : checkpoints) {
            job.checkCancelled();
            if (isUnfinishedCheckpoint(checkpoint) || (isFromBucket && !hasCommitMark(checkpoint))) {
                contents.warnings.push_back(
                    fmt::format("{}: this checkpoint is unfinished, and is not read", checkpoint.string()));
            } else {
                contents.captures.push_back({describeCheckpoint(checkpoint), {orbaxFormatId, checkpoint.string(), {}}});
            }
        }
        if (contents.captures.empty()) fail("{}: it holds no finished Orbax checkpoint", path);
        try {
            load(contents.captures.back().location.file, job).addDevicesTo(contents);
        } catch (const Error&) {
            // Other steps stay within reach, and this one gives its error when it is asked for.
            if (contents.captures.size() == 1) throw;
        }
        return contents;
    }

    Capture read(const ReadCapture& call, const Job& job) { return load(call.at.file, job).capture(); }

    RawBlock read(const ReadBlock& call, const Job& job) {
        const Location& at = call.buffer.location;
        if (isFolder(at.file)) return values_.read(call, job);
        return within(at.file, [&] {
            if (const FileStamp now = stampOf(at.file); !aggregate_ || aggregate_->first != now)
                aggregate_.emplace(now, OrbaxAggregate(at.file));
            const auto tensor = aggregate_->second.find(jsonTexts(parseJson(at.member), "keys"));
            if (!tensor) fail("it has changed since it was opened");
            return readStored(*tensor, call.region, job);
        });
    }

    std::vector<ValueTally> read(const TallyValues& call, const Job& job) {
        return isFolder(call.buffers.front().location.file) ? values_.tally(call, job)
                                                            : tallyByBlocks(call, *this, job);
    }

private:
    const LoadedCheckpoint& load(const fs::path& folder, const Job& job) {
        if (!last_ || !last_->describes(folder)) last_ = std::make_unique<LoadedCheckpoint>(folder, job);
        return *last_;
    }

    std::unique_ptr<LoadedCheckpoint> last_;
    zarr::ValueSource values_{storesEveryChunk};
    std::optional<std::pair<FileStamp, OrbaxAggregate>> aggregate_;
};

std::vector<fs::path> findOrbax(const FolderProbe& folder) {
    if (orbaxCheckpoints(folder.path).empty()) return {};
    return {folder.path};
}

}  // namespace

Format orbaxFormat() {
    return {
        .id = orbaxFormatId, .title = "Orbax checkpoints", .findIn = findOrbax, .makeReader = makeReader<OrbaxReader>};
}

}  // namespace shardscope
