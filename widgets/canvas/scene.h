#pragma once

#include <QPolygonF>
#include <QRectF>
#include <QString>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/core/geometry.h"

namespace shardscope {

/// What the user points at, or has selected.
struct Focus {
    std::vector<DeviceId> devices;  ///< In order of id.
    std::string array;
    std::optional<double> moment;

    bool operator==(const Focus&) const = default;
};

/// The values of a view's options by flag, as they would be typed after `export`. An empty list unsets one.
using OptionValues = std::map<std::string, std::vector<std::string>>;

/// What lies under a point of a figure.
struct Hit {
    std::vector<std::string> lines;  ///< The lines of its tooltip.
    Focus focus;
    QRectF outline;
    std::optional<std::string> branch;  ///< A part of the figure that a double click opens.
    OptionValues options;               ///< What a click sets in the view that the figure belongs to.
};

/// Where a Focus is in a figure.
struct Marks {
    std::vector<QRectF> boxes;
    std::vector<QPolygonF> lines;
};

/// What a figure leaves behind when it is drawn, so that pointing uses the very geometry that was painted.
struct Scene {
    using HitTest = std::function<std::optional<Hit>(QPointF)>;
    struct Label {
        QRectF box;
        std::string text;
    };

    /// Keeps alive what the functions below refer to. Whoever keeps a scene after drawing sets it.
    std::shared_ptr<const class Figure> figure;
    std::vector<std::pair<QRectF, HitTest>> regions;
    std::vector<std::function<void(const Focus&, Marks&)>> locators;
    std::vector<Label> labels;
    QRectF zoomArea;        ///< Where the viewport is shown; null for a figure that does not zoom.
    QSizeF mostZoom{1, 1};  ///< The greatest magnification across and down.

    std::optional<Hit> hitAt(QPointF point) const;
    Marks marksOf(const Focus& focus) const;
    /// Its first few labels, which are the title and its facts, for a screen reader.
    QString description() const;
};

}  // namespace shardscope
