#include "widgets/views/peak/peak_style.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/peak/peak_summary.h"
#include "model/core/text.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr size_t mostTooltipFrames = 6;
constexpr size_t longestTooltipLine = 110;

std::string lifeText(const AllocationHistory& history, Range life) {
    const std::string from = life.start < 0 ? "before the start" : momentText(history, life.start);
    const std::string to = life.stop == history.steps ? "the end" : momentText(history, life.stop - 1);
    return fmt::format("live from {} to {}", from, to);
}

}  // namespace

QColor bandColor(const Theme& theme, const StackedBytes::Band& band) {
    using enum BufferCategory;
    if (band.isRest) return blend(theme.neutral, theme.mutedInk, 0.12);
    if (band.category == Older || band.category == Unlisted) return blend(theme.neutral, theme.mutedInk, 0.35);
    if (band.phase != Phase::Unknown) {
        // A phase keeps its colour from run to run: between a hue's pale and strong form, where no category is.
        const size_t hue = band.phase == Phase::Forward ? 2 : band.phase == Phase::Backward ? 5 : 7;
        return blend(theme.fill(Tint::category(hue)), theme.fill(Tint::category(hue + Tint::categoryCount / 2)), 0.35);
    }
    // Those categories that are also roles of arrays have the roles' colours.
    constexpr std::array<size_t, bufferCategoryCount> tints{0, 0, 8, 1, 6, 14, 3, 2, 5, 4, 0, 7};
    return theme.fill(Tint::category(band.category ? tints.at(static_cast<size_t>(*band.category)) : band.rank));
}

QRgb bufferShade(const Theme& theme, const QColor& band, size_t row) {
    const auto shade = static_cast<double>((row * 0x9E3779B1 >> 8) % 4);
    return blend(band, theme.ink, 0.035 * shade).rgb();
}

Hit bufferHit(const AllocationHistory& history, size_t row) {
    const Allocation& allocation = history.allocations[row];
    const Origin& origin = history.origins[allocation.origin];
    Hit hit{.lines = {history.origins.label(allocation.origin), exactBytesText(allocation.bytes)}};
    if (!history.isExact()) hit.lines.back() += ", " + history.inexact;
    if (allocation.paddingBytes > 0) hit.lines.push_back(bytesText(allocation.paddingBytes) + " of it is padding");
    std::string kind(categoryLabel(origin.category));
    if (origin.phase != Phase::Unknown) {
        kind += fmt::format(", made in the {} {}", phaseName(origin.phase),
                            origin.phase == Phase::Optimizer ? "step" : "pass");
    }
    for (const std::string& fact : {kind, origin.type, origin.array, origin.module, origin.operation}) {
        if (!fact.empty() && fact != hit.lines.front()) hit.lines.push_back(shortened(fact, longestTooltipLine));
    }
    if (history.steps > 1) hit.lines.push_back(lifeText(history, allocation.life));
    size_t frames = 0;
    for (const int32_t index : origin.stack) {
        const StackFrame& frame = history.origins.frame(index);
        if (frame.kind() != StackFrame::Kind::Own || ++frames > mostTooltipFrames) continue;
        hit.lines.push_back(fmt::format("{} {} {}", frames == 1 ? "at" : "from", frame.place(), frame.function));
    }
    hit.focus.array = origin.array;
    return hit;
}

QRectF drawPaneHeading(Canvas& canvas, const QRectF& area, std::string_view heading,
                       const std::vector<std::string>& facts) {
    const QRectF row(area.topLeft(), QSizeF(area.width(), lineHeight(FontRole::Strong)));
    canvas.text(row, heading, {FontRole::Strong});
    canvas.text(row.adjusted(textWidth(heading, FontRole::Strong) + 12, 0, 0, 0),
                fmt::to_string(fmt::join(facts, factSeparator)), {FontRole::Body, canvas.theme().mutedInk});
    Hit everything{.lines = facts};
    everything.lines.emplace(everything.lines.begin(), heading);
    canvas.onHit(row, [everything](QPointF) { return everything; });
    return area.adjusted(0, row.height() + 4, 0, 0);
}

}  // namespace shardscope
