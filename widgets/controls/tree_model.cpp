#include "widgets/controls/tree_model.h"

#include <QHeaderView>
#include <deque>

namespace shardscope {

const std::vector<TreeModel::Node>& TreeModel::childrenOf(Node node) const {
    const auto [entry, isNew] = children_.try_emplace(node);
    if (isNew && !isLeaf(node)) {
        entry->second = sortedChildren(node);
        for (int row = 0; const Node child : entry->second) rows_[child] = row++;
    }
    return entry->second;
}

QModelIndex TreeModel::indexOf(Node node, int column) const {
    if (node == root) return {};
    childrenOf(parentOf(node));
    return rows_[node] < 0 ? QModelIndex() : createIndex(rows_[node], column, static_cast<quintptr>(node));
}

QModelIndex TreeModel::index(int row, int column, const QModelIndex& parent) const {
    if (!hasIndex(row, column, parent)) return {};
    return createIndex(row, column, static_cast<quintptr>(childrenOf(nodeAt(parent))[row]));
}

QModelIndex TreeModel::parent(const QModelIndex& child) const {
    return child.isValid() ? indexOf(parentOf(nodeAt(child))) : QModelIndex();
}

int TreeModel::rowCount(const QModelIndex& parent) const {
    return hasChildren(parent) ? static_cast<int>(childrenOf(nodeAt(parent)).size()) : 0;
}

bool TreeModel::hasChildren(const QModelIndex& parent) const {
    return parent.column() <= 0 && !rows_.empty() && !isLeaf(nodeAt(parent));
}

void TreeModel::sort(int column, Qt::SortOrder order) {
    emit layoutAboutToBeChanged({}, VerticalSortHint);
    sortColumn_ = column;
    isDescending_ = order == Qt::DescendingOrder;
    forgetOrder(rows_.size());
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex& old : before) after << indexOf(nodeAt(old), old.column());
    changePersistentIndexList(before, after);
    emit layoutChanged({}, VerticalSortHint);
}

void TreeModel::forgetOrder(size_t nodes) {
    children_.clear();
    rows_.assign(nodes, -1);
}

void setUpTree(QTreeView& tree, TreeModel& model, const QString& name) {
    tree.setModel(&model);
    tree.setAccessibleName(name);
    tree.setFrameShape(QFrame::NoFrame);
    tree.setUniformRowHeights(true);
    tree.setAllColumnsShowFocus(true);
    tree.setIndentation(14);
    tree.setTextElideMode(Qt::ElideMiddle);
    tree.setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    tree.header()->setResizeContentsPrecision(40);
    tree.header()->setMinimumSectionSize(24);
    tree.header()->setSortIndicator(-1, Qt::AscendingOrder);
    tree.header()->setSortIndicatorClearable(true);
    tree.setSortingEnabled(true);
}

int snugWidth(const QTreeView& tree, int column, int most) {
    const int heading =
        tree.fontMetrics().horizontalAdvance(tree.model()->headerData(column, Qt::Horizontal).toString());
    const int cells = static_cast<const QAbstractItemView&>(tree).sizeHintForColumn(column);
    return std::min(std::max(heading + 16, cells + 4), most);
}

void expandWhatFits(QTreeView& tree) {
    int spareRows = 36 - tree.model()->rowCount();
    for (std::deque<QModelIndex> open{{}}; !open.empty() && spareRows > 0; open.pop_front()) {
        for (int row = 0; row < tree.model()->rowCount(open.front()); ++row) {
            const QModelIndex child = tree.model()->index(row, 0, open.front());
            const int rows = tree.model()->rowCount(child);
            if (rows == 0 || rows > spareRows || child.data(TreeModel::startsClosedRole).toBool()) continue;
            tree.expand(child);
            spareRows -= rows;
            open.push_back(child);
        }
    }
}

void abbreviateCell(QStyleOptionViewItem& cell, const PathAbbreviator& abbreviator) {
    constexpr int padding = 14;
    const auto fits = [&](const std::string& form) {
        return cell.fontMetrics.horizontalAdvance(QString::fromStdString(form)) <= cell.rect.width() - padding;
    };
    cell.text = QString::fromStdString(abbreviator.shorten(cell.text.toStdString(), fits));
}

}  // namespace shardscope
