#include "model/core/files.h"

#include <sys/stat.h>

#include "model/core/system.h"
#include "model/core/text.h"

namespace shardscope {

namespace fs = std::filesystem;

bool isFolder(const fs::path& path) {
    std::error_code unseen;
    return fs::is_directory(path, unseen);
}

bool isPresent(const fs::path& path) {
    std::error_code unseen;
    return fs::exists(path, unseen);
}

bool isSameFile(const fs::path& a, const fs::path& b) {
    std::error_code absent;
    return fs::equivalent(a, b, absent);
}

bool hasExtension(const fs::path& path, std::string_view lowerCaseExtension) {
    return lowerCase(path.extension().string()) == lowerCaseExtension;
}

bool isNamedLikeHdf5(const fs::path& path) {
    return hasExtension(path, ".h5") || hasExtension(path, ".hdf5");
}

FileStamp stampOf(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return {path};
    return {path, status.st_dev, status.st_ino, status.st_size, changeTimeOf(status)};
}

}  // namespace shardscope
