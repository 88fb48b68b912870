#include "widgets/figures/simple_figures.h"

namespace shardscope {
namespace {

class MessageFigure : public Figure {
public:
    MessageFigure(std::string heading, std::string detail, std::optional<Frame> frame)
        : heading_(std::move(heading)), detail_(std::move(detail)), frame_(std::move(frame)) {}

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        drawMessage(canvas, frame_ ? drawFrame(canvas, bounds, *frame_) : bounds, heading_, detail_);
    }

private:
    std::string heading_;
    std::string detail_;
    std::optional<Frame> frame_;
};

class SplitFigure : public Figure {
public:
    SplitFigure(Qt::Orientation orientation, std::vector<FigurePart> parts)
        : orientation_(orientation), parts_(std::move(parts)) {}

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        double total = 0;
        for (const FigurePart& part : parts_) total += part.share;
        const bool isRow = orientation_ == Qt::Horizontal;
        QPointF corner = bounds.topLeft();
        for (const FigurePart& part : parts_) {
            const double share = part.share / total;
            const QRectF box(corner,
                             QSizeF(bounds.width() * (isRow ? share : 1), bounds.height() * (isRow ? 1 : share)));
            if (&part != &parts_.front())
                canvas.line(corner, isRow ? box.bottomLeft() : box.topRight(), canvas.theme().rule);
            part.figure->draw(canvas, box);
            corner = isRow ? box.topRight() : box.bottomLeft();
        }
        canvas.scene().zoomArea = {};
    }

private:
    Qt::Orientation orientation_;
    std::vector<FigurePart> parts_;
};

}  // namespace

FigurePtr messageFigure(std::string heading, std::string detail, std::optional<Frame> frame) {
    return std::make_shared<MessageFigure>(std::move(heading), std::move(detail), std::move(frame));
}

FigurePtr splitFigure(Qt::Orientation orientation, std::vector<FigurePart> parts) {
    return std::make_shared<SplitFigure>(orientation, std::move(parts));
}

void drawCellText(Canvas& canvas, const QRectF& cell, const std::vector<std::string>& names,
                  std::vector<std::string> details, const QColor& ink) {
    const double width = cell.width() - 4;
    const Type largest = cell.height() > 84 && width > 84 ? Type::Large
                         : cell.height() > 22             ? Type::Strong
                                                          : Type::Small;
    for (const std::string& name : names) {
        const Type type = textWidth(name, largest) <= width ? largest : Type::Small;
        if (textWidth(name, type) > width) continue;
        std::erase_if(details, [&](const std::string& detail) {
            return detail.empty() || detail == name || textWidth(detail, Type::Small) > width;
        });
        const double small = lineHeight(Type::Small);
        const double spare = std::max(0.0, cell.height() - lineHeight(type) - 2);
        details.resize(std::min(details.size(), static_cast<size_t>(spare / small)));
        const double height = lineHeight(type) + small * static_cast<double>(details.size());
        QRectF row(cell.left(), cell.center().y() - height / 2, cell.width(), lineHeight(type));
        if (cell.height() < 12) return;
        canvas.label(row, name, {type, ink, Qt::AlignHCenter});
        for (const std::string& detail : details) {
            row = QRectF(row.bottomLeft(), QSizeF(row.width(), small));
            canvas.label(row, detail, {Type::Small, ink, Qt::AlignHCenter});
        }
        return;
    }
}

}  // namespace shardscope
