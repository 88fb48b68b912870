#pragma once

#include <QTreeView>

#include "widgets/views/arrays/arrays_model.h"

namespace shardscope {

/// Shows an ArraysModel without scrolling sideways: where the columns do not all fit, an array's type and spec go on a
/// second line under its name.
class ArraysTree : public QTreeView {
public:
    explicit ArraysTree(ArraysModel& model);

    /// Call it when the model has other rows.
    void fitColumns();
    void reset() override;

protected:
    void drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    void resizeEvent(QResizeEvent* event) override;

private:
    class Delegate;

    /// Empty for a row that has none.
    QString secondLine(const QModelIndex& index) const;

    ArraysModel& model_;
    bool isNarrow_ = true;
};

}  // namespace shardscope
