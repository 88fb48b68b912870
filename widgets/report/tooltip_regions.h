#pragma once

#include <QRect>

#include "widgets/canvas/scene.h"

namespace shardscope {

struct TooltipRegion {
    QRect box;
    std::vector<std::string> lines;
};

/// A scene's tooltips as at most `most` boxes. Where that is too few, neighbours share the tooltip of one of them.
std::vector<TooltipRegion> tooltipRegions(const Scene& scene, QSize size, size_t most);

}  // namespace shardscope
