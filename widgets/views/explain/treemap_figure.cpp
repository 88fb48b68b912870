#include "widgets/views/explain/treemap_figure.h"

#include <fmt/format.h>

#include <QRegularExpression>
#include <algorithm>

#include "model/core/wording.h"
#include "model/paths/abbreviator.h"
#include "widgets/charts/captions.h"
#include "widgets/charts/squarify.h"

namespace shardscope {
namespace {

constexpr double branchHeaderHeight = 17;

struct TreemapTile {
    enum class Label : uint8_t {
        None,    ///< It lies in a branch that is labelled as a whole.
        Header,  ///< Above its children, which have labels of their own.
        Inside,
    };

    QRectF box;
    size_t node = 0;
    int depth = 0;
    Label label = Label::None;
    bool isOpen = false;  ///< Whether the node's children are drawn inside it.
};

/// What one drawing shows, parents before their children.
using TreemapTiles = std::vector<TreemapTile>;

/// Any tile's name is only a part of a path, so it need not say that its ends are left out.
std::string withoutOuterEllipses(const std::string& name) {
    static const QRegularExpression ends("^…/?|/?…$");
    return QString::fromStdString(name).remove(ends).toStdString();
}

class TreemapFigure : public Figure {
public:
    TreemapFigure(MeasuredCapturePtr measured, Attribution attribution, HoldingTree tree, Frame frame)
        : measured_(std::move(measured)),
          attribution_(std::move(attribution)),
          tree_(std::move(tree)),
          frame_(std::move(frame)),
          tints_(tree_.nodes.size()) {
        const HoldingTree::Node& root = tree_.nodes.front();
        if (!root.path.empty() || !tree_.isWhole) {
            frame_.facts.insert(
                frame_.facts.begin(),
                fmt::format("{} {}: {}", tree_.isWhole ? "all under" : "only",
                            root.children.size() == 1 ? tree_.nodes.back().path : root.path, bytesText(root.bytes)));
        }
        for (size_t n = tree_.nodes.size(); n-- > 0;) {
            const HoldingTree::Node& node = tree_.nodes[n];
            if (node.fold) {
                const Role role = measured_->arrays()[tree_.folds[*node.fold].arrays.front()].role;
                tints_[n] = Tint::ofRole(role);
                roleBytes_.at(static_cast<size_t>(role)) += node.bytes;
            }
            if (!node.children.empty()) tints_[n] = tints_[node.children.front()];
            abbreviator_.add(node.name);
        }
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        QRectF room = drawFrame(canvas, bounds, frameIn(canvas.theme()));
        if (room.width() < 20 || room.height() < 20) return;
        if (tree_.isWhole) drawShares(canvas, room);
        const auto tiles = std::make_shared<TreemapTiles>();
        placeChildren(*tiles, room, {.label = TreemapTile::Label::Header});
        std::vector<Patch> patches;
        for (const TreemapTile& tile : *tiles) patches.push_back({tile.box, colorOf(canvas.theme(), tile)});
        canvas.patches(room, patches);
        for (const TreemapTile& tile : *tiles) labelTile(canvas, tile);
        canvas.onHit(room, [this, tiles](QPointF point) { return hitAt(*tiles, point); });
        canvas.onLocate([this, tiles](const Focus& focus, Marks& marks) {
            const std::optional<ArrayRow> array = focus.array.empty() ? std::nullopt : measured_->find(focus.array);
            for (const TreemapTile& tile : *tiles) {
                const std::optional<size_t> fold = tree_.nodes[tile.node].fold;
                if (array && fold && std::ranges::count(tree_.folds[*fold].arrays, *array) > 0)
                    marks.boxes.push_back(tile.box);
            }
        });
    }

private:
    Frame frameIn(const Theme& theme) const {
        Frame frame = frame_;
        for (size_t role = 0; role < roleCount; ++role) {
            if (roleBytes_[role] == 0) continue;
            frame.swatches.push_back(
                {fmt::format("{} {}", roleLabel(static_cast<Role>(role)), bytesText(roleBytes_[role])),
                 theme.fill(Tint::ofRole(static_cast<Role>(role)))});
        }
        if (tree_.isWhole && attribution_.unattributed > 0) {
            frame.swatches.push_back(
                {"unattributed " + bytesText(attribution_.unattributed), theme.mutedInk, Swatch::Kind::Hatch});
        }
        return frame;
    }

    /// Takes a bar off the top of the room. As tiles, the other shares would often leave the arrays too small to read.
    void drawShares(Canvas& canvas, QRectF& room) const {
        const int64_t unattributed = std::max<int64_t>(0, attribution_.unattributed);
        if (unattributed + attribution_.sharerBytes == 0) return;
        const auto total = static_cast<double>(attribution_.arrayBytes + attribution_.sharerBytes + unattributed);
        QRectF box(room.left() + 1, room.top(), 0, std::min(22.0, room.height() / 4));
        room.setTop(box.bottom() + box.height() / 3);
        const Theme& theme = canvas.theme();
        const auto add = [&](int64_t bytes, const std::string& name, const std::string& meaning, const QColor& color,
                             bool isHatched) {
            if (bytes <= 0) return;
            box.setLeft(box.right());
            box.setWidth((room.width() - 2) * static_cast<double>(bytes) / total);
            canvas.fill(box, color);
            if (isHatched) canvas.hatch(box, translucent(theme.mutedInk, 0.22));
            canvas.label(box.adjusted(5, 0, -3, 0), name + "  " + bytesText(bytes),
                         {FontRole::Small, Theme::inkOn(color.rgb())});
            canvas.onHit(box, [hit = Hit{{name, exactBytesText(bytes), meaning}, {}, box}](QPointF) { return hit; });
        };
        add(attribution_.arrayBytes, "arrays", "What the capture has on this device, drawn below.", theme.mutedInk,
            false);
        add(attribution_.sharerBytes, "devices " + idsText(attribution_.sharers),
            "Arrays of devices that share this counter.", blend(theme.neutral, theme.mutedInk, 0.3), false);
        add(unattributed, "unattributed",
            "Measured, but in no recorded array: activations, temporary buffers, padding.", theme.neutral, true);
    }

    void placeChildren(TreemapTiles& tiles, const QRectF& room, const TreemapTile& parent) const {
        using Label = TreemapTile::Label;
        const std::vector<size_t>& children = tree_.nodes[parent.node].children;
        std::vector<double> sizes;
        sizes.reserve(children.size());
        for (const size_t child : children) {
            if (tree_.nodes[child].bytes > 0) sizes.push_back(static_cast<double>(tree_.nodes[child].bytes));
        }
        const std::vector<QRectF> boxes = squarify(room, sizes);
        for (size_t n = 0; n < boxes.size(); ++n) {
            const double shorter = std::min(boxes[n].width(), boxes[n].height());
            const bool isLabelled = parent.label == Label::Header;
            const double inset = !isLabelled ? 0 : shorter > 24 ? 1 : shorter > 4 ? 0.5 : 0;
            TreemapTile tile{boxes[n].adjusted(inset, inset, -inset, -inset), children[n], parent.depth + 1};
            tile.isOpen = !tree_.nodes[tile.node].children.empty() && shorter > 8;
            // A name such as `kernel` says nothing without its branch's, so where only one has room, that is the
            // branch.
            const bool hasHeader = tile.isOpen && tile.box.width() > 96 && tile.box.height() > 3.6 * branchHeaderHeight;
            if (isLabelled) tile.label = hasHeader ? Label::Header : Label::Inside;
            tiles.push_back(tile);
            if (tile.isOpen)
                placeChildren(tiles,
                              tile.label == Label::Header ? tile.box.adjusted(1, branchHeaderHeight, -1, -1) : tile.box,
                              tile);
        }
    }

    QRgb colorOf(const Theme& theme, const TreemapTile& tile) const {
        const QRgb own = theme.fill(tints_[tile.node]);
        return tile.label == TreemapTile::Label::Header
                   ? blend(own, theme.paper, tile.depth % 2 == 1 ? 0.72 : 0.86).rgb()
                   : own;
    }

    void labelTile(Canvas& canvas, const TreemapTile& tile) const {
        if (tile.label == TreemapTile::Label::None || tile.box.width() < 24 || tile.box.height() < 17) return;
        const HoldingTree::Node& node = tree_.nodes[tile.node];
        const bool isHeader = tile.label == TreemapTile::Label::Header;
        const bool isLarge = !isHeader && tile.box.width() > 150 && tile.box.height() > 50;
        const QColor ink = isHeader ? canvas.theme().ink : Theme::inkOn(colorOf(canvas.theme(), tile));
        const TextStyle style{isLarge ? FontRole::Strong : FontRole::Small, ink};
        const QRectF line(tile.box.left() + 4, tile.box.top() + 2, tile.box.width() - 7, lineHeight(style.type));
        if (isHeader && canvas.label(line, node.name + "  " + bytesText(node.bytes), style)) return;
        const auto fits = [&](const std::string& form) {
            return textWidth(withoutOuterEllipses(form), style.type) <= line.width();
        };
        const std::string name = withoutOuterEllipses(abbreviator_.shorten(node.name, fits));
        // A few letters of a name would only be noise.
        constexpr double leastForElision = 56;
        if (!canvas.label(line, name, style)) {
            if (line.width() < leastForElision) return;
            canvas.text(line, name, style);
        }
        if (!isHeader && tile.box.height() > 34)
            canvas.label(line.translated(0, line.height()), bytesText(node.bytes), {FontRole::Small, ink});
    }

    std::optional<Hit> hitAt(const TreemapTiles& tiles, QPointF point) const {
        std::optional<Hit> hit;
        std::optional<std::string> branch;
        for (const TreemapTile& tile : tiles) {
            if (!tile.box.contains(point)) continue;
            const HoldingTree::Node& node = tree_.nodes[tile.node];
            if (!branch && !node.fold) branch = node.path;
            const double share = 100 * static_cast<double>(node.bytes) / static_cast<double>(attribution_.arrayBytes);
            hit =
                Hit{{node.path, fmt::format("{}, {:.3g}% of this device's arrays", exactBytesText(node.bytes), share)},
                    {},
                    tile.box,
                    branch};
            if (!node.fold) continue;
            const HoldingFold& fold = tree_.folds[*node.fold];
            hit->focus.array = measured_->arrays()[fold.arrays.front()].path;
            if (fold.arrays.size() > 1) {
                hit->lines.push_back(
                    fmt::format("{} of {} each. The first:", countText(std::ssize(fold.arrays), "array"),
                                bytesText(fold.bytesEach)));
            }
            hit->lines.push_back(factsText(arrayFacts(*measured_, fold.arrays.front())));
        }
        return hit;
    }

    MeasuredCapturePtr measured_;
    Attribution attribution_;
    HoldingTree tree_;
    Frame frame_;
    std::vector<Tint> tints_;  ///< Per node: that of the largest array in it.
    std::array<int64_t, roleCount> roleBytes_{};
    PathAbbreviator abbreviator_;
};

}  // namespace

FigurePtr treemapFigure(MeasuredCapturePtr measured, Attribution attribution, HoldingTree tree, Frame frame) {
    return std::make_shared<TreemapFigure>(std::move(measured), std::move(attribution), std::move(tree),
                                           std::move(frame));
}

}  // namespace shardscope
