#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace shardscope {

/// reserve(), asking for huge pages where the system has them. Faulting in the tens of megabytes of a large capture
/// page by page takes longer than filling them.
template <typename T>
void reserveLarge(std::vector<T>& items, size_t count) {
    items.reserve(count);
#ifdef MADV_HUGEPAGE
    constexpr size_t hugePage = size_t{2} << 20;
    const size_t bytes = count * sizeof(T);
    if (bytes < 2 * hugePage) return;
    char* start = reinterpret_cast<char*>(items.data());
    const size_t misaligned = -reinterpret_cast<uintptr_t>(start) % hugePage;
    madvise(start + misaligned, bytes - misaligned, MADV_HUGEPAGE);
#endif
}

}  // namespace shardscope
