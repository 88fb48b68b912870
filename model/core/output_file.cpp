#include "model/core/output_file.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "model/core/error.h"
#include "model/core/files.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

class RemovedOnExit {
public:
    explicit RemovedOnExit(fs::path path) : path_(std::move(path)) {}
    RemovedOnExit(const RemovedOnExit&) = delete;
    RemovedOnExit& operator=(const RemovedOnExit&) = delete;
    ~RemovedOnExit() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }
    const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

void replace(const fs::path& target, const std::function<void(const fs::path&)>& write) {
    // Resolved, so that a link is written through and a trailing slash is harmless.
    fs::path resolved = fs::weakly_canonical(fs::absolute(target));
    if (!resolved.has_filename()) resolved = resolved.parent_path();
    if (!fs::is_directory(resolved.parent_path())) fail("its folder does not exist");
    const fs::file_status existing = fs::status(resolved);
    if (fs::is_other(existing)) fail("it is not an ordinary file");

    const RemovedOnExit temporary(resolved.parent_path() / fmt::format(".shardscope-{:x}.tmp", std::random_device()()));
    write(temporary.path());
    if (fs::is_regular_file(existing)) fs::permissions(temporary.path(), existing.permissions());
    fs::rename(temporary.path(), resolved);
}

}  // namespace

void writeAtomically(const fs::path& target, const std::vector<std::string>& inputs,
                     const std::function<void(const fs::path&)>& write) {
    within(fmt::format("cannot write {}", target.string()), [&] {
        const auto isTarget = [&](const std::string& input) { return isSameFile(input, target); };
        if (std::ranges::any_of(inputs, isTarget)) fail("it is one of the inputs");
        try {
            replace(target, write);
        } catch (const fs::filesystem_error& error) {
            fail("{}", error.code().message());
        }
    });
}

void writeBytes(const fs::path& path, std::string_view bytes) {
    std::ofstream file(path, std::ios::binary);
    file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    file.close();
    if (!file) fail("{}", std::generic_category().message(errno));
}

void writeFile(const fs::path& target, const std::vector<std::string>& inputs, std::string_view bytes) {
    writeAtomically(target, inputs, [&](const fs::path& temporary) { writeBytes(temporary, bytes); });
}

}  // namespace shardscope
