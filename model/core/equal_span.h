#pragma once

#include <algorithm>
#include <span>

namespace shardscope {

/// std::ranges::equal_range as a span, since Clang 14 cannot compile libstdc++ 12's subrange.
template <typename T, typename Key, typename Project>
std::span<const T> equalSpan(std::span<const T> sorted, const Key& key, Project project) {
    return {std::ranges::lower_bound(sorted, key, {}, project), std::ranges::upper_bound(sorted, key, {}, project)};
}

}  // namespace shardscope
