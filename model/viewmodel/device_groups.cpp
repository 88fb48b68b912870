#include "model/viewmodel/device_groups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "model/core/error.h"
#include "model/viewmodel/brief_spec.h"

namespace shardscope {
namespace {

void addTheRest(DeviceGroups& result, size_t deviceCount, std::string label) {
    std::vector<bool> placed(deviceCount);
    for (const DeviceGroup& group : result.groups) {
        for (const int32_t cell : group.cells) {
            if (cell >= 0) placed[cell] = true;
        }
    }
    DeviceGroup rest{.label = std::move(label)};
    for (size_t index = 0; index < deviceCount; ++index) {
        if (!placed[index]) rest.cells.push_back(static_cast<int32_t>(index));
    }
    if (!rest.cells.empty()) result.groups.push_back(std::move(rest));
}

/// How many of the mesh's last axes make one block. A very oblong block would leave its cells too small to see.
size_t blockRank(const Shape& sizes) {
    if (sizes.size() < 2) return sizes.size();
    const auto [shorter, longer] = std::minmax(sizes[sizes.size() - 2], sizes.back());
    return longer > 32 && longer > 16 * shorter ? 1 : 2;
}

int64_t coordinate(const Device& device, size_t axis) {
    return axis < device.coords.size() ? device.coords[axis] : 0;
}

/// The distinct values of one coordinate, each with its place among them.
std::map<int64_t, int64_t> coordinatePlaces(const DeviceTable& devices, size_t axis) {
    std::map<int64_t, int64_t> places;
    for (const Device& device : devices) {
        if (!device.coords.empty()) places[coordinate(device, axis)];
    }
    int64_t next = 0;
    for (auto& entry : places) entry.second = next++;
    return places;
}

std::string planeLabel(const Shape& further, int64_t core) {
    std::string label = further.empty() ? "" : fmt::format("(x, y, {})", fmt::join(further, ", "));
    if (core > 0) label += fmt::format("{}device {} at each place", label.empty() ? "" : ", ", core + 1);
    return label;
}

}  // namespace

DeviceGroups groupByHost(const DeviceTable& devices) {
    using Key = std::pair<std::string_view, std::string_view>;
    std::map<Key, int64_t> sharers;
    for (const Device& device : devices) {
        if (!device.physical.empty()) ++sharers[{device.host, device.physical}];
    }
    DeviceGroups result;
    std::map<Key, size_t> places;
    for (size_t index = 0; index < devices.size(); ++index) {
        const Device& device = devices[index];
        const bool isCarved = !device.physical.empty() && sharers[{device.host, device.physical}] > 1;
        const Key key{device.host, isCarved ? std::string_view(device.physical) : std::string_view()};
        const auto [place, isNew] = places.try_emplace(key, result.groups.size());
        if (isNew) {
            const char* joint = key.first.empty() || key.second.empty() ? "" : " · ";
            result.groups.push_back({.label = fmt::format("{}{}{}", key.first, joint, key.second)});
        }
        result.groups[place->second].cells.push_back(static_cast<int32_t>(index));
        if (!device.host.empty()) result.description = "by host";
    }
    return result;
}

DeviceGroups groupByMesh(const DeviceTable& devices, const Mesh& whole) {
    const Mesh mesh = withoutUnitAxes(whole);
    const size_t inner = blockRank(mesh.axisSizes);
    const size_t outer = mesh.axisSizes.size() - inner;
    const auto outerSizes = std::span(mesh.axisSizes).first(outer);
    const int64_t blockSize = elementCount(std::span(mesh.axisSizes).last(inner));
    DeviceGroups result;
    if (inner == 1) result.description = "in order of " + mesh.axisNames.back();
    if (inner == 2) {
        result.rowAxis = mesh.axisNames[outer];
        result.columnAxis = mesh.axisNames.back();
        result.description = fmt::format("rows: {}, columns: {}", result.rowAxis, result.columnAxis);
    }
    for (int64_t block = 0; block < elementCount(outerSizes); ++block) {
        DeviceGroup& group = result.groups.emplace_back();
        const auto place = unravel(block, outerSizes);
        for (size_t axis = 0; axis < outer; ++axis) {
            group.label += fmt::format("{}{}={}", axis > 0 ? ", " : "", mesh.axisNames[axis], place[axis]);
        }
        group.columns = inner == 2 ? mesh.axisSizes.back() : 0;
        for (const DeviceId id : std::span(mesh.devices).subspan(block * blockSize, blockSize)) {
            const auto index = devices.indexOf(id);
            group.cells.push_back(index ? static_cast<int32_t>(*index) : -1);
        }
    }
    addTheRest(result, devices.size(), "not in this mesh");
    return result;
}

DeviceGroups groupByCoordinates(const DeviceTable& devices) {
    const auto columns = coordinatePlaces(devices, 0);
    const auto rows = coordinatePlaces(devices, 1);
    // Devices with the same coordinates, such as a chip's two cores, go on planes of their own.
    std::map<Shape, int64_t> sharers;
    std::map<std::pair<Shape, int64_t>, std::vector<int32_t>> planes;
    for (size_t index = 0; index < devices.size(); ++index) {
        const Shape& coords = devices[index].coords;
        if (coords.empty()) continue;
        const Shape further(coords.begin() + std::min<int64_t>(2, std::ssize(coords)), coords.end());
        planes[{further, sharers[coords]++}].push_back(static_cast<int32_t>(index));
    }
    const size_t planeSize = columns.size() * rows.size();
    if (static_cast<double>(planeSize) * static_cast<double>(planes.size()) >
        64.0 * static_cast<double>(devices.size()) + 4096) {
        fail("the devices' coordinates are too scattered to draw as a grid");
    }
    DeviceGroups result{.description = "columns: x, rows: y"};
    for (const auto& [key, members] : planes) {
        DeviceGroup group{planeLabel(key.first, key.second), std::ssize(columns), std::vector<int32_t>(planeSize, -1)};
        for (const int32_t index : members) {
            const Device& device = devices[index];
            group.cells[rows.at(coordinate(device, 1)) * group.columns + columns.at(coordinate(device, 0))] = index;
        }
        result.groups.push_back(std::move(group));
    }
    addTheRest(result, devices.size(), "no coordinates");
    return result;
}

std::vector<int64_t> placesAlong(const DeviceTable& devices, const Mesh& mesh, int axis) {
    const int64_t stride = elementCount(std::span(mesh.axisSizes).subspan(axis + 1));
    std::vector<int64_t> places(devices.size(), -1);
    for (int64_t place = 0; place < std::ssize(mesh.devices); ++place) {
        if (const auto index = devices.indexOf(mesh.devices[place]))
            places[*index] = place / stride % mesh.axisSizes[axis];
    }
    return places;
}

}  // namespace shardscope
