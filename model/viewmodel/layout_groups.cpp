#include "model/viewmodel/layout_groups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "model/sharding/description.h"

namespace shardscope {

namespace {

/// What two shardings have in common when they are one layout, however many objects a file made of it.
std::string layoutKey(const Sharding& sharding, const MeasuredCapture& measured) {
    if (const MeshSharding* form = sharding.onMesh()) {
        return fmt::format("{} {} {}", measured.meshIndex(*form->mesh), static_cast<int>(form->split),
                           specText(&sharding));
    }
    const BoxSharding& boxes = *sharding.boxes();
    std::string key = fmt::format("{};{};", fmt::join(boxes.devices, ","), fmt::join(boxes.stackedAxes, ","));
    // Whole copies are one layout whatever the shape.
    if (boxes.areCopies()) return key;
    for (const Range range : boxes.ranges) key += fmt::format("{}:{},", range.start, range.stop);
    return key;
}

}  // namespace

std::vector<LayoutGroup> groupByLayout(const MeasuredCapture& measured) {
    std::map<std::pair<size_t, std::string>, LayoutGroup> byKey;
    std::map<std::pair<size_t, const Sharding*>, LayoutGroup*> bySharding;
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        if (!array.sharding || !array.hasSize()) continue;
        LayoutGroup*& group = bySharding[{array.shape.size(), array.sharding.get()}];
        if (!group) group = &byKey[{array.shape.size(), layoutKey(*array.sharding, measured)}];
        group->arrays.push_back(row);
        group->storedBytes = checkedAdd(group->storedBytes, measured.footprint(row).storedBytes);
    }
    std::vector<LayoutGroup> groups;
    for (auto& [key, group] : byKey) {
        std::ranges::stable_sort(group.arrays, std::greater(), [&](ArrayRow row) {
            return std::pair(measured.footprint(row).bytes, measured.arrays()[row].role == Role::Parameter);
        });
        groups.push_back(std::move(group));
    }
    std::ranges::stable_sort(groups, std::greater(), &LayoutGroup::storedBytes);
    return groups;
}

}  // namespace shardscope
