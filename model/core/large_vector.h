#pragma once

#include <vector>

#include "model/core/system.h"

namespace shardscope {

/// reserve(), asking for huge pages where the system has them. Faulting in the tens of megabytes of a large capture
/// page by page takes longer than filling them.
template <typename T>
void reserveLarge(std::vector<T>& items, size_t count) {
    items.reserve(count);
    adviseHugePages(items.data(), count * sizeof(T));
}

}  // namespace shardscope
