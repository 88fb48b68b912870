#include "model/io/formats/torch_dcp/dcp_capture.h"

#include <fmt/format.h>

#include "model/core/files.h"
#include "model/core/wording.h"
#include "model/data/checkpoint_facts.h"
#include "model/io/input/input_file.h"
#include "model/io/input/naming.h"
#include "model/paths/roles.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

class CaptureBuilder {
public:
    CaptureBuilder(const DcpMetadata& metadata, const fs::path& folder) : metadata_(metadata), folder_(folder) {}

    Capture build() && {
        measureFiles();
        for (const DcpMetadata::Tensor& tensor : metadata_.tensors) addArray(tensor);
        listSome(unplaced_, "chunks that the metadata does not locate");
        if (const auto& objects = metadata_.largeObjects; !objects.empty()) {
            capture_.warnings.push_back(
                fmt::format("{}: {} saved as pickled objects are left out, such as '{}'", folder_.string(),
                            countText(std::ssize(objects), "large entry", "large entries"), objects.front()));
        }
        makePathsUnique(capture_.arrays);
        inferRoles(capture_);
        return std::move(capture_);
    }

private:
    void listSome(const std::vector<std::string>& problems, std::string_view what) {
        constexpr int64_t mostListed = 8;
        for (int64_t n = 0; n < std::min(std::ssize(problems), mostListed); ++n) {
            capture_.unread.push_back(fmt::format("{}: {}", folder_.string(), problems[n]));
        }
        if (std::ssize(problems) <= mostListed) return;
        capture_.unread.push_back(
            fmt::format("{}: and {} more {}", folder_.string(), std::ssize(problems) - mostListed, what));
    }

    void measureFiles() {
        std::vector<std::string> problems;
        for (const DcpMetadata::DataFile& file : metadata_.files) {
            const fs::path path = pathInside(folder_, file.name);
            const int64_t size = isPresent(path) ? stampOf(path).size : -1;
            sizes_.push_back(size);
            if (size < file.neededBytes) problems.push_back(lossText(file, size));
        }
        listSome(problems, "data files that are absent or short");
    }

    static std::string lossText(const DcpMetadata::DataFile& file, int64_t size) {
        if (size < 0) return fmt::format("the data file {} is absent", file.name);
        return fmt::format("the data file {} is cut short, with {} of {} bytes", file.name, size, file.neededBytes);
    }

    void addArray(const DcpMetadata::Tensor& tensor) {
        Array& array =
            capture_.arrays.emplace_back(Array{.path = tensor.path, .dtype = tensor.dtype, .shape = tensor.shape});
        if (!knownDtype(tensor.dtype.name)) array.problem = fmt::format("the type '{}' is unknown", tensor.dtype.name);
        if (!tensor.transform.empty()) array.problem = fmt::format("its bytes are encoded with {}", tensor.transform);
        BoxSharding form{.rank = tensor.shape.size()};
        for (size_t n = 0; n < tensor.chunks.size(); ++n) {
            const DcpMetadata::Chunk& chunk = tensor.chunks[n];
            const BoxView box = tensor.box(n);
            // A rank that held nothing of an array writes an empty chunk, which may begin past its end.
            if (isEmpty(box) && elementCount(tensor.shape) > 0) continue;
            if (chunk.file < 0) {
                unplaced_.push_back(fmt::format("the chunk {} of '{}' is missing", boxText(box), tensor.path));
                continue;
            }
            const DcpMetadata::DataFile& file = metadata_.files[chunk.file];
            form.add(file.rank, isEmpty(box) ? BoxView(wholeBox(tensor.shape)) : box);
            if (sizes_[chunk.file] < chunk.bytes.stop && !hasLostData(array)) {
                array.problem = fmt::format("{}{}", lostDataPrefix, lossText(file, sizes_[chunk.file]));
            }
        }
        array.sharding = pool_.first(makeSharding(std::move(form), "chunks, by the rank that wrote each"));
        pool_.releaseTwins();
        array.values = {{.location = {torchDcpId, folder_.string(), tensor.name}, .perDevice = metadata_.isByRank}};
        if (metadata_.isByRank) array.values.front().sharding = array.sharding;
    }

    const DcpMetadata& metadata_;
    const fs::path& folder_;
    std::vector<int64_t> sizes_;  ///< For each data file; -1 if it is absent.
    std::vector<std::string> unplaced_;
    ShardingPool pool_;
    Capture capture_;
};

}  // namespace

Capture captureOfCheckpoint(const DcpMetadata& metadata, const fs::path& folder) {
    return CaptureBuilder(metadata, folder).build();
}

}  // namespace shardscope
