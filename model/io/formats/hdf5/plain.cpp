#include "model/io/formats/hdf5/plain.h"

#include <filesystem>
#include <unordered_set>

#include "model/core/blocks.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "model/io/formats/hdf5/keras.h"
#include "model/io/formats/hdf5/keras_slots.h"
#include "model/io/formats/hdf5/walk.h"
#include "model/io/hdf5/elements.h"
#include "model/io/hdf5/filters.h"
#include "model/io/hdf5/virtual.h"

namespace shardscope::h5 {
namespace {

/// The chunks as boxes of device 0. Where they are more than `most`, each box is a block of them.
ShardingPtr chunksAsBoxes(const Shape& shape, const Shape& chunk, int64_t most) {
    Shape block = chunk;
    Shape counts(shape.size());
    while (true) {
        for (size_t axis = 0; axis < shape.size(); ++axis) counts[axis] = ceilDivide(shape[axis], block[axis]);
        if (elementCount(counts) <= most) break;
        const auto axis = static_cast<size_t>(std::ranges::max_element(counts) - counts.begin());
        block[axis] += std::min(block[axis], shape[axis] - block[axis]);
    }
    Lattice lattice(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        for (int64_t start = 0; start < shape[axis]; start = lattice[axis].back().stop) {
            lattice[axis].push_back({start, start + std::min(block[axis], shape[axis] - start)});
        }
    }
    BoxSharding form{.rank = shape.size()};
    forEachBoxOf(lattice, [&](const Box& box) { form.add(0, box); });
    const std::string grouping = block == chunk ? "" : ", shown in blocks of " + shapeText(block);
    return makeSharding(std::move(form), "chunks of " + shapeText(chunk) + grouping);
}

class PlainReader {
public:
    PlainReader(const std::string& path, const Job& job) : path_(path), job_(job), sources_(path) {}

    PlainFile read(const Group& root) && {
        const std::string name = asUtf8(std::filesystem::path(path_).filename().string());
        devices_.push_back({.id = 0, .name = name});
        walkDatasets(
            root, job_, [this](const std::string& place, const auto& open) { addArray(place, open); },
            [this](const std::string& place, const std::string& cause) { warn(place, cause); });
        const CaptureInfo info{.name = name};
        dataFiles_.insert(sources_.files().begin(), sources_.files().end());
        dataFiles_.erase(path_);
        return {{.devices = std::move(devices_),
                 .captures = {{info, {formatId, path_, wholeFile}}},
                 .dataFiles = {dataFiles_.begin(), dataFiles_.end()},
                 .standsAlone = true},
                {.info = info, .arrays = std::move(arrays_), .warnings = warnings()}};
    }

private:
    struct Complaint {
        std::string place;
        std::string cause;
        int64_t others = 0;
    };

    void warn(const std::string& place, const std::string& cause) {
        const auto [entry, isNew] = complaintOfCause_.try_emplace(cause, complaints_.size());
        if (isNew) complaints_.push_back({place, cause});
        if (place != complaints_[entry->second].place) ++complaints_[entry->second].others;
    }

    std::vector<std::string> warnings() const {
        constexpr int64_t mostListed = 100;
        std::vector<std::string> all;
        for (const auto& [place, cause, others] : complaints_) {
            if (std::ssize(all) == mostListed) {
                all.push_back(
                    fmt::format("{}: and {}", path_, countText(std::ssize(complaints_) - mostListed, "more problem")));
                break;
            }
            const std::string more = others > 0 ? fmt::format(" (and {})", countText(others, "other")) : "";
            all.push_back(asUtf8(fmt::format("{}: {}{}: {}", path_, place, more, cause)));
        }
        return all;
    }

    void addArray(const std::string& place, const std::function<Data()>& open) {
        limits::require(std::ssize(arrays_) + 1, limits::arrays, "arrays");
        Array array{.path = asUtf8(std::string_view(place).substr(1)), .dtype = {"unknown"}, .hasShape = false};
        // Two names may differ only in their encoding.
        while (!paths_.insert(array.path).second) array.path += "~";
        try {
            describe(open(), array);
        } catch (const Error& error) {
            const std::string_view message = error.what();
            array.problem = asUtf8(message.starts_with(place + ": ") ? message.substr(place.size() + 2) : message);
            warn(place, array.problem);
        }
        arrays_.push_back(std::move(array));
    }

    /// What is filled in before an Error stays listed.
    void describe(const Data& data, Array& array) {
        const ElementType elements = elementType(data);
        array.dtype = elements.listed;
        if (!data.hasShape()) return;
        byteCount(data.count(), array.dtype.bits);
        array.shape = data.shape();
        array.hasShape = true;
        ValueStore store{.location = {formatId, path_, data.place()}, .perDevice = false};
        if (isVirtual(data)) {
            placeOnSources(data, array, store);
        } else {
            array.sharding = chunksOf(data);
            store.sharding = chunksOf(array.shape, {});
        }
        for (std::string& raw : rawFiles(data, path_)) dataFiles_.insert(std::move(raw));
        for (const std::string& problem : {missingFilter(data.creation()), missingRawFile(data, path_)}) {
            if (!problem.empty()) throw Error(problem);
        }
        if (elements.memory.valid()) {
            array.values.push_back(std::move(store));
        } else {
            array.problem = fmt::format("its {} elements are not numbers", array.dtype.name);
        }
    }

    ShardingPtr chunksOf(const Data& data) {
        return chunksOf(data.shape(), data.count() > 0 ? data.chunkShape() : Shape());
    }

    ShardingPtr chunksOf(const Shape& shape, const Shape& chunk) {
        // A file of very many chunked datasets has the later ones shown whole.
        constexpr int64_t boxesInAll = 64 * limits::drawnChunks;
        ShardingPtr& sharding = chunkings_[{shape, chunk}];
        if (sharding) return sharding;
        sharding = chunk.empty() ? onOneDevice(0, shape)
                                 : chunksAsBoxes(shape, chunk, chunkBoxes_ < boxesInAll ? limits::drawnChunks : 1);
        chunkBoxes_ += std::ssize(sharding->devices());
        return sharding;
    }

    DeviceId deviceOf(const std::string& sourceFile) {
        const auto [entry, isNew] = deviceOfFile_.try_emplace(sourceFile, std::ssize(devices_));
        if (isNew) devices_.push_back({.id = entry->second, .name = asUtf8(sourceFile)});
        return entry->second;
    }

    void placeOnSources(const Data& data, Array& array, ValueStore& store) {
        BoxSharding mapped{.rank = array.shape.size()};
        BoxSharding present = mapped;
        for (const Mapping& mapping : sources_.mappings(data)) {
            job_.report(0);
            const DeviceId device = deviceOf(mapping.file);
            const std::string problem = sources_.problem(mapping);
            if (!problem.empty()) warn(data.place(), problem);
            for (const Box& box : mapping.boxes) {
                mapped.add(device, box);
                if (problem.empty()) present.add(device, box);
            }
        }
        array.sharding = makeSharding(std::move(mapped), "virtual dataset");
        store.sharding = makeSharding(std::move(present));
    }

    const std::string& path_;
    const Job& job_;
    SourceFinder sources_;
    std::set<std::string> dataFiles_;
    std::vector<Device> devices_;
    std::map<std::string, DeviceId> deviceOfFile_{{".", 0}};
    std::vector<Array> arrays_;
    std::unordered_set<std::string> paths_;
    std::map<std::pair<Shape, Shape>, ShardingPtr> chunkings_;
    int64_t chunkBoxes_ = 0;
    std::vector<Complaint> complaints_;
    std::map<std::string, size_t> complaintOfCause_;
};

}  // namespace

PlainFile readPlainFile(const Group& root, const std::string& path, const Job& job) {
    PlainFile plain = PlainReader(path, job).read(root);
    linkNumberedKerasState(plain.capture, root);
    markKerasOptimizer(plain.capture);
    return plain;
}

}  // namespace shardscope::h5
