#include "model/io/formats/safetensors/safetensors_format.h"

#include <set>

#include "model/core/files.h"
#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/io/formats/safetensors/model_files.h"
#include "model/io/formats/safetensors/safetensors_file.h"
#include "model/io/input/unknown_files.h"
#include "model/paths/roles.h"
#include "model/sharding/pool.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

constexpr const char* safetensorsId = "safetensors";

bool isSafetensors(const Probe& file) {
    if (hasExtension(file.path(), safetensorsExtension) || isSafetensorsIndex(file.path())) return true;
    return !hasExtension(file.path(), ".distcp") && startsLikeSafetensors(file.head());
}

std::vector<fs::path> findSafetensors(const FolderProbe& folder) {
    const auto isNamedSo = [](const Probe& file) { return hasExtension(file.path(), safetensorsExtension); };
    if (std::ranges::none_of(folder.files, isNamedSo)) return {};
    return {folder.path};
}

/// Puts the arrays of a model together from its files' headers.
class ModelAssembler {
public:
    void addFile(const fs::path& path) {
        try {
            if (!isPresent(path)) fail("{}: it is absent", path.string());
            requireContent(Probe(path));
            within(path.string(), [&] { addTensors(SafetensorsFile(path), DeviceId(writerOfShard(path))); });
            ++filesRead_;
        } catch (const Error& error) {
            capture_.unread.emplace_back(error.what());
        }
    }

    Capture finish(const ModelFiles& model) && {
        if (filesRead_ == 0 && !capture_.unread.empty()) throw Error(capture_.unread.front());
        std::ranges::copy(model.problems, std::back_inserter(capture_.unread));
        for (const std::string& name : model.indexedArrays) {
            if (pieces_.try_emplace(name).second) pieces_[name].array = lostArray(name);
        }
        limits::require(std::ssize(pieces_), limits::arrays, "arrays");
        ShardingPool pool;
        for (auto& [name, pieces] : pieces_) {
            Array& array = capture_.arrays.emplace_back(std::move(pieces.array));
            if (!array.hasShape) continue;
            byteCount(elementCount(array.shape), array.dtype.bits);
            array.sharding = pool.first(
                makeSharding(std::move(pieces.boxes), isByRank_ ? "pieces, by the rank that wrote each" : ""));
        }
        if (isByRank_ && model.files.size() == 1) {
            capture_.warnings.push_back(
                fmt::format("{}: it holds one rank's pieces, so shapes may be too small; open its folder",
                            model.files.front().string()));
        }
        std::ranges::stable_sort(capture_.arrays, naturalLess, &Array::path);
        capture_.info.name = model.name;
        inferRoles(capture_);
        return std::move(capture_);
    }

private:
    struct Pieces {
        Array array;
        BoxSharding boxes;
    };

    static Array lostArray(const std::string& name) {
        return {.path = name,
                .dtype = {"unknown"},
                .hasShape = false,
                .problem = fmt::format("{}the index lists it, but no file that could be read has it", lostDataPrefix)};
    }

    void addTensors(const SafetensorsFile& file, DeviceId rank) {
        std::string cutOff;
        for (const auto& [name, tensor] : file.tensors) {
            addPiece(name, tensor, rank);
            if (tensor.isCutOff) cutOff = tensor.stored.file;
        }
        if (!cutOff.empty()) capture_.unread.push_back(cutOff + ": it is cut short, so some values are lost");
    }

    void addPiece(const std::string& name, const SafetensorsFile::Tensor& tensor, DeviceId rank) {
        const StoredTensor& stored = tensor.stored;
        Box box = wholeBox(stored.shape);
        for (size_t axis = 0; tensor.offsets && axis < box.size(); ++axis) {
            box[axis] = {(*tensor.offsets)[axis], checkedAdd((*tensor.offsets)[axis], stored.shape[axis])};
        }
        isByRank_ = isByRank_ || tensor.offsets;
        const Pieces first{{.path = name, .dtype = stored.dtype, .shape = stored.shape}, {.rank = box.size()}};
        auto& [array, boxes] = pieces_.try_emplace(name, first).first->second;
        if (array.dtype != stored.dtype || boxes.rank != box.size() ||
            (!tensor.offsets && array.shape != stored.shape)) {
            fail("array '{}' is {}{} here, but {} in another file", name, shortName(stored.dtype),
                 shapeText(stored.shape), array.typeLabel());
        }
        // No file has the whole array's shape.
        for (size_t axis = 0; axis < box.size(); ++axis)
            array.shape[axis] = std::max(array.shape[axis], box[axis].stop);
        boxes.add(rank, box);
        if (tensor.isCutOff) array.problem = fmt::format("{}{} is cut short", lostDataPrefix, stored.file);
        if (stored.dtype.bits % 8 != 0) array.problem = "its elements are packed below a byte";
        if (stored.dtype.bits == 0) array.problem = fmt::format("the type '{}' is unknown", stored.dtype.name);
        ValueStore store{.location = {safetensorsId, stored.file, name}, .perDevice = false};
        if (tensor.offsets) store.sharding = storedBoxes_.first(makeSharding(BoxSharding{box.size(), {rank}, box}));
        storedBoxes_.releaseTwins();
        array.values.push_back(std::move(store));
    }

    Capture capture_;
    std::map<std::string, Pieces> pieces_;
    ShardingPool storedBoxes_;
    int64_t filesRead_ = 0;
    bool isByRank_ = false;
};

class SafetensorsReader : public ReaderOf<SafetensorsReader> {
public:
    FileIndex read(const ListFile& call, const Job& /*job*/) {
        FileIndex index{.standsAlone = true};
        std::set<int64_t> ranks{0};
        bool isByRank = false;
        for (const ModelFiles& model : modelsAt(call.at.file)) {
            index.captures.push_back({{.name = model.name}, {safetensorsId, call.at.file, model.name}});
            for (const fs::path& file : model.files) {
                if (file != call.at.file) index.dataFiles.push_back(file.string());
                ranks.insert(within(file.string(), [&] { return writerOfShard(file); }));
                isByRank = isByRank || *ranks.rbegin() > 0;
            }
        }
        for (const int64_t rank : ranks) {
            index.devices.push_back({DeviceId(rank), isByRank ? fmt::format("rank {}", rank) : "checkpoint",
                                     std::string(isByRank ? writingRankKind : "")});
        }

        return index;
    }

    Capture read(const ReadCapture& call, const Job& job) {
        const std::vector<ModelFiles> models = modelsAt(call.at.file);
        const auto model = std::ranges::find(models, call.at.member, &ModelFiles::name);
        if (model == models.end()) fail("{}: it no longer holds '{}'", call.at.file, call.at.member);
        ModelAssembler assembler;
        for (size_t n = 0; n < model->files.size(); ++n) {
            job.report(static_cast<double>(n) / static_cast<double>(model->files.size()));
            assembler.addFile(model->files[n]);
        }
        return std::move(assembler).finish(*model);
    }

    RawBlock read(const ReadBlock& call, const Job& job) {
        const Location& at = call.buffer.location;
        return within(at.file, [&] {
            const auto& tensors = headerOf(at.file).tensors;
            const auto found = tensors.find(at.member);
            if (found == tensors.end()) fail("it no longer has '{}'", at.member);
            return readStored(found->second.stored, regionInBuffer(call.region, call.buffer), job);
        });
    }

private:
    const SafetensorsFile& headerOf(const std::string& path) {
        constexpr size_t mostHeaders = 256;
        const FileStamp stamp = stampOf(path);
        if (const auto known = headers_.find(path); known != headers_.end() && known->second.first == stamp)
            return known->second.second;
        if (headers_.size() == mostHeaders) headers_.clear();
        return headers_.insert_or_assign(path, std::pair(stamp, SafetensorsFile(path))).first->second.second;
    }

    std::map<std::string, std::pair<FileStamp, SafetensorsFile>> headers_;
};

}  // namespace

Format safetensorsFormat() {
    return {.id = safetensorsId,
            .title = "safetensors",
            .recognises = isSafetensors,
            .findIn = findSafetensors,
            .makeReader = makeReader<SafetensorsReader>};
}

}  // namespace shardscope
