#include "model/viewmodel/array_outline.h"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "model/core/text.h"
#include "model/paths/levels.h"
#include "model/paths/name_search.h"
#include "model/paths/name_tree.h"
#include "model/viewmodel/brief_spec.h"

namespace shardscope {

class ArrayOutline::Builder {
public:
    Builder(ArrayOutline& outline, const Job& job)
        : outline_(outline), arrays_(outline.measured().arrays()), tree_(nameTree(arrays_)), job_(job) {}

    void build() {
        outline_.leaves_.resize(arrays_.size());
        add(root, "", {0}, std::nullopt, 0);
        listInOrder(tree_.nodes[0]);
        for (auto node = static_cast<NodeId>(outline_.size()) - 1; node > root; --node) addToParent(node);
    }

private:
    /// `alike` are the tree's nodes that the new one stands for. `foldLevel` is the level of the outermost fold.
    void add(NodeId parent, std::string name, std::vector<int32_t> alike, std::optional<int> foldLevel, int level) {
        job_.checkCancelled();
        std::vector<Fold> folds = foldChildren(tree_, tree_.nodes[alike.front()]);
        // A chain of levels with one row each takes one row.
        for (; level > 0 && folds.size() == 1; ++level) {
            const size_t separator = tree_.nodes[alike.front()].path.size();
            alike = membersOf(folds.front(), alike);
            name += tree_.nodes[alike.front()].path[separator] + folds.front().name;
            if (!foldLevel && alike.size() > 1) foldLevel = level;
            folds = foldChildren(tree_, tree_.nodes[alike.front()]);
        }
        const NameTree::Node& first = tree_.nodes[alike.front()];
        const NodeId node = append(parent, std::move(name), first.array, alike.size() == 1);
        if (first.array >= 0 && alike.size() > 1) {
            for (const int32_t member : alike) {
                const int64_t array = tree_.nodes[member].array;
                append(node, std::string(pathFromLevel(arrays_[array].path, foldLevel.value_or(0))), array, true);
            }
        }
        for (Fold& fold : folds) {
            const std::vector<int32_t> members = membersOf(fold, alike);
            add(node, std::move(fold.name), members, foldLevel || members.size() == 1 ? foldLevel : level, level + 1);
        }
    }

    std::vector<int32_t> membersOf(const Fold& fold, const std::vector<int32_t>& parents) const {
        std::vector<int32_t> members;
        for (const int32_t parent : parents) {
            for (const size_t place : fold.places) members.push_back(tree_.nodes[parent].children[place]);
        }
        return members;
    }

    /// Arrays with the same result have their largest shards on the same device, so their sum is a real device's.
    const void* placeOf(const Sharding* sharding) const {
        if (!sharding) return nullptr;
        if (sharding->onMesh()) return sharding->onMesh()->mesh.get();
        if (sharding->devices().size() == 1) return outline_.measured().devices().find(sharding->devices().front());
        return sharding;
    }

    NodeId append(NodeId parent, std::string name, int64_t array, bool isOne) {
        const auto id = static_cast<NodeId>(outline_.size());
        if (id != root) outline_.nodes_[parent].children.push_back(id);
        Node& node = outline_.nodes_.emplace_back(Node{.name = std::move(name), .parent = parent, .array = array});
        places_.push_back(nullptr);
        if (array < 0 || !isOne) return id;
        const Footprint& footprint = outline_.measured().footprint(ArrayRow(array));
        node.arrays = 1;
        node.bytes = footprint.bytes;
        const bool isTransient = arrays_[array].isTransient();
        node.perDevice = arrays_[array].takesDeviceMemory() || isTransient ? footprint.mostOnDevice : 0;
        node.copies = footprint.copies;
        outline_.leaves_[array] = id;
        places_.back() = placeOf(arrays_[array].sharding.get());
        return id;
    }

    void addToParent(NodeId id) {
        const Node& node = outline_.nodes_[id];
        Node& parent = outline_.nodes_[node.parent];
        // A program's intermediates are not all live at once.
        if (node.array >= 0 && arrays_[node.array].isTransient()) parent.perDeviceIsExact = false;
        if (parent.arrays == 0) places_[node.parent] = places_[id];
        parent.perDeviceIsExact &= node.perDeviceIsExact && places_[node.parent] == places_[id];
        parent.arrays += node.arrays;
        parent.bytes = sumIfKnown(parent.bytes, node.bytes);
        parent.perDevice = sumIfKnown(parent.perDevice, node.perDevice);
        parent.copies = std::max(parent.copies, node.copies);
    }

    void listInOrder(const NameTree::Node& node) {
        if (node.array >= 0) outline_.inPathOrder_.emplace_back(node.array);
        for (const int32_t child : node.children) listInOrder(tree_.nodes[child]);
    }

    ArrayOutline& outline_;
    const std::vector<Array>& arrays_;
    NameTree tree_;
    const Job& job_;
    std::vector<const void*> places_;  ///< Per node, placeOf() its arrays.
};

ArrayOutline::ArrayOutline(MeasuredCapturePtr measured, const Job& job) : measured_(std::move(measured)) {
    Builder(*this, job).build();
    describeArrays();
}

void ArrayOutline::describeArrays() {
    std::map<std::string, int32_t> specRanks;
    std::map<std::string_view, int32_t> dtypeRanks;
    std::unordered_map<const Sharding*, const int32_t*> rankOfSharding;
    for (const Array& array : measured_->arrays()) {
        const int32_t*& rank = rankOfSharding[array.sharding.get()];
        if (!rank) rank = &specRanks[briefSpecText(array.sharding.get())];
        dtypeRanks[array.dtype.name];
    }
    for (auto& [spec, rank] : specRanks) {
        rank = static_cast<int32_t>(specs_.size());
        specs_.push_back(spec);
    }
    int32_t next = 0;
    for (auto& entry : dtypeRanks) entry.second = next++;
    for (const Array& array : measured_->arrays()) {
        specOfArray_.push_back(*rankOfSharding[array.sharding.get()]);
        dtypeRanks_.push_back(dtypeRanks[array.dtype.name]);
        searchTexts_.push_back(
            lowerCase(fmt::format("{}\n{}\n{}\n{}\n{}", array.path, array.typeLabel(), array.dtype.name,
                                  specs_[specOfArray_.back()], roleName(array.role))));
    }
}

std::vector<ArrayOutline::NodeId> ArrayOutline::matching(std::string_view filter) const {
    const NameFilter words(filter);
    std::vector<NodeId> found;
    for (const ArrayRow array : inPathOrder_) {
        if (words.passes(searchTexts_[array])) found.push_back(leaves_[array]);
    }
    return found;
}

int64_t ArrayOutline::sortKey(const Node& node, Column column) const {
    if (column == Column::Bytes) return node.bytes;
    if (column == Column::PerDevice) return node.perDevice;
    if (column == Column::Copies) return node.copies;
    if (node.array < 0) return -1;
    if (column == Column::Dtype) return dtypeRanks_[node.array];
    return column == Column::Spec ? specOfArray_[node.array] : elementCount(measured_->arrays()[node.array].shape);
}

void ArrayOutline::sort(std::vector<NodeId>& nodes, Order order) const {
    if (order.column == Column::Name) {
        if (order.descending) std::ranges::reverse(nodes);
        return;
    }
    std::vector<std::pair<int64_t, NodeId>> keyed;
    keyed.reserve(nodes.size());
    for (const NodeId node : nodes)
        keyed.emplace_back((order.descending ? -1 : 1) * sortKey(nodes_[node], order.column), node);
    std::ranges::stable_sort(keyed, {}, &std::pair<int64_t, NodeId>::first);
    std::ranges::transform(keyed, nodes.begin(), &std::pair<int64_t, NodeId>::second);
}

}  // namespace shardscope
