#include "widgets/views/peak/flame_figure.h"

#include <fmt/format.h>

#include <cmath>

#include "model/analysis/peak/peak_summary.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr double leastFlameRow = 17;
constexpr double mostFlameRow = 36;

size_t depthBelow(const FlameNode& node) {
    size_t depth = 0;
    for (const FlameNode& child : node.children) depth = std::max(depth, 1 + depthBelow(child));
    return depth;
}

class FlameFigure : public Figure {
public:
    FlameFigure(StackedBytesPtr stacked, Moment moment, FlameKind kind, std::string_view branch)
        : stacked_(std::move(stacked)), moment_(moment), root_(flameAt(stacked_->history(), moment, kind)) {
        while (!branch.empty()) {
            const auto isNext = [&](const FlameNode& child) {
                return branch == child.name || branch.starts_with(child.name + std::string(flameSeparator));
            };
            const auto next = std::ranges::find_if(top_->children, isNext);
            if (next == top_->children.end()) break;
            topPath_ = pathOf(topPath_, *next);
            branch.remove_prefix(std::min(branch.size(), next->name.size() + 1));
            top_ = &*next;
        }
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        const AllocationHistory& history = stacked_->history();
        std::vector<std::string> facts{
            fmt::format("{} in {}", labelledBytes(history, root_.bytes), countText(root_.count, "buffer"))};
        if (top_ != &root_) facts.push_back(fmt::format("{} under {}", bytesText(top_->bytes), top_->name));
        const QRectF area = drawPaneHeading(canvas, bounds, "Live at " + momentText(history, moment_), facts);
        if (top_->bytes == 0 || area.height() < leastFlameRow) return;

        const size_t depth = depthBelow(*top_) + (top_ == &root_ ? 0 : 1);
        const size_t rows = std::clamp<size_t>(static_cast<size_t>(area.height() / leastFlameRow), 1, depth);
        Layout layout{area, std::floor(std::min(area.height() / static_cast<double>(rows), mostFlameRow)), rows,
                      area.width() / static_cast<double>(top_->bytes)};
        if (top_ == &root_) {
            placeChildren(layout, root_, "", area.left(), 0);
        } else {
            place(layout, *top_, topPath_, area.left(), 0);
        }
        for (const Box& box : layout.boxes) drawBox(canvas, box);
        canvas.onHit(area, [this, boxes = std::move(layout.boxes)](QPointF point) -> std::optional<Hit> {
            const auto found = std::ranges::find_if(boxes, [&](const Box& box) { return box.rect.contains(point); });
            return found == boxes.end() ? std::nullopt : std::optional(hitOf(*found));
        });
    }

private:
    struct Box {
        QRectF rect;
        const FlameNode* node = nullptr;
        std::string path;
    };
    struct Layout {
        QRectF area;
        double rowHeight = 0;
        size_t rows = 0;
        double pixelsPerByte = 0;
        std::vector<Box> boxes;
    };

    static std::string pathOf(const std::string& parent, const FlameNode& node) {
        return parent.empty() ? node.name : parent + std::string(flameSeparator) + node.name;
    }

    static void placeChildren(Layout& layout, const FlameNode& node, const std::string& path, double left, size_t row) {
        for (const FlameNode& child : node.children) {
            place(layout, child, pathOf(path, child), left, row);
            left += static_cast<double>(child.bytes) * layout.pixelsPerByte;
        }
    }

    /// Where rows run out, the last one shows the user's innermost frames, which matter more than their callers.
    static void place(Layout& layout, const FlameNode& node, const std::string& path, double left, size_t row) {
        const double width = static_cast<double>(node.bytes) * layout.pixelsPerByte;
        if (width < 1) return;
        const bool isLastRow = row + 1 == layout.rows;
        int64_t ownBytes = 0;
        for (const FlameNode& child : node.children) ownBytes += child.isFramework ? 0 : child.bytes;
        if (isLastRow && ownBytes == node.bytes) return placeChildren(layout, node, path, left, row);
        const double top = layout.area.top() + static_cast<double>(row) * layout.rowHeight;
        layout.boxes.push_back({{left, top, width, layout.rowHeight}, &node, path});
        if (!isLastRow) placeChildren(layout, node, path, left, row + 1);
    }

    QColor colorOf(const Theme& theme, const FlameNode& node) const {
        const size_t band = stacked_->bandOf(node.origins.front());
        const bool isOneBand =
            std::ranges::all_of(node.origins, [&](int32_t origin) { return stacked_->bandOf(origin) == band; });
        const QColor color = isOneBand ? bandColor(theme, stacked_->bands()[band]) : theme.neutral;
        return node.isFramework ? blend(color, theme.paper, 0.55) : color;
    }

    void drawBox(Canvas& canvas, const Box& box) const {
        const FlameNode& node = *box.node;
        const QColor color = colorOf(canvas.theme(), node);
        const QRectF inner = box.rect.adjusted(0, 0, box.rect.width() > 3 ? -1 : 0, -1);
        canvas.fill(inner, color, inner.width() > 6 ? 2 : 0);
        const QRectF room = inner.adjusted(4, 0, -3, 0);
        const TextStyle style{FontRole::Small, Theme::inkOn(color.rgb())};
        const std::string size = bytesText(node.bytes);
        std::string chain = node.name;
        for (auto caller = node.callers.rbegin(); caller != node.callers.rend(); ++caller) {
            const std::string longer = *caller + "  ›  " + chain;
            if (textWidth(longer + size, style.type) + 12 > room.width()) break;
            chain = longer;
        }
        if (canvas.label(room, chain + "   " + size, style)) return;
        const bool hasTwoLines = room.height() >= 28;
        const QRectF first = hasTwoLines ? QRectF(room.left(), room.center().y() - 13, room.width(), 13) : room;
        // Without its function, a frame's file and line may still fit.
        const std::string brief = node.place.empty() ? node.name : node.name.substr(0, node.name.find(' '));
        // Neighbours are mostly in one file, so the line tells them apart.
        const size_t colon = node.place.empty() ? std::string::npos : brief.rfind(':');
        const auto labelFromLine = [&](const std::string& name) {
            return colon != std::string::npos && canvas.label(first, "…" + name.substr(colon), style);
        };
        const bool isNamed = canvas.label(first, node.name, style) || canvas.label(first, brief, style) ||
                             labelFromLine(node.name) || labelFromLine(brief);
        if (!isNamed && room.width() > 48) canvas.text(first, brief, style);
        if (hasTwoLines) canvas.label(first.translated(0, 13), size, style);
    }

    Hit hitOf(const Box& box) const {
        const FlameNode& node = *box.node;
        const AllocationHistory& history = stacked_->history();
        const double share = 100 * static_cast<double>(node.bytes) / static_cast<double>(root_.bytes);
        Hit hit{
            .lines = {node.name, fmt::format("{} in {}", exactBytesText(node.bytes), countText(node.count, "buffer")),
                      fmt::format("{:.3g}% of what is live{}", share, history.isExact() ? "" : ", " + history.inexact)},
            .outline = box.rect};
        if (!node.place.empty()) hit.lines.push_back("at " + node.place);
        for (auto caller = node.callers.rbegin(); caller != node.callers.rend(); ++caller)
            hit.lines.push_back("from " + *caller);
        if (node.origins.size() == 1) {
            const Origin& origin = history.origins[node.origins.front()];
            hit.focus.array = origin.array;
            if (!origin.type.empty()) hit.lines.push_back(origin.type);
        }
        if (!node.children.empty()) hit.branch = box.path;
        return hit;
    }

    StackedBytesPtr stacked_;
    Moment moment_;
    FlameNode root_;
    const FlameNode* top_ = &root_;
    std::string topPath_;
};

}  // namespace

FigurePtr flameFigure(StackedBytesPtr stacked, Moment moment, FlameKind kind, const std::string& branch) {
    return std::make_shared<FlameFigure>(std::move(stacked), moment, kind, branch);
}

std::string parentFlameBranch(const std::string& branch) {
    const size_t last = branch.rfind(flameSeparator);
    return last == std::string::npos ? "" : branch.substr(0, last);
}

}  // namespace shardscope
