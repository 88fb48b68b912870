#include "widgets/views/values/value_pixels.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

// Between these, a rank is 1 + twice the level of the magnitude, and one more if the value is positive.
constexpr uint16_t unrecordedRank = 0;
constexpr uint16_t infiniteRank = 513;
constexpr uint16_t nanRank = 514;
constexpr size_t mostMarkedCells = 2000;

QColor nanColor(const Theme& theme) {
    return &theme == &Theme::greyscale() ? QColor(Qt::black) : QColor(0xe0, 0x1e, 0xb4);
}

QColor infinityColor(const Theme& theme) {
    return &theme == &Theme::greyscale() ? QColor(Qt::white) : QColor(0x12, 0xb8, 0x4e);
}

/// For each of so many pixels along a scale, the cells that it covers.
std::vector<Range> cellsOfPixels(const std::vector<int64_t>& edges, const Scale& scale, double first, double last,
                                 int pixels) {
    const auto cellAt = [&](double pixel) {
        const double index = scale.valueAt(std::lerp(first, last, pixel / pixels));
        const auto after =
            std::ranges::upper_bound(edges, index, {}, [](int64_t edge) { return static_cast<double>(edge); });
        return std::clamp<int64_t>(after - edges.begin() - 1, 0, std::ssize(edges) - 2);
    };
    std::vector<Range> cells;
    for (int pixel = 0; pixel < pixels; ++pixel) {
        const int64_t start = cellAt(pixel + 1e-6);
        cells.push_back(
            {start, std::max(start + 1, pixel + 1 == pixels ? cellAt(pixels - 1e-6) + 1 : cellAt(pixel + 1 + 1e-6))});
    }
    return cells;
}

}  // namespace

ValuePixels::ValuePixels(const HeatMap& map, bool isSigned)
    : map_(map), isSigned_(isSigned), reach_(std::max(-map.min, map.max)) {
    ranks_.reserve(map.cells.size());
    for (const HeatCell& cell : map.cells) {
        ranks_.push_back(rankOf(cell));
        if (ranks_.back() >= infiniteRank && nonfinite_.size() <= mostMarkedCells)
            nonfinite_.push_back(ranks_.size() - 1);
        hasUnrecorded_ |= cell.hasUnrecorded;
        hasNan_ |= ranks_.back() == nanRank;
        hasInfinity_ |= ranks_.back() == infiniteRank;
    }
}

ValuePixels::Rank ValuePixels::rankOf(const HeatCell& cell) const {
    if (cell.hasNan) return nanRank;
    if (cell.hasPositiveInfinity || cell.hasNegativeInfinity) return infiniteRank;
    if (!cell.hasFinite) return unrecordedRank;
    const auto level = static_cast<Rank>(reach_ > 0 ? std::min(1.0, std::abs(cell.value) / reach_) * 255 : 0);
    return 1 + 2 * level + (cell.value > 0 ? 1 : 0);
}

QRgb ValuePixels::colorOf(const Theme& theme, Rank rank) const {
    if (rank == unrecordedRank) return 0;
    if (rank >= infiniteRank) return (rank == nanRank ? nanColor(theme) : infinityColor(theme)).rgb();
    const int level = (rank - 1) / 2;
    if (!isSigned_) return theme.sequential[level];
    return theme.diverging[rank % 2 == 0 ? 128 + level / 2 : 127 - level / 2];
}

QRgb ValuePixels::colorAt(const Theme& theme, size_t row, size_t column) const {
    const Rank rank = ranks_[row * map_.columns() + column];
    return rank == unrecordedRank ? theme.paper.rgb() : colorOf(theme, rank);
}

void ValuePixels::addKey(Frame& frame, const Theme& theme, const std::string& unrecordedLabel) const {
    if (reach_ > 0) {
        frame.ramp = Ramp{"", fmt::format("{:.4g}", isSigned_ ? -reach_ : 0), fmt::format("{:.4g}", reach_),
                          isSigned_ ? Tint::Kind::Diverging : Tint::Kind::Sequential};
    }
    if (hasNan_) frame.swatches.push_back({"NaN", nanColor(theme)});
    if (hasInfinity_) frame.swatches.push_back({"infinity", infinityColor(theme)});
    if (hasUnrecorded_) frame.swatches.push_back({unrecordedLabel, theme.mutedInk, Swatch::Kind::Hatch});
}

void ValuePixels::draw(Canvas& canvas, const QRectF& area, const Scale& across, const Scale& down) const {
    const QRectF read(QPointF(across(map_.columnEdges.front()), down(map_.rowEdges.front())),
                      QPointF(across(map_.columnEdges.back()), down(map_.rowEdges.back())));
    const QRectF box = read & area;
    if (box.isEmpty()) return;
    if (hasUnrecorded_) canvas.hatch(box, translucent(canvas.theme().mutedInk, 0.4));
    std::array<QRgb, nanRank + 1> colors{};
    for (size_t rank = 0; rank < colors.size(); ++rank) colors[rank] = colorOf(canvas.theme(), static_cast<Rank>(rank));
    const QSize size = (box.size() * canvas.rasterScale()).toSize().expandedTo({1, 1});
    const auto columns = cellsOfPixels(map_.columnEdges, across, box.left(), box.right(), size.width());
    const auto rows = cellsOfPixels(map_.rowEdges, down, box.top(), box.bottom(), size.height());
    QImage image(size, QImage::Format_ARGB32_Premultiplied);
    std::vector<Rank> highest(map_.columns());
    for (int y = 0; y < size.height(); ++y) {
        auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
        if (y > 0 && rows[y] == rows[y - 1]) {
            std::copy_n(line - size.width(), size.width(), line);
            continue;
        }
        std::ranges::fill(highest, unrecordedRank);
        for (int64_t row = rows[y].start; row < rows[y].stop; ++row) {
            for (size_t column = 0; column < highest.size(); ++column)
                highest[column] = std::max(highest[column], ranks_[row * highest.size() + column]);
        }
        for (const Range cells : columns)
            *line++ = colors[*std::max_element(&highest[cells.start], highest.data() + cells.stop)];
    }
    canvas.image(box, image);
    markNonfinite(canvas, area, across, down);
}

void ValuePixels::markNonfinite(Canvas& canvas, const QRectF& area, const Scale& across, const Scale& down) const {
    constexpr size_t mostRinged = 24;
    if (nonfinite_.size() > mostMarkedCells) return;
    std::vector<Patch> enlarged;
    for (const size_t cell : nonfinite_) {
        const size_t row = cell / map_.columns();
        const size_t column = cell % map_.columns();
        const QRectF box(QPointF(across(map_.columnEdges[column]), down(map_.rowEdges[row])),
                         QPointF(across(map_.columnEdges[column + 1]), down(map_.rowEdges[row + 1])));
        const double shorter = std::min(box.width(), box.height());
        if (shorter >= 8 || !area.contains(box.center())) continue;
        const QColor color = colorOf(canvas.theme(), ranks_[cell]);
        if (nonfinite_.size() <= mostRinged) canvas.ring(box.center(), 8, color == Qt::white ? Qt::black : color);
        if (shorter < 3) enlarged.push_back({box.adjusted(-1, -1, 1, 1), color.rgb()});
    }
    canvas.patches(area, enlarged);
}

}  // namespace shardscope
