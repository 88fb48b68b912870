#include "model/arrangement/name_tree.h"

#include <fmt/format.h>

#include <charconv>
#include <map>
#include <unordered_map>

#include "model/core/wording.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

/// Levels past this stay in the leaf's name, which bounds the depth of every walk over the tree.
constexpr int deepestLevel = 48;

/// A name cut around one of its numbers.
struct Numbered {
    std::string_view before;
    std::string_view digits;
    std::string_view after;
};

/// The first number is taken to be the layer's in a dotted name (`layers.3.fc1`), and the last in any other.
Numbered aroundNumber(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    const size_t inside =
        name.find('.') == std::string_view::npos ? name.find_last_of(digits) : name.find_first_of(digits);
    if (inside == std::string_view::npos) return {name};
    const size_t start = name.find_last_not_of(digits, inside) + 1;
    const size_t stop = std::min(name.find_first_not_of(digits, inside), name.size());
    if (stop - start > 18) return {name};
    return {name.substr(0, start), name.substr(start, stop - start), name.substr(stop)};
}

int64_t numberIn(std::string_view digits) {
    int64_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
}

std::string foldName(const std::vector<Numbered>& members) {
    constexpr size_t mostRuns = 4;
    std::vector<std::string> runs;
    for (size_t first = 0, last = 0; first < members.size(); first = ++last) {
        while (last + 1 < members.size() && numberIn(members[last + 1].digits) == numberIn(members[last].digits) + 1)
            ++last;
        runs.push_back(last == first ? std::string(members[first].digits)
                                     : fmt::format("{}..{}", members[first].digits, members[last].digits));
    }
    if (runs.size() > mostRuns) runs = {runs[0], runs[1], "…", runs.back()};
    return fmt::format("{}{{{}}}{}", members[0].before, fmt::join(runs, ","), members[0].after);
}

/// Numbers shardings so that equal ones get the same number, whichever file or group they came from.
class ShardingNumbers {
public:
    size_t of(const Sharding* sharding) {
        const auto [known, isNew] = numbers_.try_emplace(sharding, numbers_.size());
        if (!isNew || !sharding) return known->second;
        const auto& devices = sharding->devices();
        auto& candidates = bySpec_[{specText(sharding), devices.empty() ? -1 : devices.front()}];
        const auto equal = std::ranges::find_if(candidates, [&](auto* other) { return other->form == sharding->form; });
        if (equal != candidates.end()) known->second = numbers_.at(*equal);
        // Comparing with every earlier one would be quadratic where all differ.
        else if (candidates.size() < 64)
            candidates.push_back(sharding);
        return known->second;
    }

private:
    std::unordered_map<const Sharding*, size_t> numbers_;
    std::map<std::pair<std::string, DeviceId>, std::vector<const Sharding*>> bySpec_;
};

void findKinds(NameTree& tree, const std::vector<Array>& arrays) {
    ShardingNumbers shardings;
    std::unordered_map<std::string, int32_t> kinds;
    for (auto node = tree.nodes.rbegin(); node != tree.nodes.rend(); ++node) {
        std::string key;
        if (node->array >= 0) {
            const Array& array = arrays[node->array];
            key = fmt::format("/{} {} {} {}", array.typeLabel(), shardings.of(array.sharding.get()), array.memoryKind,
                              array.aliasOf >= 0);
        }
        for (const int32_t child : node->children) {
            fmt::format_to(std::back_inserter(key), "{}:{}/", tree.nodes[child].kind, tree.nodes[child].name);
        }
        node->kind = kinds.try_emplace(std::move(key), kinds.size()).first->second;
    }
}

}  // namespace

NameTree nameTree(const std::vector<Array>& arrays) {
    NameTree tree{{{}}};
    std::unordered_map<std::string_view, int32_t> branches;
    const auto addChild = [&](int32_t parent, std::string_view name, int64_t array) {
        tree.nodes[parent].children.push_back(static_cast<int32_t>(tree.nodes.size()));
        tree.nodes.push_back({name, array});
    };
    for (size_t row = 0; row < arrays.size(); ++row) {
        const std::string_view path = arrays[row].path;
        int32_t parent = 0;
        size_t start = 0;
        for (int level = 0; level < deepestLevel; ++level) {
            const size_t slash = path.find('/', start);
            if (slash == std::string_view::npos) break;
            const auto [branch, isNew] = branches.try_emplace(path.substr(0, slash), tree.nodes.size());
            if (isNew) addChild(parent, path.substr(start, slash - start), -1);
            parent = branch->second;
            start = slash + 1;
        }
        addChild(parent, path.substr(start), static_cast<int64_t>(row));
    }
    for (NameTree::Node& node : tree.nodes) {
        std::ranges::stable_sort(node.children, naturalLess, [&](int32_t child) { return tree.nodes[child].name; });
    }
    findKinds(tree, arrays);
    return tree;
}

std::vector<Fold> foldChildren(const NameTree& tree, const NameTree::Node& parent) {
    std::vector<Fold> folds;
    std::map<std::tuple<int32_t, std::string_view, std::string_view>, size_t> foldOfPattern;
    for (size_t place = 0; place < parent.children.size(); ++place) {
        const NameTree::Node& child = tree.nodes[parent.children[place]];
        const Numbered name = aroundNumber(child.name);
        size_t fold = folds.size();
        if (!name.digits.empty())
            fold = foldOfPattern.try_emplace({child.kind, name.before, name.after}, fold).first->second;
        if (fold == folds.size()) folds.push_back({std::string(child.name)});
        folds[fold].places.push_back(place);
    }
    for (Fold& fold : folds) {
        if (fold.places.size() == 1) continue;
        std::vector<Numbered> members;
        members.reserve(fold.places.size());
        for (const size_t place : fold.places) members.push_back(aroundNumber(tree.nodes[parent.children[place]].name));
        fold.name = foldName(members);
    }
    return folds;
}

}  // namespace shardscope
