#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/input/byte_source.h"

namespace shardscope {

/// An ordinary file, opened for reading. Errors leave the naming of the file to the caller.
class InputFile : public ByteSource {
public:
    explicit InputFile(const std::filesystem::path& path);

    int64_t size() const override { return size_; }
    std::istream& stream() {
        position_ = -1;
        return stream_;
    }
    /// Refuses an empty file, and one that is over the limit.
    std::string readAll();

private:
    void fetch(int64_t offset, int64_t length, char* into, const Job& job) override;

    std::ifstream stream_;
    int64_t size_ = 0;
    int64_t position_ = 0;  ///< Where the stream is, since seeking drops its buffer; -1 is unknown.
};

/// `name` comes from a file, and is refused if it would lead out of `folder`.
std::filesystem::path pathInside(const std::filesystem::path& folder, std::string_view name);

/// A folder's members in order of name, without the `._` files that macOS leaves beside others.
std::vector<std::filesystem::path> folderMembers(const std::filesystem::path& folder);

}  // namespace shardscope
