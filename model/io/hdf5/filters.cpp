#include "model/io/hdf5/filters.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace shardscope::h5 {
namespace {

struct KnownFilter {
    H5Z_filter_t id;
    std::string_view name;
    std::string_view package;  ///< Debian's; empty where only PyPI's hdf5plugin has it.
};

constexpr H5Z_filter_t lzfFilter = 32000;
constexpr auto knownFilters = std::to_array<KnownFilter>({
    {307, "bzip2", "hdf5-filter-plugin"},
    {lzfFilter, "lzf", "hdf5-plugin-lzf"},
    {32001, "blosc", "hdf5-filter-plugin-blosc-serial"},
    {32004, "lz4", "hdf5-filter-plugin"},
    {32008, "bitshuffle", "bitshuffle"},
    {32013, "zfp", "hdf5-filter-plugin-zfp-serial"},
    {32015, "zstd", ""},
    {32026, "blosc2", ""},
});

bool isFilterAvailable(H5Z_filter_t id) {
    if (id == lzfFilter) {
        // Debian's plugin uses liblzf without being linked to it.
        [[maybe_unused]] static const void* lzf = dlopen("liblzf.so.1", RTLD_NOW | RTLD_GLOBAL);
    }
    return H5Zfilter_avail(id) > 0;
}

std::string filterAdvice(H5Z_filter_t id, std::string_view recordedName) {
    const auto* known = std::ranges::find(knownFilters, id, &KnownFilter::id);
    if (known == knownFilters.end()) {
        return fmt::format("it needs the HDF5 filter {}{}; put its plugin in a folder named by HDF5_PLUGIN_PATH", id,
                           recordedName.empty() ? "" : fmt::format(" ({})", recordedName));
    }
    if (known->package.empty()) {
        return fmt::format("it needs the {} filter, which PyPI's hdf5plugin supplies through HDF5_PLUGIN_PATH",
                           known->name);
    }
    return fmt::format("it needs the {} filter; install Debian's {}, or name its plugin's folder in HDF5_PLUGIN_PATH",
                       known->name, known->package);
}

}  // namespace

std::string missingFilter(hid_t creation) {
    const int count = H5Pget_nfilters(creation);
    for (int n = 0; n < count; ++n) {
        std::array<char, 64> name{};
        const H5Z_filter_t id = H5Pget_filter2(creation, static_cast<unsigned>(n), nullptr, nullptr, nullptr,
                                               name.size() - 1, name.data(), nullptr);
        if (!isFilterAvailable(id)) return filterAdvice(id, name.data());
    }
    return {};
}

}  // namespace shardscope::h5
