#include "widgets/controls/rows_view.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <cmath>
#include <span>

#include "model/core/wording.h"
#include "widgets/controls/appearance.h"
#include "widgets/controls/figure_view.h"
#include "widgets/controls/tree_model.h"
#include "widgets/theme/fonts.h"

namespace shardscope {
namespace {

/// A table holds real numbers as text.
std::optional<double> realIn(const Table::Cell& cell) {
    const auto* text = std::get_if<std::string>(&cell);
    bool isNumber = false;
    const double value = text ? QByteArray::fromRawData(text->data(), std::ssize(*text)).toDouble(&isNumber) : 0;
    return isNumber && !std::isnan(value) ? std::optional(value) : std::nullopt;
}

bool cellLess(const Table::Cell& a, const Table::Cell& b) {
    if (a.index() != b.index()) return a.index() < b.index();
    if (const auto x = realIn(a), y = realIn(b); x || y) return x < y;
    if (const auto* text = std::get_if<std::string>(&a)) return naturalLess(*text, std::get<std::string>(b));
    if (const auto* bytes = std::get_if<Bytes>(&a)) return bytes->count < std::get<Bytes>(b).count;
    return std::holds_alternative<int64_t>(a) && std::get<int64_t>(a) < std::get<int64_t>(b);
}

}  // namespace

/// A row's node is its number plus one.
class RowsView::Model : public TreeModel {
public:
    explicit Model(RowsView* view) : view_(view) { setParent(view); }

    const Rows& rows() const { return *rows_; }
    const PathAbbreviator& abbreviator() const { return abbreviator_; }

    void setRows(std::shared_ptr<const Rows> rows) {
        beginResetModel();
        rows_ = std::move(rows);
        const size_t nodes = rows_->table.rows.size() + 1;
        under_.assign(rows_->parents.empty() ? 1 : nodes, {});
        for (Node node = 1; std::cmp_less(node, nodes); ++node) under_[parentOf(node)].push_back(node);
        constexpr size_t mostSampled = 500;
        abbreviator_ = {};
        for (const auto& row : std::span(rows_->table.rows).first(std::min(nodes - 1, mostSampled)))
            abbreviator_.add(cellText(row.front()));
        forgetOrder(nodes);
        endResetModel();
    }

    int columnCount(const QModelIndex& /*parent*/) const override {
        return static_cast<int>(rows_->table.header.size());
    }

    QVariant headerData(int column, Qt::Orientation /*orientation*/, int role) const override {
        if (column >= columnCount({})) return {};
        if (role == Qt::DisplayRole) return displayText(rows_->table.header[column]);
        if (role != Qt::TextAlignmentRole || rows_->table.rows.empty()) return {};
        const bool isText = std::holds_alternative<std::string>(rows_->table.rows.back()[column]);
        return ((isText ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const Table::Cell& cell = cellOf(nodeAt(index), index.column());
        const auto* bytes = std::get_if<Bytes>(&cell);
        if (role == Qt::DisplayRole || role == Qt::EditRole) return displayText(cellText(cell));
        if (role == Qt::ToolTipRole) return tooltipOf({bytes ? exactBytesText(bytes->count) : cellText(cell)});
        if (role != Qt::TextAlignmentRole || std::holds_alternative<std::string>(cell)) return {};
        return (Qt::AlignRight | Qt::AlignVCenter).toInt();
    }

    Qt::ItemFlags flags(const QModelIndex& index) const override {
        return TreeModel::flags(index).setFlag(Qt::ItemIsEditable, index.column() == rows_->editableColumn);
    }

    /// The rows stay as they are: whoever made them makes new ones.
    bool setData(const QModelIndex& index, const QVariant& value, int /*role*/) override {
        if (value != data(index, Qt::EditRole)) emit view_->edited(nodeAt(index) - 1, value.toString().toStdString());
        return false;
    }

protected:
    std::vector<Node> sortedChildren(Node node) const override {
        std::vector<Node> children = under_[node];
        if (sortColumn_ < 0 || sortColumn_ >= columnCount({})) return children;
        std::ranges::stable_sort(children, [&](Node a, Node b) {
            return cellLess(cellOf(isDescending_ ? b : a, sortColumn_), cellOf(isDescending_ ? a : b, sortColumn_));
        });
        return children;
    }
    Node parentOf(Node node) const override { return rows_->parents.empty() ? root : rows_->parents[node - 1] + 1; }
    bool isLeaf(Node node) const override { return node >= std::ssize(under_) || under_[node].empty(); }

private:
    const Table::Cell& cellOf(Node node, int column) const { return rows_->table.rows[node - 1][column]; }

    RowsView* view_;
    std::shared_ptr<const Rows> rows_ = std::make_shared<const Rows>();
    std::vector<std::vector<Node>> under_;
    PathAbbreviator abbreviator_;
};

class RowsView::BarDelegate : public QStyledItemDelegate {
public:
    explicit BarDelegate(RowsView* view) : QStyledItemDelegate(view), view_(view) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const auto& bars = view_->model_->rows().bars;
        if (!bars.empty()) {
            const auto [length, tint] = bars[TreeModel::nodeAt(index) - 1];
            QRectF bar = option.rect.adjusted(0, 1, 0, -1);
            bar.setWidth(std::max(2.0, bar.width() * length));
            painter->fillRect(bar, translucent(themeOf(*view_).fill(tint), 0.45));
        }
        QStyledItemDelegate::paint(painter, option, index);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        abbreviateCell(*option, view_->model_->abbreviator());
    }

private:
    RowsView* view_;
};

RowsView::RowsView(const QString& name) : model_(new Model(this)) {
    setUpTree(*this, *model_, name);
    setEditTriggers(DoubleClicked | EditKeyPressed | SelectedClicked);
    setItemDelegateForColumn(0, new BarDelegate(this));
    header()->setStretchLastSection(false);
}

void RowsView::setRows(std::shared_ptr<const Rows> rows) {
    setRootIsDecorated(!rows->parents.empty());
    model_->setRows(std::move(rows));
    expandWhatFits(*this);
    fitColumns();
}

void RowsView::fitColumns() {
    int spare = viewport()->width();
    for (int column = 1; column < header()->count(); ++column) {
        setColumnWidth(column, snugWidth(*this, column, 260));
        spare -= columnWidth(column);
    }
    setColumnWidth(0, std::max(spare, header()->count() > 2 ? 150 : 60));
}

void RowsView::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    fitColumns();
}

void RowsView::showRow(std::optional<size_t> row, bool scrolls) {
    setAutoScroll(scrolls);
    const QScopedValueRollback showing(isShowingRow_, true);
    setCurrentIndex(row ? model_->indexOf(static_cast<TreeModel::Node>(*row) + 1) : QModelIndex());
    setAutoScroll(true);
}

void RowsView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
    QTreeView::selectionChanged(selected, deselected);
    if (!selected.isEmpty() && !isShowingRow_) emit rowChosen(TreeModel::nodeAt(selected.front().topLeft()) - 1);
}

}  // namespace shardscope
