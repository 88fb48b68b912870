#include "model/analysis/checks/siblings.h"

#include <unordered_map>

#include "model/core/text.h"
#include "model/paths/levels.h"

namespace shardscope {
namespace {

/// Equal for arrays whose paths differ only in digits.
uint64_t pathFamily(const Array& array) {
    uint64_t hash = 0;
    for (const char c : array.path) hash = isDigit(c) ? hash : hash * 33 + static_cast<unsigned char>(c);
    return hash;
}

uint64_t pathAndShapeFamily(const Array& array) {
    uint64_t hash = pathFamily(array);
    for (const int64_t size : array.shape) hash = hash * 1'000'003 + static_cast<uint64_t>(size);
    return hash;
}

bool canHaveSiblings(const Array& array) {
    return array.sharding && array.hasSize() && array.aliasOf < 0 && !array.isTransient();
}

/// Whether two arrays are surely cut alike, as the layers of different pipeline stages are.
bool areCutAlike(const MeasuredCapture& measured, ArrayRow one, ArrayRow other) {
    const ShardingPtr& first = measured.arrays()[one].sharding;
    const ShardingPtr& second = measured.arrays()[other].sharding;
    if (first == second) return true;
    const MeshSharding* a = first->onMesh();
    const MeshSharding* b = second->onMesh();
    return a && b && a->spec == b->spec && a->split == b->split && a->mesh->axisSizes == b->mesh->axisSizes &&
           a->mesh->axisNames == b->mesh->axisNames &&
           measured.footprint(one).copies == measured.footprint(other).copies;
}

/// Drops the rows of each family whose members are all cut alike, which spares a healthy model the real grouping.
void keepMixedFamilies(std::vector<ArrayRow>& rows, const MeasuredCapture& measured, uint64_t (*hashOf)(const Array&)) {
    struct Family {
        ArrayRow first;
        bool isMixed = false;
    };
    std::unordered_map<uint64_t, Family> families;
    std::vector<const Family*> familyOf(measured.arrays().size());
    for (const ArrayRow row : rows) {
        Family& family = families.try_emplace(hashOf(measured.arrays()[row]), Family{row}).first->second;
        family.isMixed = family.isMixed || !areCutAlike(measured, family.first, row);
        familyOf[row] = &family;
    }
    std::erase_if(rows, [&](ArrayRow row) { return !familyOf[row]->isMixed; });
}

}  // namespace

std::vector<Range> numbersIn(std::string_view path) {
    path = withoutProcessMark(path);
    std::vector<Range> numbers;
    for (int64_t n = 0; n < std::ssize(path); ++n) {
        if (!isDigit(path[n])) continue;
        if (numbers.empty() || numbers.back().stop < n) numbers.push_back({n, n});
        ++numbers.back().stop;
    }
    return numbers;
}

std::vector<SiblingSet> mixedSiblings(const MeasuredCapture& measured) {
    constexpr size_t mostNumbers = 8;
    const std::vector<Array>& arrays = measured.arrays();
    std::vector<ArrayRow> rows;
    for (ArrayRow row = 0; row < arrays.size(); ++row) {
        if (canHaveSiblings(arrays[row])) rows.push_back(row);
    }
    // There are far fewer families by path alone, and mostly they settle it.
    keepMixedFamilies(rows, measured, pathFamily);
    keepMixedFamilies(rows, measured, pathAndShapeFamily);

    std::vector<SiblingSet> sets;
    std::unordered_map<std::string, size_t> setOfKey;
    std::string key;
    for (const ArrayRow row : rows) {
        const Array& array = arrays[row];
        const std::vector<Range> numbers = numbersIn(array.path);
        for (size_t n = 0; n < std::min(numbers.size(), mostNumbers); ++n) {
            key.assign(array.path).replace(numbers[n].start, numbers[n].size(), 1, '\0') += '\0';
            key.append(reinterpret_cast<const char*>(array.shape.data()), array.shape.size() * sizeof(int64_t));
            const auto [entry, isNew] = setOfKey.try_emplace(key, sets.size());
            if (isNew) sets.push_back({n});
            sets[entry->second].rows.push_back(row);
        }
    }
    std::erase_if(sets, [](const SiblingSet& set) { return set.rows.size() < 2; });
    std::ranges::stable_sort(sets, {}, &SiblingSet::number);
    return sets;
}

}  // namespace shardscope
