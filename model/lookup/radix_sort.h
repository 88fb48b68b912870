#pragma once

#include <bit>
#include <numeric>
#include <vector>

#include "model/core/job.h"

namespace shardscope {

/// Sorts stably by a key from 0 up to `keys`. On millions of indices it is several times as fast as std::sort.
template <typename T, typename Key>
void radixSort(std::vector<T>& items, int64_t keys, Key key, const Job& job) {
    constexpr int widestDigit = 11;
    const int bits = keys > 1 ? static_cast<int>(std::bit_width(static_cast<uint64_t>(keys - 1))) : 1;
    const int passes = (bits + widestDigit - 1) / widestDigit;
    const int digitBits = (bits + passes - 1) / passes;
    const int64_t mask = (int64_t{1} << digitBits) - 1;
    std::vector<T> sorted(items.size());
    for (int shift = 0; shift < bits; shift += digitBits) {
        job.checkCancelled();
        std::vector<size_t> next(static_cast<size_t>(mask) + 1);
        for (const T& item : items) ++next[(key(item) >> shift) & mask];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), size_t{0});
        for (const T& item : items) sorted[next[(key(item) >> shift) & mask]++] = item;
        items.swap(sorted);
    }
}

}  // namespace shardscope
