#pragma once

#include "model/data/run_context.h"
#include "model/viewmodel/device_groups.h"
#include "model/viewmodel/device_measure.h"
#include "widgets/canvas/canvas.h"
#include "widgets/session/selection.h"

namespace shardscope {

struct Arrangement {
    enum class By { Host, Mesh, Coordinates };
    By by = By::Host;
    size_t mesh = 0;  ///< The mesh's position among the capture's meshes.
};
/// The arrangements that mean something for these devices, each with its name.
std::vector<std::pair<std::string, Arrangement>> arrangementsOf(const MeasuredCapture& measured);

struct DevicesOptions {
    Arrangement arrangement;
    DeviceGroupingPtr grouping;   ///< If set, it colours the cells in place of their values.
    std::optional<int> meshAxis;  ///< If set, the place along this axis of the arrangement's mesh colours them.
};

/// Every device as a cell, coloured by how full it is.
FigurePtr devicesFigure(const RunContext& context, const DeviceValues& values, const DevicesOptions& options = {});

}  // namespace shardscope
