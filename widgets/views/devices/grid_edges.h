#pragma once

#include "widgets/canvas/axis.h"
#include "widgets/views/devices/group_flow.h"

namespace shardscope {

/// The labels along the left and the top of a device grid: mesh coordinates, or else the hosts and ids that its cells
/// are too small for. The groups and the devices must outlive it.
class GridEdges {
public:
    /// Takes the labels' room off `room`.
    GridEdges(const DeviceGroups& groups, const DeviceTable& devices, QRectF& room);

    void draw(Canvas& canvas, const GroupFlow& flow) const;

private:
    bool isOnMeshAxes(const DeviceGroup& group) const { return !groups_.rowAxis.empty() && group.columns > 0; }
    std::string idAt(const DeviceGroup& group, size_t cell) const;
    /// `cell` is the first of its row that is in view.
    std::string rowLabel(const DeviceGroup& group, size_t cell) const;
    void drawRows(Canvas& canvas, const GroupFlow& flow) const;
    void drawColumns(Canvas& canvas, const GroupFlow& flow) const;

    const DeviceGroups& groups_;
    const DeviceTable& devices_;
    bool namesGroups_ = false;
    double width_ = 0;  ///< 0 where there are no labels.
    bool hasColumns_ = false;
};

}  // namespace shardscope
