#include "model/io/formats/hdf5/snapshot/writing/snapshot_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/io/formats/hdf5/snapshot/names.h"
#include "model/io/formats/hdf5/snapshot/writing/new_table.h"
#include "model/io/formats/hdf5/snapshot/writing/run_writer.h"
#include "model/io/formats/hdf5/snapshot/writing/sharding_writer.h"
#include "model/io/formats/hdf5/snapshot/writing/value_copy.h"
#include "model/io/hdf5/group.h"

namespace shardscope::h5 {
namespace {

int64_t asFlag(bool set) {
    return set ? 1 : 0;
}

void writeArrays(const NewObject& capture, const std::vector<Array>& arrays,
                 const std::unordered_map<const Sharding*, int64_t>& shardings) {
    const NewTable table(capture.addGroup("arrays"), arrays);
    table.column("path", &Array::path);
    table.column("dtype", [](const Array& array) { return array.dtype.name; });
    table.padded("shape", &Array::shape);
    table.column("sharding", [&](const Array& array) { return shardings.at(array.sharding.get()); });
    const auto unusualBits = [](const Array& array) -> int64_t {
        return array.dtype.bits == 0 || knownDtype(array.dtype.name) == array.dtype ? -1 : array.dtype.bits;
    };
    table.optional("bits", unusualBits, -1);
    table.optional(
        "role", [](const Array& array) { return std::string(roleName(array.role)); }, "");
    table.optional("axis_names", &Array::axisNames, "");
    table.optional("memory_kind", &Array::memoryKind, "");
    table.optional("alias_of", &Array::aliasOf, -1);
    table.optional("owner", &Array::owner, -1);
    table.optional("slot", &Array::slot, "");
    table.optional(
        "requires_grad", [](const Array& array) { return int64_t{array.requiresGrad}; }, -1);
    table.optional("shape_text", &Array::symbolicShape, "");
    table.optional(
        "was_local", [](const Array& array) { return asFlag(array.local); }, 0);
    table.optional(
        "unsized", [](const Array& array) { return asFlag(array.dtype.bits == 0); }, 0);
    table.optional(
        "shapeless", [](const Array& array) { return asFlag(!array.hasShape); }, 0);
}

void writeStats(const NewObject& capture, const std::vector<ShardStats>& stats) {
    if (stats.empty()) return;
    const NewTable table(capture.addGroup("stats"), stats);
    table.column("array", &ShardStats::array);
    table.column("device", &ShardStats::device);
    table.column("min", &ShardStats::min);
    table.column("max", &ShardStats::max);
    table.column("mean", &ShardStats::mean);
    table.column("rms", &ShardStats::rms);
    table.optional("nonfinite", &ShardStats::nonfinite, -1);
    if (std::ranges::none_of(stats, [](const ShardStats& row) { return row.checksum.has_value(); })) return;
    table.column("checksum", [](const ShardStats& row) { return row.checksum.value_or(0); });
    table.optional(
        "has_checksum", [](const ShardStats& row) { return asFlag(row.checksum.has_value()); }, 1);
}

void writeOptimizer(const NewObject& group, const Optimizer& optimizer) {
    group.setText("name", optimizer.name);
    group.setText("class", optimizer.className);
    group.setText("param_groups", optimizer.paramGroups);
}

void writeLookup(const NewObject& group, const Lookup& lookup, const LookupInputs& inputs) {
    group.setText("name", lookup.name);
    group.setText("table", lookup.table);
    group.setText("mode", std::string(modeName(lookup.mode)));
    group.setInteger("include_last_offset", asFlag(lookup.includeLastOffset));
    if (lookup.paddingIndex) group.setInteger("padding_idx", *lookup.paddingIndex);
    group.addNumbers("indices", inputs.indices, inputs.indicesShape);
    if (inputs.offsets) group.addNumbers("offsets", *inputs.offsets);
    if (!inputs.weights) return;
    const bool likeIndices = inputs.weights->size() == inputs.indices.size();
    group.addNumbers("per_sample_weights", *inputs.weights,
                     likeIndices ? inputs.indicesShape : Shape{std::ssize(*inputs.weights)});
}

class SnapshotWriter {
public:
    SnapshotWriter(const NewObject& root, const SnapshotParts& parts, const Job& job)
        : root_(root), parts_(parts), job_(job), step_(job.silent()), shardings_(root) {}

    std::vector<std::string> write() && {
        const RunInfo& runInfo = parts_.runInfo;
        writeDevices(root_, runInfo.devices->rows());
        for (size_t n = 0, written = 0; n < runInfo.captures.size(); ++n) {
            report(0);
            // A table set carries its own capture.
            if (!runInfo.captures[n].tableSet || runInfo.tableSets.empty()) {
                writeCapture(root_.addGroup(fmt::format("captures/{}", written++)), parts_.capture(n)->capture());
            }
            ++partsDone_;
        }
        for (size_t n = 0; n < runInfo.logs.size(); ++n) {
            report(0);
            const std::string place = runInfo.logs.size() == 1 ? "memory" : fmt::format("memory_logs/{}", n);
            copyLog(*parts_.reader, runInfo.logs[n], root_.addGroup(place), step_);
            ++partsDone_;
        }
        for (size_t n = 0; n < runInfo.tableSets.size(); ++n) {
            report(0);
            const NewObject group = root_.addGroup(fmt::format("table_sets/{}", n));
            std::ranges::move(copyTableSet(*parts_.reader, runInfo.tableSets[n], group, step_),
                              std::back_inserter(warnings_));
            ++partsDone_;
        }
        if (parts_.reader) writeEvents(root_, runInfo.events, parts_.source->steps(-INFINITY, INFINITY, step_));
        writeLaunches(root_, runInfo.launches);
        if (!runInfo.unread.empty()) root_.addTexts("unread", runInfo.unread);
        writeHeading(runInfo);
        return std::move(warnings_);
    }

private:
    void report(double ofThisPart) const {
        const RunInfo& runInfo = parts_.runInfo;
        const size_t parts = runInfo.captures.size() + runInfo.logs.size() + runInfo.tableSets.size();
        job_.report((partsDone_ + ofThisPart) / static_cast<double>(parts));
    }

    void writeHeading(const RunInfo& runInfo) const {
        root_.setText("format", formatName);
        root_.setInteger("version", formatVersion);
        root_.setTextIfAny("title", runInfo.title);
        root_.setTextIfAny("producer", runInfo.producer);
        root_.setTextIfAny("run", runInfo.run);
        if (runInfo.processCount >= 0) root_.setInteger("process_count", runInfo.processCount);
        if (runInfo.processes.size() == 1) root_.setInteger("process_index", runInfo.processes.front());
        std::vector<std::string_view> features;
        if (runInfo.logs.size() > 1) features.push_back(severalLogsFeature);
        if (shardings_.hasPendingBoxes()) features.push_back(pendingBoxesFeature);
        if (runInfo.processes.size() > 1) {
            features.push_back(severalProcessesFeature);
            root_.addNumbers("processes", runInfo.processes);
        }
        root_.setTextIfAny("requires", fmt::format("{}", fmt::join(features, ",")));
    }

    void writeCapture(const NewObject& group, const Capture& capture) {
        group.setText("name", capture.info.name);
        if (capture.info.step) group.setInteger("step", *capture.info.step);
        if (capture.info.time) group.setReal("time", *capture.info.time);
        group.setTextIfAny("prediction", capture.info.prediction);
        if (parts_.runInfo.launches.size() > 1) setIfKnown(group, "launch", capture.info.launch);
        if (!parts_.runInfo.processes.empty() && capture.processes != parts_.runInfo.processes) {
            group.addNumbers("processes", capture.processes);
        }
        if (!capture.unread.empty()) group.addTexts("unread", capture.unread);
        if (!capture.bindings.empty()) group.setText("bindings", bindingsJson(capture.bindings));
        writeArrays(group, capture.arrays, shardings_.add(capture.arrays, step_));
        writeStats(group, capture.stats);
        for (size_t n = 0; n < capture.optimizers.size(); ++n)
            writeOptimizer(group.addGroup(fmt::format("optimizers/{}", n)), capture.optimizers[n]);
        if (capture.function) writeFunction(group, *capture.function);
        std::ranges::copy(capture.warnings, std::back_inserter(warnings_));
        if (!parts_.source) return;
        for (size_t n = 0; n < capture.lookups.size(); ++n) {
            const Lookup& lookup = capture.lookups[n];
            writeLookup(group.addGroup(fmt::format("lookups/{}", n)), lookup,
                        parts_.source->lookupInputs(lookup, step_));
        }
        if (parts_.withValues) writeValues(group, capture);
    }

    void writeFunction(const NewObject& group, const Function& function) const {
        group.setText("kind", "function");
        group.setTextIfAny("platforms", function.platforms);
        if (function.deviceCount >= 0) group.setInteger("device_count", function.deviceCount);
        if (parts_.source && parts_.withExportedBytes && function.serialized)
            group.addBytes("serialized", parts_.source->functionBytes(*function.serialized, step_));
    }

    void writeValues(const NewObject& group, const Capture& capture) {
        int64_t unreadable = 0;
        std::string example;
        for (size_t row = 0; row < capture.arrays.size(); ++row) {
            const Array& array = capture.arrays[row];
            std::string problem = array.problem;
            if (problem.empty() && !array.values.empty()) {
                report(static_cast<double>(row) / static_cast<double>(capture.arrays.size()));
                problem = within(fmt::format("array '{}'", array.path), [&] {
                    return copyValues(*parts_.source, array, group, fmt::format("values/{}", row), step_);
                });
            }
            if (!problem.empty() && unreadable++ == 0) example = fmt::format("'{}': {}", array.path, problem);
        }
        if (unreadable == 0) return;
        warnings_.push_back(fmt::format("capture '{}': the values of {} are left out, such as {}", capture.info.name,
                                        countText(unreadable, "array"), example));
    }

    const NewObject& root_;
    const SnapshotParts& parts_;
    const Job& job_;
    const Job step_;
    ShardingWriter shardings_;
    double partsDone_ = 0;
    std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> writeSnapshot(const std::filesystem::path& path, const SnapshotParts& parts, const Job& job) {
    std::vector<std::string> warnings;
    NewObject::writeFile(path, [&](const NewObject& root) { warnings = SnapshotWriter(root, parts, job).write(); });
    return warnings;
}

}  // namespace shardscope::h5
