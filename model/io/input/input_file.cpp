#include "model/io/input/input_file.h"

#include <cerrno>
#include <utility>

#include "model/core/error.h"

namespace shardscope {
namespace fs = std::filesystem;

InputFile::InputFile(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) fail("{}", error.message());
    // Opening a pipe would wait for its writer.
    if (!fs::is_regular_file(status)) fail("it is not an ordinary file");
    stream_.open(path, std::ios::binary | std::ios::ate);
    if (!stream_) fail("{}", std::generic_category().message(errno));
    size_ = stream_.tellg();
    stream_.seekg(0);
}

void InputFile::fetch(int64_t offset, int64_t length, char* into, const Job& /*job*/) {
    if (std::exchange(position_, -1) != offset) stream_.seekg(offset);
    if (!stream_.read(into, length)) fail("it could not be read to its end");
    position_ = offset + length;
}

std::string InputFile::readAll() {
    if (size_ == 0) fail("the file is empty");
    return read(0, size_);
}

fs::path pathInside(const fs::path& folder, std::string_view name) {
    const fs::path relative(name);
    const bool climbs = std::find(relative.begin(), relative.end(), "..") != relative.end();
    if (climbs || relative.has_root_path() || name.find('\0') != std::string_view::npos) {
        fail("the name '{}' leads outside its folder", name);
    }
    return folder / relative;
}

std::vector<fs::path> folderMembers(const fs::path& folder) {
    std::vector<fs::path> members;
    std::error_code unseen;
    for (fs::directory_iterator entry(folder, unseen); entry != fs::directory_iterator(); entry.increment(unseen)) {
        if (!entry->path().filename().string().starts_with("._")) members.push_back(entry->path());
    }
    std::ranges::sort(members, {}, &fs::path::stem);
    return members;
}

}  // namespace shardscope
