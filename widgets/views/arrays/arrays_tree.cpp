#include "widgets/views/arrays/arrays_tree.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include "model/core/wording.h"
#include "model/viewmodel/brief_spec.h"
#include "widgets/controls/appearance.h"
#include "widgets/theme/fonts.h"

namespace shardscope {
namespace {

int sectionOf(ArrayOutline::Column column) {
    return static_cast<int>(column);
}

}  // namespace

class ArraysTree::Delegate : public QStyledItemDelegate {
public:
    explicit Delegate(ArraysTree* tree) : QStyledItemDelegate(tree), tree_(tree) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const int more = tree_->secondLine(index).isEmpty() ? 0 : qRound(lineHeight(FontRole::Small));
        return QStyledItemDelegate::sizeHint(option, index) + QSize(0, more);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->displayAlignment = (option->displayAlignment & Qt::AlignHorizontal_Mask) | Qt::AlignTop;
        if (index.column() == 0) abbreviateCell(*option, tree_->model_.abbreviator());
    }

private:
    ArraysTree* tree_;
};

ArraysTree::ArraysTree(ArraysModel& model) : model_(model) {
    setUpTree(*this, model, "Arrays");
    // Scrolling by pixels would measure every row of a long list.
    setVerticalScrollMode(ScrollPerItem);
    setItemDelegate(new Delegate(this));
    setIndentation(12);
    header()->setStretchLastSection(false);
}

void ArraysTree::reset() {
    // To place a row among rows of unequal height, Qt measures all those between it and the screen.
    constexpr size_t mostUnequalRows = 5000;
    setUniformRowHeights(model_.isFlat() || (model_.outline() && model_.outline()->size() > mostUnequalRows));
    QTreeView::reset();
}

QString ArraysTree::secondLine(const QModelIndex& index) const {
    if (!isNarrow_) return {};
    const ArrayOutline::Node& node = (*model_.outline())[TreeModel::nodeAt(index)];
    if (node.array < 0 && uniformRowHeights()) return QString::fromStdString(countText(node.arrays, "array"));
    return index.data(ArraysModel::typeAndSpecRole).toString();
}

void ArraysTree::fitColumns() {
    using enum ArrayOutline::Column;
    constexpr int leastForPaths = 170;
    constexpr int leastForAll = 700;
    const bool wasNarrow = std::exchange(isNarrow_, width() < leastForAll);
    int spare = viewport()->width();
    for (const ArrayOutline::Column column : {PerDevice, Copies, Shape, Dtype, Bytes, Spec}) {
        const int section = sectionOf(column);
        setColumnHidden(section, isNarrow_ && column != PerDevice && column != Copies);
        if (isColumnHidden(section)) continue;
        setColumnWidth(section, snugWidth(*this, section, column == Spec ? std::max(spare - leastForPaths, 80) : 150));
        spare -= columnWidth(section);
    }
    setColumnWidth(sectionOf(Name), std::max(spare, 80));
    if (wasNarrow != isNarrow_) scheduleDelayedItemsLayout();
}

void ArraysTree::drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    QTreeView::drawRow(painter, option, index);
    QString text = secondLine(index);
    if (text.isEmpty()) return;
    constexpr int textInset = 3;
    const QRect name = visualRect(index.siblingAtColumn(0));
    const QRect line(QPoint(name.left() + textInset, name.top()), QPoint(viewport()->width() - 2, name.bottom() - 3));
    painter->save();
    painter->setFont(fontOf(FontRole::Small));
    if (painter->fontMetrics().horizontalAdvance(text) > line.width())
        text = QString::fromStdString(withShortPlacements(text.toStdString()));
    painter->setPen(selectionModel()->isSelected(index) ? palette().highlightedText().color()
                                                        : themeOf(*this).mutedInk);
    painter->drawText(line, Qt::AlignBottom, painter->fontMetrics().elidedText(text, Qt::ElideRight, line.width()));
    painter->restore();
}

void ArraysTree::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    fitColumns();
}

}  // namespace shardscope
