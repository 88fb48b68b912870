#pragma once

#include <QPolygonF>
#include <QRectF>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/core/geometry.h"

namespace shardscope {

/// What the user points at, or has selected.
struct Focus {
    std::vector<DeviceId> devices;  ///< Sorted.
    std::string array;
    std::optional<double> moment;

    bool operator==(const Focus&) const = default;
};

/// What lies under a point of a figure.
struct Hit {
    std::vector<std::string> lines;  ///< For a tooltip.
    Focus focus;
    QRectF outline;
    std::optional<std::string> branch;  ///< A part of the figure that a double click opens.
};

/// Where a Focus is in a figure.
struct Marks {
    std::vector<QRectF> boxes;
    std::vector<QPolygonF> lines;
};

/// What a figure leaves behind when it is drawn, so that pointing uses the very geometry that was painted. It refers to
/// the figure, and must not outlive it.
struct Scene {
    using HitTest = std::function<std::optional<Hit>(QPointF)>;
    struct Label {
        QRectF box;
        std::string text;
    };

    std::vector<std::pair<QRectF, HitTest>> regions;
    std::vector<std::function<void(const Focus&, Marks&)>> locators;
    std::vector<Label> labels;
    QRectF zoomArea;        ///< Where the viewport is shown; null for a figure that does not zoom.
    QSizeF mostZoom{1, 1};  ///< Across and down.

    std::optional<Hit> hitAt(QPointF point) const;
    Marks marksOf(const Focus& focus) const;
};

}  // namespace shardscope
