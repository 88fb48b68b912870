#include "tests/support/files.h"

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

namespace shardscope::test {

std::string dataPath(const std::string& name) {
    return std::string(SHARDSCOPE_TEST_DATA) + "/" + name;
}

std::string programPath() {
    return SHARDSCOPE_BINARY;
}

std::string readFile(const std::filesystem::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

std::vector<std::string> namesIn(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / ("shardscope-test-" + std::to_string(std::random_device()()))) {
    std::filesystem::create_directories(path_);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace shardscope::test
