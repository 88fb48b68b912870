#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace shardscope {

/// std::ranges::equal_range as a span, since Clang 14 cannot compile libstdc++ 12's subrange.
template <typename T, typename Key, typename Project>
std::span<const T> equalSpan(std::span<const T> sorted, const Key& key, Project project) {
    return {std::ranges::lower_bound(sorted, key, {}, project), std::ranges::upper_bound(sorted, key, {}, project)};
}

/// Sorts by a key, and of items with equal keys keeps the one that came first.
template <typename T, typename Project>
void sortAndKeepFirsts(std::vector<T>& items, Project key) {
    std::ranges::stable_sort(items, {}, key);
    const auto areEqual = [&](const T& a, const T& b) { return key(a) == key(b); };
    items.erase(std::unique(items.begin(), items.end(), areEqual), items.end());
}

}  // namespace shardscope
