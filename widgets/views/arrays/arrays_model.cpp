#include "widgets/views/arrays/arrays_model.h"

#include <fmt/format.h>

#include "model/core/wording.h"
#include "widgets/charts/captions.h"
#include "widgets/theme/fonts.h"

namespace shardscope {

namespace {

using OutlineColumn = ArrayOutline::Column;

constexpr std::array<std::pair<const char*, const char*>, 7> arrayColumns{{
    {"path", "Numbered siblings that are alike fold into one row, with their count and their sums"},
    {"shape", "Sorts by the number of elements"},
    {"dtype", "The type of an element"},
    {"spec", "The mesh axes that split each axis"},
    {"bytes", "The array once"},
    {"/ device", "Bytes on the device that has most of it"},
    {"copies", "How many devices hold the same shard"},
}};

std::string perDeviceText(const ArrayOutline::Node& node, const Array* array) {
    if (array && !array->takesDeviceMemory() && !array->isTransient())
        return array->isOffloaded() ? "on host" : "alias";
    return node.perDevice < 0 ? "?" : (node.perDeviceIsExact ? "" : "≤ ") + bytesText(node.perDevice);
}

}  // namespace

void ArraysModel::show(OutlinePtr outline, const std::string& filter) {
    beginResetModel();
    outline_ = std::move(outline);
    matches_ = outline_ && !filter.empty() ? std::optional(outline_->matching(filter)) : std::nullopt;
    abbreviator_ = {};
    constexpr size_t mostSampled = 500;
    const size_t rows = matches_ ? matches_->size() : outline_ ? outline_->size() : 0;
    for (size_t row = 0; row < std::min(rows, mostSampled); ++row)
        abbreviator_.add(
            textOf((*outline_)[matches_ ? (*matches_)[row] : static_cast<Node>(row)], OutlineColumn::Name));
    forgetOrder(outline_ ? outline_->size() : 0);
    endResetModel();
}

int ArraysModel::columnCount(const QModelIndex& /*parent*/) const {
    return arrayColumns.size();
}

QVariant ArraysModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    if (role == Qt::DisplayRole) return arrayColumns.at(section).first;
    if (role == Qt::ToolTipRole) return arrayColumns.at(section).second;
    if (role != Qt::TextAlignmentRole) return {};
    return ((static_cast<OutlineColumn>(section) >= OutlineColumn::Bytes ? Qt::AlignRight : Qt::AlignLeft) |
            Qt::AlignVCenter)
        .toInt();
}

QVariant ArraysModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const ArrayOutline::Node& node = (*outline_)[nodeAt(index)];
    if (role == Qt::DisplayRole) return displayText(textOf(node, static_cast<OutlineColumn>(index.column())));
    if (role == Qt::ToolTipRole) return tooltipOf(factsOf(node));
    if (role == typeAndSpecRole && node.array >= 0) {
        const ArrayRow row(node.array);
        const std::string count = node.arrays > 1 ? countText(node.arrays) + " × " : "";
        return displayText(count + outline_->measured().arrays()[row].typeLabel() + "  " + outline_->spec(row));
    }
    if (role == startsClosedRole) return node.array >= 0;
    return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : QVariant();
}

std::string ArraysModel::textOf(const ArrayOutline::Node& node, OutlineColumn column) const {
    const Array* array = node.array >= 0 ? &outline_->measured().arrays()[node.array] : nullptr;
    switch (column) {
        case OutlineColumn::Name:
            return array && isFlat() ? array->path : node.name;
        case OutlineColumn::Shape:
            if (array && node.arrays > 1) return fmt::format("{} × {}", countText(node.arrays), array->shapeLabel());
            return array ? array->shapeLabel() : "";
        case OutlineColumn::Dtype:
            return array ? shortName(array->dtype) : "";
        case OutlineColumn::Spec:
            return array ? outline_->spec(ArrayRow(node.array)) : "";
        case OutlineColumn::Bytes:
            return node.bytes < 0 ? "?" : bytesText(node.bytes);
        case OutlineColumn::PerDevice:
            return perDeviceText(node, array);
        case OutlineColumn::Copies:
            if (array && node.copies < 0) return "?";
            return array && node.copies > 1 ? "×" + countText(node.copies) : "";
    }
    return {};
}

std::vector<std::string> ArraysModel::factsOf(const ArrayOutline::Node& node) const {
    if (node.array >= 0 && node.arrays == 1) {
        std::vector<std::string> facts = arrayFacts(outline_->measured(), ArrayRow(node.array));
        facts.insert(facts.begin(), outline_->measured().arrays()[node.array].path);
        return facts;
    }
    std::vector<std::string> facts{node.name, countText(node.arrays, "array") + (node.array >= 0 ? ", all alike" : "")};
    if (node.bytes >= 0) facts.push_back(exactBytesText(node.bytes) + " in all");
    if (node.perDevice >= 0)
        facts.push_back((node.perDeviceIsExact ? "" : "at most ") + exactBytesText(node.perDevice) + " on one device");
    return facts;
}

std::vector<TreeModel::Node> ArraysModel::sortedChildren(Node node) const {
    std::vector<Node> children = matches_ ? *matches_ : (*outline_)[node].children;
    if (sortColumn_ >= 0) outline_->sort(children, {static_cast<OutlineColumn>(sortColumn_), isDescending_});
    return children;
}

bool ArraysModel::isLeaf(Node node) const {
    return matches_ ? node != root || matches_->empty() : (*outline_)[node].children.empty();
}

}  // namespace shardscope
