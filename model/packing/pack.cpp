#include "model/packing/pack.h"

#include "model/core/error.h"
#include "model/core/output_file.h"
#include "model/hdf5/writing/snapshot_writer.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

bool isSameFile(const fs::path& a, const fs::path& b) {
    std::error_code absent;
    return fs::equivalent(a, b, absent);
}

bool liesWithin(const fs::path& target, const fs::path& folder) {
    std::error_code absent;
    for (fs::path path = fs::canonical(target, absent); path.has_relative_path(); path = path.parent_path()) {
        if (isSameFile(path, folder)) return true;
    }
    return false;
}

void refuseFolder(const fs::path& target) {
    std::error_code absent;
    if (fs::is_directory(target, absent)) fail("cannot write {}: it is a folder", target.string());
}

}  // namespace

std::vector<std::string> protectedInputs(const Source& source, const fs::path& target) {
    const Snapshot& snapshot = source.snapshot();
    std::vector<std::string> inputs = snapshot.files;
    inputs.insert(inputs.end(), snapshot.paths.begin(), snapshot.paths.end());
    std::error_code absent;
    const auto holdsTarget = [&](const std::string& file) {
        return fs::is_directory(file, absent) && liesWithin(target, file);
    };
    if (std::ranges::any_of(snapshot.files, holdsTarget)) inputs.push_back(target.string());
    // The sources of a virtual dataset are the devices of its file, and are named relative to it.
    for (const Device& device : *snapshot.devices) {
        if (fs::path(device.name).filename() != target.filename()) continue;
        for (const std::string& file : snapshot.files) inputs.push_back(fs::path(file).parent_path() / device.name);
    }
    return inputs;
}

std::vector<std::string> pack(const Source& source, const fs::path& target, const Bindings& bindings, const Job& job,
                              PackedValues values) {
    refuseFolder(target);
    const Snapshot& snapshot = source.snapshot();
    std::vector<std::string> warnings;
    writeAtomically(target, protectedInputs(source, target), [&](const fs::path& temporary) {
        // Logs are copied in this process, so the source's own reader, which may be isolated, meets any damage first.
        warnings = source.timeline({}, job.silent()).warnings();
        const auto capture = [&](size_t n) { return source.inventory(n, bindings, job.silent()); };
        std::ranges::move(h5::writeSnapshot(temporary, {snapshot, capture, &source, values == PackedValues::Kept}, job),
                          std::back_inserter(warnings));
    });
    const auto isItsFolder = [&](const std::string& path) {
        return isSameFile(path, fs::absolute(target).parent_path());
    };
    if (!snapshot.logs.empty() && std::ranges::any_of(snapshot.paths, isItsFolder)) {
        warnings.push_back(
            fmt::format("{}: move it out of the run's folder, or opening that will count every memory sample twice",
                        target.string()));
    }
    return warnings;
}

void saveInventory(const InventoryPtr& inventory, const Source* origin, const fs::path& target, const Job& job) {
    refuseFolder(target);
    // Neither values nor exported bytes describe a capture that was changed.
    const Snapshot snapshot{.title = origin ? origin->snapshot().title : "",
                            .devices = inventory->sharedDevices(),
                            .captures = {inventory->capture().info}};
    writeAtomically(
        target, origin ? protectedInputs(*origin, target) : std::vector<std::string>(), [&](const fs::path& temporary) {
            h5::writeSnapshot(temporary, {snapshot, [&](size_t) { return inventory; }, origin, false, false}, job);
        });
}

}  // namespace shardscope
