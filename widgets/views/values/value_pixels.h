#pragma once

#include "model/analysis/values/heat_map.h"
#include "widgets/canvas/axis.h"
#include "widgets/canvas/frame.h"

namespace shardscope {

/// A HeatMap's cells as colours. Where cells share a pixel, the most extreme is seen.
class ValuePixels {
public:
    /// `isSigned` chooses a diverging scale around zero over one that starts there. The map must outlive it.
    ValuePixels(const HeatMap& map, bool isSigned);

    void addKey(Frame& frame, const Theme& theme, const std::string& unrecordedLabel) const;
    /// Draws the cells, on scales of the array's indices.
    void draw(Canvas& canvas, const QRectF& area, const Scale& across, const Scale& down) const;
    QRgb colorAt(const Theme& theme, size_t row, size_t column) const;

private:
    /// Greater ranks win a shared pixel: unrecorded, then by magnitude, then infinite, then NaN.
    using Rank = uint16_t;
    Rank rankOf(const HeatCell& cell) const;
    QRgb colorOf(const Theme& theme, Rank rank) const;
    void markNonfinite(Canvas& canvas, const QRectF& area, const Scale& across, const Scale& down) const;

    const HeatMap& map_;
    bool isSigned_;
    double reach_;
    std::vector<Rank> ranks_;
    std::vector<size_t> nonfinite_;
    bool hasUnrecorded_ = false;
    bool hasNan_ = false;
    bool hasInfinity_ = false;
};

}  // namespace shardscope
