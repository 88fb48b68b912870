#include "model/analysis/memory/holding_folds.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "model/paths/levels.h"
#include "model/paths/name_tree.h"
#include "model/paths/path_pattern.h"

namespace shardscope {
namespace {

bool liesUnder(std::string_view path, std::string_view branch) {
    if (branch.empty() || !path.starts_with(branch)) return false;
    size_t end = levelEnd(path, 0);
    while (end < branch.size()) end = levelEnd(path, end + 1);
    return end == branch.size();
}

/// Adds the node for `from`, and all below it. Its name begins at `nameStart` in its path.
size_t addHoldingNode(HoldingTree& tree, const NameTree& names, const NameTree::Node* from, size_t nameStart) {
    const bool isRoot = tree.nodes.empty();
    // The root keeps a lone array as its child, since only children are drawn.
    while (from->children.size() == 1 && !(isRoot && names.nodes[from->children.front()].array >= 0))
        from = &names.nodes[from->children.front()];
    const size_t place = tree.nodes.size();
    tree.nodes.emplace_back();
    HoldingTree::Node node{std::string(from->path.substr(nameStart)), std::string(from->path)};
    if (from->array >= 0) {
        node.fold = from->array;
        node.bytes = tree.folds[from->array].bytes();
    }
    for (const int32_t child : from->children) {
        const NameTree::Node& next = names.nodes[child];
        node.children.push_back(addHoldingNode(tree, names, &next, next.path.size() - next.name.size()));
        node.bytes += tree.nodes[node.children.back()].bytes;
    }
    std::ranges::stable_sort(node.children, std::greater(), [&](size_t child) { return tree.nodes[child].bytes; });
    tree.nodes[place] = std::move(node);
    return place;
}

}  // namespace

std::vector<HoldingFold> foldHoldings(const MeasuredCapture& measured, std::span<const Holding> holdings) {
    std::vector<std::string_view> paths;
    std::vector<int64_t> kinds;
    std::map<std::pair<int64_t, Role>, int64_t> kindNumbers;
    for (const Holding& holding : holdings) {
        const Array& array = measured.arrays()[holding.array];
        paths.emplace_back(array.path);
        kinds.push_back(kindNumbers.try_emplace({holding.bytes, array.role}, kindNumbers.size()).first->second);
    }
    std::vector<HoldingFold> folds;
    for (auto& [name, members] : foldPaths(paths, kinds)) {
        HoldingFold fold{std::move(name), {}, holdings[members.front()].bytes};
        for (const size_t member : members) fold.arrays.push_back(holdings[member].array);
        folds.push_back(std::move(fold));
    }
    std::ranges::stable_sort(folds, std::greater(), &HoldingFold::bytes);
    return folds;
}

HoldingTree holdingTree(const MeasuredCapture& measured, std::span<const Holding> holdings, std::string_view branch) {
    std::vector<Holding> chosen;
    std::ranges::copy_if(holdings, std::back_inserter(chosen), [&](const Holding& holding) {
        return liesUnder(measured.arrays()[holding.array].path, branch);
    });
    HoldingTree tree{.folds = foldHoldings(measured, chosen.empty() ? holdings : chosen), .isWhole = chosen.empty()};
    const auto isOutside = [&](const HoldingFold& fold) { return !liesUnder(fold.path, branch); };
    if (tree.isWhole && !std::ranges::all_of(tree.folds, isOutside)) {
        std::erase_if(tree.folds, isOutside);
        tree.isWhole = false;
    }

    std::vector<Array> named;
    named.reserve(tree.folds.size());
    for (const HoldingFold& fold : tree.folds) named.push_back({.path = fold.path});
    std::vector<ArrayRow> rows(named.size());
    std::iota(rows.begin(), rows.end(), ArrayRow(0));
    const NameTree names = unsortedNameTree(named, rows);
    addHoldingNode(tree, names, names.nodes.data(), 0);
    return tree;
}

}  // namespace shardscope
