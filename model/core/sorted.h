#pragma once

#include <algorithm>
#include <functional>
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

/// Sorts, and drops the repeats.
template <typename T>
void sortUnique(std::vector<T>& items) {
    if (!std::ranges::is_sorted(items)) std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// Calls `take` with each run of items that have the same key.
template <typename Item, typename Key, typename Take>
void forEachRun(std::span<Item> items, const Key& key, const Take& take) {
    for (auto first = items.begin(); first != items.end();) {
        const auto value = std::invoke(key, *first);
        const auto last =
            std::find_if(first, items.end(), [&](const Item& item) { return std::invoke(key, item) != value; });
        take(std::span<Item>(first, last));
        first = last;
    }
}

/// The middle item, the lower of two. It reorders the items, of which there must be some.
template <typename T>
T lowerMedian(std::vector<T>& items) {
    const auto middle = items.begin() + (std::ssize(items) - 1) / 2;
    std::ranges::nth_element(items, middle);
    return *middle;
}

}  // namespace shardscope
