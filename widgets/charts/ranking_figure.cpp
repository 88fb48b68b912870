#include "widgets/charts/ranking_figure.h"

#include "model/core/wording.h"
#include "model/paths/abbreviator.h"
#include "widgets/canvas/axis.h"

namespace shardscope {
namespace {

class RankingFigure : public Figure {
public:
    RankingFigure(Frame frame, std::vector<RankedRow> rows) : frame_(std::move(frame)), rows_(std::move(rows)) {
        constexpr size_t mostInSight = 200;
        for (const RankedRow& row : std::span(rows_).first(std::min(rows_.size(), mostInSight)))
            abbreviator_.add(row.label);
    }

    void draw(Canvas& canvas, const QRectF& bounds) const override {
        const QRectF room = drawFrame(canvas, bounds, frame_);
        const double pitch = std::clamp(room.height() / static_cast<double>(rows_.size()), 18.0, 28.0);
        const auto places = static_cast<size_t>(std::max(0.0, room.height() + 0.01) / pitch);
        if (places == 0) return;
        const auto shown = std::span(rows_).first(rows_.size() <= places ? rows_.size() : places - 1);
        double labelWidth = 0;
        double valueWidth = 0;
        Scale bars{0, 1};
        for (const RankedRow& row : shown) {
            labelWidth = std::min(std::max(labelWidth, textWidth(row.label, FontRole::Body) + 1), room.width() * 0.45);
            valueWidth = std::max(valueWidth, textWidth(row.valueText, FontRole::Body) + 1);
            bars.from = std::min(bars.from, static_cast<double>(row.value));
            bars.to = std::max(bars.to, static_cast<double>(row.value));
        }
        bars.start = room.left() + labelWidth + 10;
        bars.stop = std::max(bars.start, room.right() - valueWidth - 10);
        QRectF line(room.topLeft(), QSizeF(room.width(), pitch));
        for (const RankedRow& row : shown) {
            const auto fits = [&](const std::string& form) { return textWidth(form, FontRole::Body) <= labelWidth; };
            canvas.text({line.topLeft(), QSizeF(labelWidth, pitch)}, abbreviator_.shorten(row.label, fits),
                        {.elision = Qt::ElideMiddle});
            const QRectF bar =
                QRectF(QPointF(bars(0), line.top() + 3), QPointF(bars(row.value), line.bottom() - 3)).normalized();
            const bool isNeutral = row.tint.kind == Tint::Kind::Neutral;
            canvas.fill(bar, canvas.theme().fill(row.tint));
            if (isNeutral) canvas.hatch(bar, translucent(canvas.theme().mutedInk, 0.4));
            canvas.text({QPointF(bar.right() + 8, line.top()), line.bottomRight()}, row.valueText,
                        {.color = canvas.theme().mutedInk});
            canvas.onHit(line, [&row, line](QPointF) {
                return Hit{{row.label, row.valueText}, {.array = row.array}, line};
            });
            line.translate(0, pitch);
        }
        if (shown.size() < rows_.size()) {
            canvas.text(line, "and " + countText(std::ssize(rows_) - std::ssize(shown)) + " more",
                        {.color = canvas.theme().mutedInk});
        }
    }

private:
    Frame frame_;
    std::vector<RankedRow> rows_;
    PathAbbreviator abbreviator_;
};

}  // namespace

FigurePtr rankingFigure(Frame frame, std::vector<RankedRow> rows) {
    return std::make_shared<RankingFigure>(std::move(frame), std::move(rows));
}

}  // namespace shardscope
