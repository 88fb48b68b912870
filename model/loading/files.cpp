#include "model/loading/files.h"

#include <sys/stat.h>

#include <filesystem>
#include <set>
#include <thread>

#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/foreign/foreign.h"
#include "model/hdf5/reader.h"

namespace shardscope {
namespace {

namespace fs = std::filesystem;

/// Writers fill a file under such a name, and then rename it.
bool isUnfinished(const fs::path& path) {
    const fs::path extension = path.extension();
    return path.filename().string().starts_with('.') || extension == ".tmp" || extension == ".part";
}

/// A file that is named like HDF5 and is not gets a warning, where any other is passed over.
bool isNamedLikeHdf5(const fs::path& path) {
    std::string extension = path.extension();
    for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return extension == ".h5" || extension == ".hdf5";
}

std::vector<std::string> hdf5FilesIn(const std::string& folder) {
    std::vector<std::string> paths;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        std::error_code gone;
        if (!entry->is_regular_file(gone) || isUnfinished(entry->path())) continue;
        if (isNamedLikeHdf5(entry->path()) || hasHdf5Signature(entry->path())) paths.push_back(entry->path());
    }
    if (error) fail("{}: {}", folder, error.message());
    std::ranges::sort(paths, naturalLess);
    return paths;
}

class FileLister {
public:
    void addNamed(const std::string& path) {
        struct stat status {};
        if (stat(path.c_str(), &status) != 0) fail("{}: {}", path, std::generic_category().message(errno));
        const bool isFolder = S_ISDIR(status.st_mode);
        if (isFolder && !foreignFormat(path)) return addFolder(path);
        if (!isFolder && !S_ISREG(status.st_mode))
            fail("{}: it is a pipe or a device, and only files and folders open", path);
        add(path, false, status);
    }

    std::vector<ListedFile> finish() && { return std::move(files_); }

private:
    void addFolder(const std::string& folder) {
        const std::vector<std::string> paths = hdf5FilesIn(folder);
        if (paths.empty()) fail("{}: the folder has no HDF5 files, exported functions or Orbax checkpoint", folder);
        for (const std::string& path : paths) {
            struct stat status {};
            if (stat(path.c_str(), &status) == 0) add(path, true, status);
        }
    }

    void add(const std::string& path, bool fromFolder, const struct stat& status) {
        if (!seen_.emplace(status.st_dev, status.st_ino).second) return;
        const int64_t changed = status.st_ctim.tv_sec * int64_t{1'000'000'000} + status.st_ctim.tv_nsec;
        files_.push_back({path, fromFolder, status.st_ino, status.st_size, changed});
    }

    std::vector<ListedFile> files_;
    std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

std::vector<ListedFile> listFiles(const std::vector<std::string>& paths) {
    FileLister lister;
    for (const std::string& path : paths) lister.addNamed(path);
    return std::move(lister).finish();
}

void waitUntilChangesShow(const std::vector<ListedFile>& files) {
    constexpr auto clockTick = std::chrono::milliseconds(10);
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const auto isFresh = [&](const ListedFile& file) {
        return std::chrono::abs(now - std::chrono::nanoseconds(file.changed)) < 2 * clockTick;
    };
    if (std::ranges::any_of(files, isFresh)) std::this_thread::sleep_for(clockTick);
}

}  // namespace shardscope
