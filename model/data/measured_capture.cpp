#include "model/data/measured_capture.h"

#include <tuple>

#include "model/core/error.h"
#include "model/core/sorted.h"
#include "model/sharding/pool.h"

namespace shardscope {

MeasuredCapture::MeasuredCapture(Capture capture, DeviceTablePtr devices)
    : capture_(std::move(capture)), devices_(devices ? std::move(devices) : std::make_shared<const DeviceTable>()) {
    std::ranges::stable_sort(capture_.stats, {}, [](const ShardStats& row) { return std::tie(row.array, row.device); });
    measureArrays();
    collectMeshes();
}

void MeasuredCapture::measureArrays() {
    FootprintMeter meter;
    footprints_.reserve(arrays().size());
    for (const Array& array : arrays()) {
        footprints_.push_back(within(array.path, [&]() -> Footprint {
            if (array.hasSize() && array.sharding) {
                return meter.add(*array.sharding, array.shape, array.dtype.bits, array.takesDeviceMemory());
            }
            unplacedArrays_ += array.hasShape && array.takesDeviceMemory() ? 1 : 0;
            return {.bytes = array.hasSize() ? byteCount(elementCount(array.shape), array.dtype.bits) : -1};
        }));
    }
    // Where nothing has a place, neither has an alias, and the sums are unknown.
    const auto isPlaced = [](const Array& array) { return array.sharding && array.hasSize(); };
    if (unplacedArrays_ > 0 && std::ranges::none_of(arrays(), isPlaced)) unplacedArrays_ = std::ssize(arrays());
    std::vector<DeviceId> unlisted;
    const auto sum = [&] {
        deviceBytes_.assign(devices_->size(), 0);
        meter.forEachTotal([&](DeviceId device, int64_t bytes) {
            if (const auto index = devices_->indexOf(device)) {
                deviceBytes_[*index] += bytes;
            } else {
                unlisted.push_back(device);
            }
        });
    };
    sum();
    if (unlisted.empty()) return;
    devices_ = std::make_shared<const DeviceTable>(devices_->rows(), unlisted);
    sum();
}

void MeasuredCapture::collectMeshes() {
    MeshPool pool;
    std::unordered_map<const Mesh*, size_t> indexOf;
    std::vector<std::pair<MeshPtr, int64_t>> uses;
    for (const Array& array : arrays()) {
        if (!array.sharding || !array.sharding->onMesh()) continue;
        const MeshPtr& mesh = pool.first(array.sharding->onMesh()->mesh);
        const auto [entry, isNew] = indexOf.try_emplace(mesh.get(), uses.size());
        if (isNew) uses.emplace_back(mesh, 0);
        ++uses[entry->second].second;
    }
    std::ranges::stable_sort(uses, std::greater(), [](const auto& use) { return use.second; });
    for (const auto& use : uses) meshes_.push_back(use.first);
}

size_t MeasuredCapture::meshIndex(const Mesh& mesh) const {
    return std::ranges::find_if(meshes_, [&](const MeshPtr& known) { return known->sameAs(mesh); }) - meshes_.begin();
}

std::optional<ArrayRow> MeasuredCapture::find(std::string_view path) const {
    const auto found = std::ranges::find(arrays(), path, &Array::path);
    return found == arrays().end() ? std::nullopt : std::optional<ArrayRow>(found - arrays().begin());
}

ArrayRow MeasuredCapture::require(std::string_view path) const {
    if (const auto row = find(path)) return *row;
    if (capture_.info.name.empty()) fail("there is no array '{}'", path);
    fail("there is no array '{}' in the capture '{}'", path, capture_.info.name);
}

std::span<const ShardStats> MeasuredCapture::stats(ArrayRow array) const {
    return equalSpan<ShardStats>(capture_.stats, static_cast<int64_t>(array), &ShardStats::array);
}

std::vector<int64_t> MeasuredCapture::deviceBytes(std::span<const ArrayRow> rows) const {
    FootprintMeter meter;
    for (const ArrayRow row : rows) {
        const Array& array = arrays()[row];
        if (array.countsOnDevices()) meter.add(*array.sharding, array.shape, array.dtype.bits);
    }
    std::vector<int64_t> bytes(devices_->size());
    meter.forEachTotal([&](DeviceId id, int64_t part) { bytes[devices_->indexOf(id).value()] += part; });
    return bytes;
}

int64_t MeasuredCapture::bytesOn(DeviceId device) const {
    const auto index = devices_->indexOf(device);
    return index ? deviceBytes_[*index] : -1;
}

std::vector<Holding> MeasuredCapture::holdings(DeviceId device) const {
    DeviceProbe probe(device);
    std::vector<Holding> held;
    for (ArrayRow row = 0; row < arrays().size(); ++row) {
        const Array& array = arrays()[row];
        if (!array.countsOnDevices()) continue;
        const int64_t bytes = probe.bytesOf(*array.sharding, array.shape, array.dtype.bits);
        if (bytes > 0) held.push_back({row, bytes});
    }
    std::ranges::stable_sort(held, std::greater(), &Holding::bytes);
    return held;
}

}  // namespace shardscope
