#pragma once

#include <algorithm>

#include "model/data/source.h"

namespace shardscope {

/// Whether the capture numbers other devices than the run does, as a checkpoint that was opened beside a recording may.
/// The run's memory samples then say nothing of them.
inline bool hasOwnDevices(const RunInfo& runInfo, const MeasuredCapture& measured) {
    const Launch* launch = runInfo.launch(measured.capture().info.launch);
    const auto isOther = [&](const Device& device) {
        const auto lacks = [&](const DeviceTable& table) {
            const Device* namesake = table.find(device.id);
            return !namesake || namesake->name != device.name;
        };
        return !device.name.empty() && lacks(*runInfo.devices) && (!launch || lacks(*launch->devices));
    };
    return std::ranges::any_of(measured.devices(), isOther);
}

}  // namespace shardscope
