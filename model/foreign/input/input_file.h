#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/geometry.h"

namespace shardscope {

/// An ordinary file, opened for reading. Errors leave the naming of the file to the caller.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);

    int64_t size() const { return size_; }
    std::istream& stream() { return stream_; }
    /// Throws unless the file has these bytes.
    void requireRange(int64_t offset, int64_t length) const;
    std::string read(int64_t offset, int64_t length);
    /// Refuses an empty file, and one that is over the limit.
    std::string readAll();

private:
    std::ifstream stream_;
    int64_t size_ = 0;
};

/// Tells whether what was parsed from a file still describes it.
struct FileStamp {
    FileStamp() = default;
    explicit FileStamp(std::filesystem::path file);
    bool operator==(const FileStamp&) const = default;

    std::filesystem::path path;
    std::filesystem::file_time_type modified;
    uintmax_t size = 0;
};

/// `name` comes from a file, and is refused if it would lead out of `folder`.
std::filesystem::path pathInside(const std::filesystem::path& folder, std::string_view name);

/// These take what cannot be seen for absent.
bool isFolder(const std::filesystem::path& path);
bool isPresent(const std::filesystem::path& path);
/// In order of name, without the `._` files that macOS leaves beside others.
std::vector<std::filesystem::path> folderMembers(const std::filesystem::path& folder);
/// In either case.
bool hasExtension(const std::filesystem::path& path, std::string_view lowerCaseExtension);

}  // namespace shardscope
