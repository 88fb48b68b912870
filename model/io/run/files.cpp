#include "model/io/run/files.h"

#include <unistd.h>
#include <filesystem>
#include <set>
#include <thread>

#include "model/core/error.h"
#include "model/core/files.h"
#include "model/io/formats/recognition.h"

namespace shardscope {
namespace {

namespace fs = std::filesystem;

/// A trainer's folder has a checkpoint in each subfolder, and a model's has one for each of its parts.
void refuseParent(const std::string& folder) {
    constexpr size_t mostTried = 16;
    const std::vector<fs::path> inside = FolderProbe(folder).folders;
    for (size_t n = 0; n < std::min(inside.size(), mostTried); ++n) {
        const fs::path& member = inside[inside.size() - 1 - n];
        if (access(member.c_str(), R_OK) != 0 || findInFolder(member).empty()) continue;
        fail("{}: the folder has no HDF5 files, nor anything else that opens, but folders in it do, such as {}", folder,
             member.string());
    }
}

class FileLister {
public:
    void addNamed(const std::string& path) {
        std::error_code error;
        const fs::file_status status = fs::status(path, error);
        if (error) fail("{}: {}", path, error.message());
        if (fs::is_directory(status)) return addFolder(path);
        if (fs::is_other(status)) fail("{}: it is a pipe or a device, and only files and folders open", path);
        add({stampOf(path), false});
    }

    std::vector<ListedFile> finish() && { return std::move(files_); }

private:
    void addFolder(const std::string& folder) {
        std::vector<Location> found = findInFolder(folder);
        if (found.empty()) refuseParent(folder);
        if (found.empty())
            fail("{}: the folder has no HDF5 files, nor anything else that opens: {}", folder, formatsText());
        for (Location& one : found) {
            FileStamp stamp = stampOf(one.file);
            const bool hasGone = stamp.inode == 0 && !isPresent(one.file);
            const bool isWholeFolder = one.file == folder;
            if (!hasGone)
                add({std::move(stamp), !isWholeFolder || found.size() > 1, std::move(one.format)}, isWholeFolder);
        }
    }

    /// Several formats may each read the same folder as a whole.
    void add(ListedFile file, bool isWholeFolder = false) {
        if (seen_.emplace(file.volume, file.inode, isWholeFolder ? file.format : "").second)
            files_.push_back(std::move(file));
    }

    std::vector<ListedFile> files_;
    std::set<std::tuple<uint64_t, uint64_t, std::string>> seen_;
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
