#include "model/analysis/compare/function_inputs.h"

#include <array>
#include <tuple>

#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/paths/levels.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

constexpr std::array<std::string_view, 7> fitNames{"fits",        "reshard",   "unspecified", "other_shape",
                                                   "other_dtype", "ambiguous", "unmatched"};

/// The path without its first level; empty if that is the only one.
std::string_view afterFirstLevel(std::string_view path) {
    return path.substr(std::min(path.find('/'), path.size() - 1) + 1);
}

/// An input's canonical path without `args/0/` or `kwargs/`; nothing for an output.
std::optional<std::string> pathInArgument(std::string_view path) {
    if (path.starts_with("kwargs/")) return canonicalPath(afterFirstLevel(path));
    if (!path.starts_with("args/")) return std::nullopt;
    return canonicalPath(path.size() == 5 ? "" : afterFirstLevel(path.substr(5)));
}

/// A symbolic size takes whatever the array has.
bool shapeSuits(const Array& input, const Array& array) {
    if (!array.hasShape || input.shape.size() != array.shape.size()) return false;
    std::string_view sizes = input.symbolicShape;
    for (size_t axis = 0; axis < input.shape.size(); ++axis) {
        size_t end = 0;
        for (int depth = 0; end < sizes.size() && (sizes[end] != ',' || depth > 0); ++end) {
            depth += static_cast<int>(sizes[end] == '(') - static_cast<int>(sizes[end] == ')');
        }
        const bool isSymbolic = sizes.substr(0, end).find_first_not_of("0123456789 ") != std::string_view::npos;
        if (!isSymbolic && input.shape[axis] != array.shape[axis]) return false;
        sizes.remove_prefix(std::min(end + 1, sizes.size()));
    }
    return true;
}

/// Finds arrays by the last levels of their paths.
class PathEndings {
public:
    PathEndings(const MeasuredCapture& held, std::string_view prefix, const Renames& renames) : arrays_(held.arrays()) {
        // The final slash makes the prefix's last level one that can be a wrapper's.
        const std::string folder =
            prefix.empty() ? "" : canonicalPath(std::string(prefix) + (prefix.ends_with('/') ? "" : "/"));
        for (ArrayRow row = 0; row < arrays_.size(); ++row) {
            const std::string path = canonicalPath(renames.apply(arrays_[row].path));
            if (folder.empty() ? !arrays_[row].path.starts_with(prefix) : !path.starts_with(folder)) continue;
            std::string_view ending = std::string_view(path).substr(folder.size());
            whole_[std::string(ending)].push_back(row);
            for (; !ending.empty(); ending = afterFirstLevel(ending)) byEnding_[std::string(ending)].push_back(row);
        }
        if (!prefix.empty() && whole_.empty()) fail("there is no array under '{}'", prefix);
    }

    InputMatch match(const Array& input, std::string_view path) const {
        std::vector<ArrayRow> rows = candidates(path);
        if (rows.empty()) return {};
        // Optimizer state repeats its parameter's path, and is not what a model is called with.
        const auto remoteness = [&](ArrayRow row) {
            const Array& array = arrays_[row];
            const bool isDerived = array.owner >= 0 || array.role == Role::Optimizer || array.role == Role::Gradient;
            return std::tuple(isDerived, std::ranges::count(canonicalPath(array.path), '/'), !shapeSuits(input, array));
        };
        std::ranges::stable_sort(rows, {}, remoteness);
        const bool isTied = rows.size() > 1 && remoteness(rows[0]) == remoteness(rows[1]);
        return {.array = rows.front(), .fit = isTied ? InputFit::Ambiguous : InputFit::Fits};
    }

private:
    /// The arrays whose paths end in the input's, or else those with whose whole path the input's ends.
    std::vector<ArrayRow> candidates(std::string_view path) const {
        if (const auto found = byEnding_.find(std::string(path)); found != byEnding_.end()) return found->second;
        for (; !path.empty(); path = afterFirstLevel(path)) {
            if (const auto found = whole_.find(std::string(path)); found != whole_.end()) return found->second;
        }
        return {};
    }

    const std::vector<Array>& arrays_;
    std::unordered_map<std::string, std::vector<ArrayRow>> byEnding_;
    std::unordered_map<std::string, std::vector<ArrayRow>> whole_;
};

/// Puts the function's shardings on the snapshot's devices.
class DeviceAssignment {
public:
    explicit DeviceAssignment(FunctionFit& fit) {
        const size_t count = fit.function->devices().size();
        const auto& meshes = fit.held->meshes();
        const auto mesh = std::ranges::find(meshes, count, [](const MeshPtr& each) { return each->devices.size(); });
        if (mesh != meshes.end()) {
            ids_ = (*mesh)->devices;
            return;
        }
        for (const Device& device : fit.held->devices()) ids_.push_back(device.id);
        if (ids_.size() != count) {
            fit.warnings.push_back(fmt::format("the function was exported for {}, but the snapshot has {}",
                                               countText(static_cast<int64_t>(count), "device"), ids_.size()));
        }
    }

    /// Null for boxes that were cut for another shape.
    ShardingPtr placed(const Array& input, const Shape& shape) {
        if (const auto* form = input.sharding->onMesh()) {
            ShardingPtr& known = placed_[input.sharding.get()];
            if (known) return known;
            MeshSharding moved = *form;
            moved.mesh =
                makeMesh(form->mesh->name, form->mesh->axisNames, form->mesh->axisSizes, real(form->mesh->devices));
            known = makeSharding(std::move(moved));
            return known;
        }
        BoxSharding form = *input.sharding->boxes();
        form.devices = real(form.devices);
        if (form.isWholeOnOneDevice(input.shape)) return onOneDevice(form.devices.front(), shape);
        return shape == input.shape ? makeSharding(std::move(form)) : nullptr;
    }

private:
    /// Devices that the snapshot lacks get ids after its own.
    std::vector<DeviceId> real(std::vector<DeviceId> devices) const {
        const DeviceId highest = ids_.empty() ? DeviceId(-1) : std::ranges::max(ids_);
        for (DeviceId& id : devices)
            id = id < std::ssize(ids_) ? ids_[id] : DeviceId(checkedAdd(highest, id - std::ssize(ids_) + 1));
        return devices;
    }

    std::vector<DeviceId> ids_;
    std::unordered_map<const Sharding*, ShardingPtr> placed_;
};

/// Whether the paths as they are written agree on the levels by which they were matched, apart from dots and slashes.
bool endAlike(std::string_view input, std::string_view array, std::string_view matched) {
    const std::vector<std::string_view> ofInput = levelsOf(input);
    const std::vector<std::string_view> ofArray = levelsOf(array);
    const int64_t count = std::min({std::ssize(ofInput), std::ssize(ofArray), std::ssize(levelsOf(matched))});
    return std::equal(ofInput.rbegin(), ofInput.rbegin() + count, ofArray.rbegin());
}

void judgeInput(InputMatch& match, const Array& input, const Array& array, DeviceAssignment& assignment) {
    if (!shapeSuits(input, array)) {
        match.fit = InputFit::OtherShape;
    } else if (input.dtype != array.dtype) {
        match.fit = InputFit::OtherDtype;
    } else {
        if (input.sharding && array.sharding) match.wanted = assignment.placed(input, array.shape);
        if (!match.wanted) match.fit = InputFit::Unspecified;
    }
}

}  // namespace

std::string_view fitName(InputFit fit) {
    return fitNames.at(static_cast<size_t>(fit));
}

FunctionFit fitFunction(MeasuredCapturePtr held, MeasuredCapturePtr function, std::string_view prefix, const Job& job,
                        const Renames& renames) {
    if (!function->capture().function)
        fail("the capture '{}' is not an exported function", function->capture().info.name);
    FunctionFit fit{std::move(held), std::move(function)};
    const PathEndings endings(*fit.held, prefix, renames);
    fit.warnings = renames.unusedOn(fit.held->arrays());
    DeviceAssignment assignment(fit);
    std::vector<Resharding> reshardings;
    for (ArrayRow row = 0; row < fit.function->arrays().size(); ++row) {
        const Array& input = fit.function->arrays()[row];
        const auto path = pathInArgument(input.path);
        if (!path) continue;
        InputMatch& match = fit.inputs.emplace_back(endings.match(input, path->empty() ? input.path : *path));
        match.input = row;
        if (match.fit != InputFit::Fits) continue;
        const Array& array = fit.held->arrays()[match.array.value()];
        fit.renamedInputs += endAlike(input.path, array.path, *path) ? 0 : 1;
        judgeInput(match, input, array, assignment);
        if (match.wanted) reshardings.push_back({&array, array.sharding.get(), match.wanted.get()});
    }
    Movements movements = measureMovements(reshardings, fit.held->sharedDevices(), job);
    auto movement = movements.each.begin();
    for (InputMatch& match : fit.inputs) {
        if (!match.wanted) continue;
        if (movement->differs) match.fit = InputFit::Reshard;
        match.movedBytes = movement++->movedBytes;
    }
    fit.traffic = std::move(movements.traffic);
    fit.traffic.uncountedArrays = std::ranges::count(fit.inputs, -1, &InputMatch::movedBytes);
    return fit;
}

std::string fitText(const FunctionFit& fit) {
    const auto resharded = std::ranges::count(fit.inputs, InputFit::Reshard, &InputMatch::fit);
    const auto fitting = std::ranges::count(fit.inputs, InputFit::Fits, &InputMatch::fit);
    const auto others = std::ssize(fit.inputs) - resharded - fitting;
    return fmt::format("{} of {} would be resharded, {} would not{}.{}", countText(resharded),
                       countText(std::ssize(fit.inputs), "input"), countText(fitting),
                       others == 0 ? "" : fmt::format(", and {} cannot be judged", countText(others)),
                       fit.renamedInputs == 0 ? ""
                                              : fmt::format(" {} matched under another name.",
                                                            countText(fit.renamedInputs, "input was", "inputs were")));
}

Records fitRecords(const FunctionFit& fit) {
    const auto describe = [](const InputMatch& match, const Array& array) {
        const bool byType = match.fit == InputFit::OtherShape || match.fit == InputFit::OtherDtype;
        return byType ? array.typeLabel() : specText(array.sharding.get());
    };
    const auto path = [&](const InputMatch& match) {
        return knownText(match.array ? fit.held->arrays()[*match.array].path : "");
    };
    const auto has = [&fit, describe](const InputMatch& match) {
        return match.array ? describe(match, fit.held->arrays()[*match.array]) : "";
    };
    const auto wants = [&fit, describe](const InputMatch& match) {
        return describe(match, fit.function->arrays()[match.input]);
    };
    return recordsOf<InputMatch>(
        fit.inputs,
        {{"path", "input", [&](const InputMatch& match) { return fit.function->arrays()[match.input].path; }},
         {"array", "array", path},
         {"fit", "fit", [](const InputMatch& match) { return fitName(match.fit); }},
         {"", "array has", has},
         {"", "function wants", wants},
         {"moved_bytes", "moved bytes", [](const InputMatch& match) { return knownBytes(match.movedBytes); }}});
}

Table fitTable(const FunctionFit& fit) {
    return fitRecords(fit).table();
}

}  // namespace shardscope
