#pragma once

#include <QAbstractItemModel>
#include <QStyleOptionViewItem>
#include <QTreeView>
#include <unordered_map>
#include <vector>

#include "model/paths/abbreviator.h"

namespace shardscope {

/// An item model over numbered nodes, whose children are sorted only when they are first shown.
class TreeModel : public QAbstractItemModel {
public:
    using Node = int32_t;
    static constexpr Node root = 0;
    static constexpr int startsClosedRole = Qt::UserRole;

    static Node nodeAt(const QModelIndex& index) { return static_cast<Node>(index.internalId()); }
    /// A node's index, which is invalid for a node that is filtered out.
    QModelIndex indexOf(Node node, int column = 0) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    bool hasChildren(const QModelIndex& parent = {}) const override;
    void sort(int column, Qt::SortOrder order) override;

protected:
    virtual std::vector<Node> sortedChildren(Node node) const = 0;
    virtual Node parentOf(Node node) const = 0;
    virtual bool isLeaf(Node node) const = 0;

    /// Drops the sorted children. Call it between beginResetModel() and endResetModel().
    void forgetOrder(size_t nodes);

    int sortColumn_ = -1;
    bool isDescending_ = false;

private:
    const std::vector<Node>& childrenOf(Node node) const;

    mutable std::unordered_map<Node, std::vector<Node>> children_;
    mutable std::vector<int> rows_;
};

/// Sets up a view for a TreeModel of any size.
void setUpTree(QTreeView& tree, TreeModel& model, const QString& name);

/// A column's width for the rows near those in view, without the room that a header keeps for its sort arrow.
int snugWidth(const QTreeView& tree, int column, int most);

/// Opens levels from the top for as long as they fit in about a screen.
void expandWhatFits(QTreeView& tree);

/// Leaves levels out of the path in a cell until it fits.
void abbreviateCell(QStyleOptionViewItem& cell, const PathAbbreviator& abbreviator);

}  // namespace shardscope
