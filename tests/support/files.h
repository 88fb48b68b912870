#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace shardscope::test {

/// A file or folder under tests/data.
std::string dataPath(const std::string& name);
/// The built program.
std::string programPath();
std::string readFile(const std::filesystem::path& path);
/// The names in a folder, hidden ones too.
std::vector<std::string> namesIn(const std::filesystem::path& folder);

/// A new folder that goes away with the object.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return path_; }
    std::string operator/(const std::string& name) const { return (path_ / name).string(); }

private:
    std::filesystem::path path_;
};

}  // namespace shardscope::test
