#pragma once

#include "model/viewmodel/array_outline.h"
#include "widgets/controls/tree_model.h"

namespace shardscope {

using OutlinePtr = std::shared_ptr<const ArrayOutline>;

/// An outline as a tree or, while it is filtered, as a flat list of paths.
class ArraysModel : public TreeModel {
public:
    /// `bf16[4096,1024]  P(data)`, for the row of an array.
    static constexpr int typeAndSpecRole = startsClosedRole + 1;

    const PathAbbreviator& abbreviator() const { return abbreviator_; }

    /// The outline that is shown, which may be null.
    const OutlinePtr& outline() const { return outline_; }
    void show(OutlinePtr outline, const std::string& filter);
    bool isFlat() const { return matches_.has_value(); }

    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    QVariant data(const QModelIndex& index, int role) const override;

protected:
    std::vector<Node> sortedChildren(Node node) const override;
    Node parentOf(Node node) const override { return isFlat() ? root : (*outline_)[node].parent; }
    bool isLeaf(Node node) const override;

private:
    std::string textOf(const ArrayOutline::Node& node, ArrayOutline::Column column) const;
    std::vector<std::string> factsOf(const ArrayOutline::Node& node) const;

    OutlinePtr outline_;
    PathAbbreviator abbreviator_;
    std::optional<std::vector<Node>> matches_;
};

}  // namespace shardscope
