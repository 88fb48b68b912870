#pragma once

#include <memory>

#include "model/io/input/input_file.h"

namespace shardscope {

bool startsLikeZip(std::string_view head);

/// A zip archive. Errors leave the naming of the file to the caller.
class ZipArchive {
public:
    explicit ZipArchive(const std::filesystem::path& file) : ZipArchive(std::make_shared<InputFile>(file)) {}
    explicit ZipArchive(ByteSourcePtr bytes);
    ZipArchive(const ZipArchive&) = delete;
    ZipArchive& operator=(const ZipArchive&) = delete;
    ~ZipArchive();

    /// The members' names, in the archive's order.
    const std::vector<std::string>& names() const { return names_; }
    /// A whole member, decompressed.
    std::string read(const std::string& name);
    /// Where in the archive a member's bytes lie; nothing if it is compressed.
    std::optional<Range> storedRange(const std::string& name);

private:
    struct State;

    std::unique_ptr<State> state_;
    std::vector<std::string> names_;
};

}  // namespace shardscope
