#include "widgets/views/findings/finding_card.h"

#include <QPainter>
#include <QScrollBar>

#include "model/core/wording.h"
#include "widgets/controls/appearance.h"
#include "widgets/controls/figure_view.h"
#include "widgets/theme/fonts.h"

namespace shardscope {

namespace {

constexpr int headingRole = FindingCard::subjectRole + 1;
constexpr int costRole = FindingCard::subjectRole + 2;
constexpr int severityRole = FindingCard::subjectRole + 3;
constexpr QMargins cardPadding(16, 7, 10, 8);
constexpr int cardWrapping = Qt::TextWordWrap;

}  // namespace

QListWidgetItem* FindingCard::itemFor(const Finding& finding) {
    auto* item = new QListWidgetItem(shardscope::displayText(finding.message));
    QString kind = shardscope::displayText(kindName(finding.kind)).replace('_', ' ');
    kind[0] = kind[0].toUpper();
    item->setData(subjectRole, kind + shardscope::displayText(finding.subject));
    item->setData(headingRole, kind);
    const std::string cost = finding.bytes > 0 ? bytesText(finding.bytes) + " · " : "";
    item->setData(costRole, shardscope::displayText(cost + std::string(severityName(finding.severity()))));
    item->setData(severityRole, static_cast<int>(finding.severity()));
    item->setToolTip(tooltipOf(
        {finding.subject, finding.bytes > 0 ? exactBytesText(finding.bytes) + " at stake" : finding.message}));
    return item;
}

void FindingCard::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const Theme& theme = themeOf(*list_);
    painter->save();
    if (option.state & QStyle::State_Selected) painter->fillRect(option.rect, option.palette.highlight());
    painter->fillRect(QRect(option.rect.bottomLeft(), QSize(option.rect.width(), 1)), theme.rule);
    const QRect room = option.rect.marginsRemoved(cardPadding);
    const std::array severityColors{theme.mutedInk, theme.warning, theme.danger};
    painter->fillRect(room.left() - 9, room.top(), 3, room.height(),
                      severityColors.at(index.data(severityRole).toInt()));
    painter->setPen(theme.mutedInk);
    if (room.width() > 17 * option.fontMetrics.height())
        painter->drawText(room, Qt::AlignRight, index.data(costRole).toString());
    painter->setPen(theme.ink);
    painter->drawText(room.adjusted(0, option.fontMetrics.height() + 2, 0, 0), cardWrapping, index.data().toString());
    QFont bold = option.font;
    bold.setWeight(QFont::DemiBold);
    painter->setFont(bold);
    painter->drawText(room, Qt::AlignLeft, index.data(headingRole).toString());
    painter->restore();
}

QSize FindingCard::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
    // A scroll bar may appear after the cards are measured.
    const QSize viewport = list_->maximumViewportSize() - QSize(list_->verticalScrollBar()->sizeHint().width(), 0);
    const QRect room = QRect({}, viewport).marginsRemoved(cardPadding);
    const int text = option.fontMetrics.boundingRect(room, cardWrapping, index.data().toString()).height();
    return QSize(room.width(), option.fontMetrics.height() + 2 + text).grownBy(cardPadding);
}

}  // namespace shardscope
