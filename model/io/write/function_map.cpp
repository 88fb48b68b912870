#include "model/io/write/function_map.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/core/error.h"
#include "model/core/output_file.h"
#include "model/core/table.h"
#include "model/core/text.h"
#include "model/io/formats/jax_export/jax_export_format.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

std::string fileNameOfKey(const std::string& key) {
    constexpr std::string_view separators("/\\\0", 3);
    if (key.empty() || key == "." || key == ".." || key.find_first_of(separators) != std::string::npos) {
        fail("the method key '{}' is no plain file name, and could lead outside the folder", printable(key));
    }
    return key + std::string(exportedExtension);
}

}  // namespace

std::vector<WrittenFunction> writeFunctionMap(const Source& source, const fs::path& folder, const Job& job) {
    std::vector<WrittenFunction> written;
    writeAtomically(folder, {}, [&](const fs::path& temporary) {
        if (fs::exists(fs::symlink_status(folder))) fail("it already exists, and a function map needs a new folder");
        fs::create_directory(temporary);
        const RunInfo& runInfo = source.runInfo();
        for (size_t n = 0; n < runInfo.captures.size(); ++n) {
            job.report(static_cast<double>(n) / static_cast<double>(runInfo.captures.size()));
            const std::optional<Function> function = source.measuredCapture(n, {}, job.silent())->capture().function;
            if (!function) continue;
            const std::string& key = runInfo.captures[n].name;
            if (!function->serialized) fail("the function '{}' was saved without its exported bytes", key);
            const fs::path file = temporary / fileNameOfKey(key);
            if (fs::exists(file)) fail("this file system takes the method key '{}' for another of the map", key);
            const std::string bytes = source.functionBytes(*function->serialized, job.silent());
            within(fmt::format("method '{}'", key), [&] { writeBytes(file, bytes); });
            written.push_back({key, std::ssize(bytes)});
        }
        if (written.empty()) fail("{} holds no exported function", fmt::join(runInfo.paths, ", "));
    });
    return written;
}

}  // namespace shardscope
