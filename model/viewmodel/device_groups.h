#pragma once

#include "model/data/device.h"
#include "model/sharding/sharding.h"

namespace shardscope {

struct DeviceGroup {
    std::string label;
    int64_t columns = 0;         ///< 0 where the cells may wrap at any width.
    std::vector<int32_t> cells;  ///< Row-major places in the device table; -1 is a hole.
};

/// Every device of a table once, in blocks that a figure can lay out.
struct DeviceGroups {
    std::vector<DeviceGroup> groups;
    std::string description;  ///< `by host`, `rows: data, columns: model`
    /// The mesh axes that run down and across each group; empty where its cells wrap at any width.
    std::string rowAxis;
    std::string columnAxis;
};

/// A group per host, and within it one per physical device that is carved into several.
DeviceGroups groupByHost(const DeviceTable& devices);
DeviceGroups groupByMesh(const DeviceTable& devices, const Mesh& mesh);
DeviceGroups groupByCoordinates(const DeviceTable& devices);

/// Each device's coordinate on a mesh axis, in the order of the table; -1 for a device that the mesh lacks.
std::vector<int64_t> placesAlong(const DeviceTable& devices, const Mesh& mesh, int axis);

}  // namespace shardscope
