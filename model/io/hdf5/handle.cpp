#include "model/io/hdf5/handle.h"

#include <fmt/format.h>

#include <cstdlib>
#include <string_view>

namespace shardscope::h5 {
namespace {

/// Access properties do not reach the sources of a virtual dataset, and these variables do.
bool configureLibrary() noexcept {
    // A lock would block the job that writes a file.
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    // Raw data in an external file lies beside the HDF5 file, and not in the current folder.
    setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}", 1);
    return true;
}
// Before main(), when there are no threads.
[[maybe_unused]] const bool libraryConfigured = configureLibrary();

std::recursive_mutex& libraryMutex() {
    static std::recursive_mutex mutex;
    // The library's own clean-up at exit can loop and complain after it has met a damaged file.
    [[maybe_unused]] static const herr_t once = H5dont_atexit();
    return mutex;
}

std::string errorStackText() {
    std::string text;
    const auto collect = [](unsigned /*depth*/, const H5E_error2_t* error, void* all) -> herr_t {
        if (error->desc) static_cast<std::string*>(all)->append(error->desc).push_back('\n');
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, collect, &text);
    return text;
}

}  // namespace

Lock::Lock() : lock_(libraryMutex()) {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::string failureCause() {
    const std::string stack = errorStackText();
    const auto says = [&](std::string_view words) { return stack.find(words) != std::string::npos; };
    if (says("truncated file")) return "it is cut short";
    if (says("already open for")) return "its writer has not closed it, or was killed";
    if (says("external raw data file")) return "the external file that holds its data is absent";
    // The system's own refusal to open or read the file, as when it has been deleted.
    constexpr std::string_view quoted = "error message = '";
    if (const size_t at = stack.find(quoted); at != std::string::npos && !says("errno = 0,") && !says("errno = 22,")) {
        const size_t start = at + quoted.size();
        return stack.substr(start, stack.find('\'', start) - start);
    }
    if (says("memory allocation failed")) return "it is damaged, or needs more memory than the limit";
    if (says("bad version number") || says("bad layout version") || says("wrong version number")) {
        return fmt::format("it is damaged, or too new for HDF5 {}.{}", H5_VERS_MAJOR, H5_VERS_MINOR);
    }
    if (says("checksum")) return "it is damaged or cut short (a checksum fails)";
    return "it is damaged or cut short";
}

}  // namespace shardscope::h5
