#include "model/io/write/pack.h"

#include "model/core/error.h"
#include "model/core/files.h"
#include "model/core/output_file.h"
#include "model/data/own_devices.h"
#include "model/io/formats/hdf5/snapshot/writing/snapshot_writer.h"
#include "model/io/run/open.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

bool liesWithin(const fs::path& target, const fs::path& folder) {
    std::error_code absent;
    for (fs::path path = fs::canonical(target, absent); path.has_relative_path(); path = path.parent_path()) {
        if (isSameFile(path, folder)) return true;
    }
    return false;
}

void refuseFolder(const fs::path& target) {
    if (isFolder(target)) fail("cannot write {}: it is a folder", target.string());
}

}  // namespace

std::vector<std::string> protectedInputs(const Source& source, const fs::path& target) {
    // A new file replaces nothing, and exporting thousands should not look at every input for each.
    if (!isPresent(target)) return {};
    const RunInfo& runInfo = source.runInfo();
    std::vector<std::string> inputs = runInfo.files;
    inputs.insert(inputs.end(), runInfo.paths.begin(), runInfo.paths.end());
    const auto holdsTarget = [&](const std::string& file) { return isFolder(file) && liesWithin(target, file); };
    if (std::ranges::any_of(runInfo.files, holdsTarget)) inputs.push_back(target.string());
    return inputs;
}

std::vector<std::string> pack(const Source& opened, const fs::path& target, const Bindings& bindings, const Job& job,
                              PackedValues values) {
    refuseFolder(target);
    const Source& source = withEveryFileListed(opened, job.silent());
    const RunInfo& runInfo = source.runInfo();
    std::vector<std::string> warnings;
    writeAtomically(target, protectedInputs(source, target), [&](const fs::path& temporary) {
        const ReaderPtr reader = readerOf(source);
        const auto capture = [&](size_t n) {
            MeasuredCapturePtr measured = source.measuredCapture(n, bindings, job.silent());
            if (!runInfo.captures[n].tableSet && hasOwnDevices(runInfo, *measured)) {
                fail("a snapshot cannot have both a checkpoint's own devices and a run's, so pack '{}' on its own",
                     runInfo.captures[n].name);
            }
            return measured;
        };
        const h5::SnapshotParts parts{runInfo, capture, &source, values == PackedValues::Kept, true, reader.get()};
        try {
            warnings = h5::writeSnapshot(temporary, parts, job);
        } catch (const Error&) {
            // A file that was replaced is the likelier cause than whatever reading it then met.
            requireUnchanged(source);
            throw;
        }
        requireUnchanged(source);
    });
    const auto isItsFolder = [&](const std::string& path) {
        return isSameFile(path, fs::absolute(target).parent_path());
    };
    if (!runInfo.logs.empty() && std::ranges::any_of(runInfo.paths, isItsFolder)) {
        warnings.push_back(
            fmt::format("{}: move it out of the run's folder, or opening that will count every memory sample twice",
                        target.string()));
    }
    return warnings;
}

void saveCapture(const MeasuredCapturePtr& measured, const Source* origin, const fs::path& target, const Job& job) {
    refuseFolder(target);
    // Neither values nor exported bytes describe a capture that was changed.
    const RunInfo runInfo{.title = origin ? origin->runInfo().title : "",
                          .devices = measured->sharedDevices(),
                          .captures = {measured->capture().info}};
    writeAtomically(
        target, origin ? protectedInputs(*origin, target) : std::vector<std::string>(), [&](const fs::path& temporary) {
            h5::writeSnapshot(temporary, {runInfo, [&](size_t) { return measured; }, origin, false, false}, job);
        });
}

}  // namespace shardscope
