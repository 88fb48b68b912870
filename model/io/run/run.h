#pragma once

#include <unordered_map>
#include "model/io/run/run_file.h"

namespace shardscope {

/// One file's part of a capture.
struct CapturePart {
    size_t file = 0;   ///< Its place in Run::files.
    size_t entry = 0;  ///< Its place in that file's FileIndex::captures.
};

/// A file whose step marks are shown.
struct StepSource {
    size_t file = 0;
    std::optional<Range> repeated;  ///< The steps that an earlier source has too, if any.
};

/// The devices and processes of files whose format is not the run's own, such as a checkpoint beside a recording.
using Guest = std::shared_ptr<const Launch>;

/// Files, merged as docs/format.md says.
struct Run {
    std::vector<RunFile> files;
    RunInfo runInfo;
    std::vector<std::vector<CapturePart>>
        captureParts;              ///< For each of RunInfo::captures; none for that of a table set.
    std::vector<size_t> logFiles;  ///< For each of RunInfo::logs, its place in `files`.
    std::vector<StepSource> stepSources;
    std::unordered_map<size_t, Guest> guests;  ///< By a file's place in `files`.
};

/// Refuses a mix of recorded runs, and files of which none was readable.
Run mergeRun(const std::vector<std::string>& paths, std::vector<RunFile> files);

}  // namespace shardscope
