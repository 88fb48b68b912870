#include "widgets/views/memory/memory_heat.h"

#include <cmath>

#include "model/core/wording.h"

namespace shardscope {

namespace {

/// A difference's level is 1, plus twice its size in so many steps, plus 1 if it is above the median.
constexpr float differenceSteps = 126;

}  // namespace

MemoryHeat::MemoryHeat(MemoryGrid grid, Shows shows) : grid_(std::move(grid)), shows_(shows), low_(INFINITY) {
    for (size_t column = 0; column < grid_.columns; ++column) {
        low_ = std::fmin(low_, grid_.minimum[column]);
        high_ = std::fmax(high_, grid_.maximum[column]);
    }
    levels_.reserve(grid_.cells.size());
    shows == Shows::InUse ? levelInUse() : levelDifferences();
    hasUnknown_ = std::ranges::find(levels_, 0) != levels_.end();
}

void MemoryHeat::levelInUse() {
    low_ = std::min(low_, 0.8F * high_);
    const float perLevel = std::max(1.0F, high_ - low_) / 254;
    for (const float bytes : grid_.cells) {
        levels_.push_back(
            std::isnan(bytes) ? 0 : static_cast<uint8_t>(1 + std::clamp((bytes - low_) / perLevel, 0.0F, 254.0F)));
    }
}

void MemoryHeat::levelDifferences() {
    const auto differenceAt = [&](size_t cell) { return grid_.cells[cell] - grid_.median[cell % grid_.columns]; };
    // The scale reaches at least a hundredth of the highest value, so that a few bytes do not look like much.
    high_ = std::max(1.0F, high_ / 100);
    for (size_t cell = 0; cell < grid_.cells.size(); ++cell) high_ = std::fmax(high_, std::abs(differenceAt(cell)));
    low_ = -high_;
    for (size_t cell = 0; cell < grid_.cells.size(); ++cell) {
        const float difference = differenceAt(cell);
        const float size = std::round(std::abs(difference) / high_ * differenceSteps);
        levels_.push_back(std::isnan(difference) ? 0 : static_cast<uint8_t>(2 * size + (difference > 0 ? 2.0F : 1.0F)));
    }
}

QRgb MemoryHeat::colorOf(const Theme& theme, uint8_t level) const {
    if (shows_ == Shows::InUse) return level == 0 ? theme.paper.rgb() : theme.sequential[level];
    // The middle of this scale is nearly the paper's colour, so what is unknown needs another.
    if (level == 0) return blend(theme.neutral, theme.mutedInk, 0.35).rgb();
    const int size = (level - 1) / 2;
    return theme.fill(Tint::diverging(0.5 + (level % 2 == 0 ? 0.5 : -0.5) * size / differenceSteps));
}

void MemoryHeat::addKey(Frame& frame, const Theme& theme) const {
    if (shows_ == Shows::InUse) {
        frame.ramp = {"in use", bytesText(std::llround(low_)), bytesText(std::llround(high_))};
        return;
    }
    frame.ramp = {"from the median device", bytesChangeText(std::llround(low_)), bytesChangeText(std::llround(high_)),
                  Tint::Kind::Diverging};
    if (hasUnknown_) frame.swatches.push_back({"unknown", colorOf(theme, 0)});
}

void MemoryHeat::draw(Canvas& canvas, const QRectF& area, const TimeScale& time) const {
    const QSize size = (area.size() * canvas.rasterScale()).toSize().expandedTo({1, 1});
    const int64_t devices = std::ssize(grid_.devices);
    const int rows = static_cast<int>(std::min<int64_t>(devices, size.height()));
    const Scale pixels = Scale::across(area, 0, size.width());
    std::vector<Range> columnsOfPixel;
    for (int x = 0; x < size.width(); ++x) {
        const double from = time.valueAt(pixels(x));
        const double to = time.valueAt(pixels(x + 1));
        const bool isOutside = to < grid_.from || from > grid_.to;
        columnsOfPixel.push_back(isOutside ? Range()
                                           : Range{static_cast<int64_t>(grid_.columnAt(from)),
                                                   static_cast<int64_t>(grid_.columnAt(to)) + 1});
    }
    std::array<QRgb, 256> colors{};
    for (size_t level = 0; level < colors.size(); ++level)
        colors[level] = colorOf(canvas.theme(), static_cast<uint8_t>(level));
    QImage image(size.width(), rows, QImage::Format_RGB32);
    std::vector<uint8_t> highest(grid_.columns);
    for (int y = 0; y < rows; ++y) {
        std::ranges::fill(highest, 0);
        for (int64_t device = y * devices / rows; device < (y + 1) * devices / rows; ++device) {
            const uint8_t* levels = &levels_[device * grid_.columns];
            for (size_t column = 0; column < grid_.columns; ++column)
                highest[column] = std::max(highest[column], levels[column]);
        }
        auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
        for (const Range columns : columnsOfPixel) {
            uint8_t level = 0;
            for (int64_t column = columns.start; column < columns.stop; ++column)
                level = std::max(level, highest[column]);
            *line++ = columns.size() == 0 ? canvas.theme().paper.rgb() : colors[level];
        }
    }
    canvas.image(area, image);

    std::vector<Tick> ticks;
    const auto stride =
        static_cast<int64_t>(std::max(1.0, roundStep(static_cast<double>(devices) * 22 / area.height(), true)));
    for (int64_t row = 0; row < devices; row += stride) {
        ticks.push_back({rowOf(area, grid_.devices[row]).center().y(), std::to_string(grid_.devices[row])});
    }
    drawTicks(canvas, area, Edge::Left, ticks, area.adjusted(-100, 0, 0, 0));
}

DeviceId MemoryHeat::deviceAt(const QRectF& area, double y, double moment) const {
    const auto count = static_cast<double>(grid_.devices.size());
    const Scale rows = Scale::down(area, 0, count);
    const double reach = area.height() / count < 2 ? 1.5 : 0;
    const auto levelOf = [&](size_t row) { return levels_[row * grid_.columns + grid_.columnAt(moment)]; };
    size_t fullest = rows.slotAt(y);
    for (size_t row = rows.slotAt(y - reach); row <= rows.slotAt(y + reach); ++row) {
        if (levelOf(row) > levelOf(fullest)) fullest = row;
    }
    return grid_.devices[fullest];
}

QRectF MemoryHeat::rowOf(const QRectF& area, DeviceId device) const {
    const auto found = std::ranges::lower_bound(grid_.devices, device);
    if (found == grid_.devices.end() || *found != device) return {};
    const Scale rows = Scale::down(area, 0, static_cast<double>(grid_.devices.size()));
    const int64_t row = found - grid_.devices.begin();
    return {QPointF(area.left(), rows(row)), QPointF(area.right(), rows(row + 1))};
}

}  // namespace shardscope
