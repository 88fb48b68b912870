#include "model/io/formats/torch_save/shared_storage.h"

#include <fmt/format.h>

#include <tuple>

namespace shardscope {
namespace {

struct StorageView {
    size_t row = 0;
    Range bytes;
    bool isDense = false;  ///< It has each element within `bytes` once.
};

Array storageArray(const Array& view, std::string_view remark, int64_t bytes) {
    return {.path = fmt::format("{} ({})", view.path, remark),
            .dtype = *knownDtype("uint8"),
            .shape = {bytes},
            .role = Role::Other,
            .sharding = onOneDevice(0, {bytes})};
}

void countOneStorage(std::vector<Array>& arrays, std::vector<StorageView> views, int64_t storageBytes) {
    const size_t firstRow = views.front().row;
    std::ranges::stable_sort(views, std::greater(),
                             [](const StorageView& view) { return std::pair(view.isDense, view.bytes.size()); });
    std::map<int64_t, StorageView> countedByEnd;
    int64_t rest = storageBytes;
    for (const StorageView& view : views) {
        const auto near = countedByEnd.upper_bound(view.bytes.start);
        const int64_t shared = near == countedByEnd.end() ? 0 : overlap(near->second.bytes, view.bytes);
        if (shared == view.bytes.size()) {
            arrays[view.row].aliasOf = static_cast<int64_t>(near->second.row);
        } else if (shared == 0 && view.isDense) {
            countedByEnd[view.bytes.stop] = view;
            rest -= view.bytes.size();
        } else {
            for (const StorageView& each : views) arrays[each.row].aliasOf = std::ssize(arrays);
            arrays.push_back(storageArray(arrays[firstRow], "its storage", storageBytes));
            return;
        }
    }
    if (rest > 0) arrays.push_back(storageArray(arrays[firstRow], "rest of its storage", rest));
}

}  // namespace

void countStoragesOnce(std::vector<Array>& arrays, const std::vector<std::optional<TorchTensor>>& tensors) {
    std::map<std::string_view, size_t> groupOfKey;
    std::vector<std::vector<StorageView>> groups;
    for (size_t row = 0; row < tensors.size(); ++row) {
        const std::optional<TorchTensor>& tensor = tensors[row];
        const int64_t extent = tensor ? tensor->stored.extent() : 0;
        if (!tensor || extent == 0 || tensor->stored.dtype.bits == 0) continue;
        const auto [group, isNew] = groupOfKey.try_emplace(tensor->storageKey, groups.size());
        if (isNew) groups.emplace_back();
        const Range bytes{tensor->byteOffset,
                          checkedAdd(tensor->byteOffset, byteCount(extent, tensor->stored.dtype.bits))};
        groups[group->second].push_back({row, bytes, extent == elementCount(tensor->stored.shape)});
    }
    for (std::vector<StorageView>& views : groups) {
        const int64_t storageBytes = tensors[views.front().row].value().storageBytes;
        countOneStorage(arrays, std::move(views), storageBytes);
    }
}

void aliasTiedTensors(std::vector<Array>& arrays, const std::vector<std::optional<TorchTensor>>& tensors) {
    std::map<std::tuple<std::string_view, int64_t, Shape>, int64_t> firstRows;
    for (int64_t row = 0; row < std::ssize(tensors); ++row) {
        const std::optional<TorchTensor>& tensor = tensors[row];
        if (!tensor || tensor->stored.extent() == 0) continue;
        const auto [first, isNew] =
            firstRows.try_emplace({tensor->storageKey, tensor->byteOffset, arrays[row].shape}, row);
        if (!isNew) arrays[row].aliasOf = first->second;
    }
}

}  // namespace shardscope
