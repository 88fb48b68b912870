#pragma once

#include "widgets/controls/view_panel.h"
#include "widgets/views/arrays/arrays_tree.h"

namespace shardscope {

inline const Option arrayFilterOption{"--filter", "Filter arrays",
                                      "only those whose path, type or spec has all these words"};

/// The arrays as a tree in which like layers fold.
class ArraysPanel : public ViewPanel {
public:
    ArraysPanel(Session& session, const ViewSpecs& views);

    void focusFilter() { filter_->setFocus(Qt::ShortcutFocusReason); }

protected:
    void contentChanged() override;

private:
    void showOutline(OutlinePtr outline);

    void revealSelected();
    void chooseNode(TreeModel::Node node);

    ArraysModel model_;
    ArraysTree* tree_ = new ArraysTree(model_);
    QLineEdit* filter_ = textField("Filter arrays", "Filter by path, type or spec");
    bool isRevealing_ = false;
};

}  // namespace shardscope
