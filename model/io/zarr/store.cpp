#include "model/io/zarr/store.h"

#include "model/core/error.h"
#include "model/io/input/input_file.h"

namespace shardscope::zarr {
namespace fs = std::filesystem;

bool isOcdbtStore(const fs::path& folder) {
    return isPresent(folder / ocdbt::manifestName);
}

ocdbt::ReadBytes ocdbtFilesIn(fs::path folder) {
    return [folder = std::move(folder)](const std::string& name, std::optional<Range> range) {
        InputFile file(pathInside(folder, name));
        return range ? file.read(range->start, range->size()) : file.readAll();
    };
}

Store::Store(fs::path folder, const Job& job)
    : folder_(std::move(folder)), manifest_(stampOf(folder_ / ocdbt::manifestName)) {
    if (isOcdbtStore(folder_)) contents_.emplace(ocdbtFilesIn(folder_), job);
}

bool Store::describes(const fs::path& folder) const {
    return folder == folder_ && stampOf(manifest_.path) == manifest_;
}

ByteSourcePtr Store::open(const std::string& key) const {
    if (!contents_) {
        const fs::path path = pathInside(folder_, key);
        return isPresent(path) ? std::make_shared<InputFile>(path) : nullptr;
    }
    const auto place = contents_->find(key);
    if (!place) return nullptr;
    if (place->file.empty()) return bytesInMemory(std::string(place->value));
    return within(place->file,
                  [&] { return partOf(std::make_shared<InputFile>(pathInside(folder_, place->file)), place->range); });
}

}  // namespace shardscope::zarr
