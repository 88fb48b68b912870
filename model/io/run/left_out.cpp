#include "model/io/run/left_out.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <unordered_set>

#include "model/core/files.h"
#include "model/core/text.h"
#include "model/io/formats/recognition.h"

namespace shardscope {

void noteFilesLeftOut(Run& run) {
    constexpr size_t mostNamed = 4;
    RunInfo& runInfo = run.runInfo;
    const std::unordered_set<std::string_view> opened(runInfo.files.begin(), runInfo.files.end());
    for (const std::string& folder : runInfo.paths) {
        if (!isFolder(folder)) continue;
        std::set<std::string_view> readWhole;
        for (const RunFile& file : run.files) {
            if (file.listed.path == folder) readWhole.insert(file.listed.format);
        }
        std::vector<std::string> names;
        for (const Probe& file : FolderProbe(folder).files) {
            if (opened.contains(file.path().native())) continue;
            // Megatron keeps its arguments beside its arrays.
            if (file.name() == "common.pt" && !readWhole.empty()) continue;
            const Format* format = formatOf(file);
            if (format && !format->joinsOthers && !readWhole.contains(format->id)) names.push_back(asUtf8(file.name()));
        }
        if (names.empty()) continue;
        const std::string more = names.size() > mostNamed ? fmt::format(" and {} more", names.size() - mostNamed) : "";
        names.resize(std::min(names.size(), mostNamed));
        runInfo.warnings.push_back(
            fmt::format("{}: files of other formats are left out ({}{}); open one along with the folder to get it as "
                        "another capture",
                        folder, fmt::join(names, ", "), more));
    }
}

}  // namespace shardscope
