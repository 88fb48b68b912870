#pragma once

#include "model/data/measured_capture.h"
#include "model/sharding/layout.h"
#include "widgets/canvas/frame.h"

namespace shardscope {

/// What a layout's tiles are coloured by.
struct TileColoring {
    enum class By { Automatic, Device, Host, MeshAxis, Bytes, Min, Max, Mean, Rms, Nonfinite };
    By by = By::Automatic;
    int meshAxis = 0;

    bool operator==(const TileColoring&) const = default;
};

/// The colourings that mean something for an array, each with its name.
std::vector<std::pair<std::string, TileColoring>> coloringsOf(const MeasuredCapture& measured, ArrayRow array);

struct TileColors {
    bool byDevice = false;
    std::vector<Tint> tints;  ///< Per tile.
    std::optional<Ramp> ramp;
    std::vector<std::pair<std::string, Tint>> key;
    std::string note;
    std::vector<std::string> statisticTexts;  ///< Per tile, where statistics give the colour: the number that does.
};

TileColors colorTiles(const MeasuredCapture& measured, ArrayRow array, const Layout& layout, TileColoring coloring);

/// The number of a device's colour, which is the same wherever it is drawn.
size_t deviceCategory(const DeviceTable& devices, DeviceId id);

/// The colours that tiles get along a mesh axis, for whole devices, in the order of the table.
TileColors colorDevicesByMeshAxis(const DeviceTable& devices, const Mesh& mesh, int axis);

}  // namespace shardscope
