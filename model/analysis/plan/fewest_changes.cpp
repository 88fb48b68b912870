#include "model/analysis/plan/fewest_changes.h"

#include <fmt/format.h>

#include "model/analysis/plan/automatic_rule.h"
#include "model/analysis/plan/path_templates.h"
#include "model/analysis/plan/planned_shardings.h"
#include "model/analysis/plan/training_state.h"
#include "model/core/wording.h"
#include "model/notation/print.h"
#include "model/paths/path_pattern.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

/// A change that could be made, with the arrays that it moves and their new shardings.
struct PossibleChange {
    SpecChange change;
    std::vector<std::pair<ArrayRow, ShardingPtr>> moves;
};

class ChangeFinder {
public:
    ChangeFinder(const MeasuredCapture& state, MeshPtr usualMesh) : state_(state), usualMesh_(std::move(usualMesh)) {}

    std::vector<PossibleChange> all() {
        std::vector<ArrayRow> leaders;
        std::vector<std::string_view> paths;
        std::vector<int64_t> kinds;
        std::map<std::pair<const Sharding*, const Sharding*>, int64_t> kindOf;
        std::multimap<int64_t, ArrayRow> followers;
        for (ArrayRow row = 0; row < state_.arrays().size(); ++row) {
            const Array& array = state_.arrays()[row];
            if (array.owner >= 0 && array.countsOnDevices())
                followers.emplace(owningWeight(state_.arrays(), array), row);
            if (array.owner >= 0 || array.aliasOf >= 0) continue;
            leaders.push_back(row);
            paths.emplace_back(array.path);
            const std::pair kind{pool_.first(array.sharding).get(), splitFurther(array).get()};
            kinds.push_back(kindOf.try_emplace(kind, std::ssize(kindOf)).first->second);
        }
        std::vector<PossibleChange> changes;
        for (const PathTemplate& group : pathTemplates(paths, kinds)) {
            Array planned = state_.arrays()[leaders[group.members.front()]];
            const std::string before = specText(planned.sharding.get());
            planned.sharding = splitFurther(planned);
            if (!planned.sharding) continue;
            std::vector<std::string_view> names;
            PossibleChange& possible = changes.emplace_back();
            for (const size_t member : group.members) {
                names.push_back(paths[member]);
                addMoves(leaders[member], planned.sharding, followers, possible);
            }
            possible.change = {
                foldedPath(names), before, {"^" + group.expression + "$", pythonSpec(*planned.sharding->onMesh())}};
        }
        return changes;
    }

private:
    /// The array's spec with the mesh axes that copy it added where they divide; null for an array that cannot move.
    ShardingPtr splitFurther(const Array& array) {
        if (!array.countsOnDevices() || array.local) return nullptr;
        const MeshSharding form = array.sharding->onMesh() ? *array.sharding->onMesh() : MeshSharding{usualMesh_};
        if (!form.partial.empty()) return nullptr;
        Shape left = array.shape;
        for (size_t axis = 0; axis < left.size(); ++axis) {
            const int64_t pieces = elementCount(form.factors(axis));
            left[axis] = left[axis] % pieces == 0 ? left[axis] / pieces : 1;
        }
        cutAutomatically(left, form.copyingAxes(), form.mesh->axisSizes, cuts_);
        std::vector<std::vector<int>> spec = form.spec;
        spec.resize(left.size());
        for (const AutomaticCut& cut : cuts_) {
            if (cut.arrayAxis) spec[*cut.arrayAxis].push_back(cut.meshAxis);
        }
        const bool isWhole = std::ranges::all_of(spec, [](const auto& axes) { return axes.empty(); });
        return isWhole ? nullptr : cache_.withSpec(form.mesh, std::move(spec));
    }

    void addMoves(ArrayRow row, const ShardingPtr& sharding, const std::multimap<int64_t, ArrayRow>& followers,
                  PossibleChange& possible) {
        const Array leader{.shape = state_.arrays()[row].shape, .sharding = sharding};
        possible.moves.emplace_back(row, sharding);
        for (auto [next, end] = followers.equal_range(static_cast<int64_t>(row)); next != end; ++next) {
            if (ShardingPtr followed = cache_.followed(leader, state_.arrays()[next->second].shape))
                possible.moves.emplace_back(next->second, std::move(followed));
        }
    }

    const MeasuredCapture& state_;
    MeshPtr usualMesh_;
    ShardingPool pool_;
    PlannedShardingCache cache_;
    std::vector<AutomaticCut> cuts_;
};

/// Orders the changes by what they save on a device, most last.
void rankBySaving(std::vector<PossibleChange>& changes, const MeasuredCapture& state, DeviceId device) {
    DeviceProbe probe(device);
    for (PossibleChange& possible : changes) {
        possible.change.savedBytes = 0;
        for (const auto& [row, sharding] : possible.moves) {
            const Array& array = state.arrays()[row];
            possible.change.savedBytes += probe.bytesOf(*array.sharding, array.shape, array.dtype.bits) -
                                          probe.bytesOf(*sharding, array.shape, array.dtype.bits);
        }
    }
    std::ranges::stable_sort(changes, {}, [](const PossibleChange& possible) { return possible.change.savedBytes; });
}

}  // namespace

std::optional<FewestChanges> fewestChanges(const MeasuredCapture& recorded, const Plan& base, const Job& job,
                                           std::span<const StepPeak> peaks) {
    if (recorded.meshes().empty() || base.memoryLimit < 0) return std::nullopt;
    FewestChanges found{.plan = {.memoryLimit = base.memoryLimit, .training = base.training, .dtypes = base.dtypes}};
    const MeasuredCapturePtr state = predict(recorded, found.plan, job).measured;
    found.bytesBefore = found.bytesAfter = std::ranges::max(state->deviceBytes());
    std::vector<PossibleChange> possible = ChangeFinder(*state, recorded.meshes().front()).all();
    // Each round relieves the device that is fullest by then. Where all hold the same, there is one round.
    for (MeasuredCapturePtr now = state; found.bytesAfter > base.memoryLimit;) {
        rankBySaving(possible, *state, now->devices()[fullestDevice(*now)].id);
        const size_t known = found.changes.size();
        for (int64_t bytes = found.bytesAfter; bytes > base.memoryLimit && !possible.empty(); possible.pop_back()) {
            const SpecChange& change = possible.back().change;
            if (change.savedBytes <= 0) break;
            bytes -= change.savedBytes;
            found.changes.push_back(change);
            found.plan.rules.push_back(change.rule);
        }
        if (found.changes.size() == known) break;
        now = predict(recorded, found.plan, job).measured;
        found.bytesAfter = std::ranges::max(now->deviceBytes());
    }
    found.suffices = found.bytesAfter <= base.memoryLimit;
    if (found.changes.empty() && !peaks.empty()) found.peak = predict(recorded, found.plan, job, peaks).peak;
    return found;
}

std::string fewestChangesText(const FewestChanges& found) {
    const int64_t limit = found.plan.memoryLimit;
    if (found.suffices && found.changes.empty()) {
        const bool stepFits = !found.peak || found.peak->bytes <= limit;
        return fmt::format("{} {}.", stepFits ? "The recorded layout needs no change:" : "On the recorded layout,",
                           headroomText(found.bytesAfter, limit, found.peak));
    }
    if (!found.suffices) {
        return fmt::format(
            "On the recorded mesh, no further splitting gets under the limit: the fullest device would still hold {}.",
            bytesText(found.bytesAfter));
    }
    return fmt::format("On the recorded mesh, {} the fullest device from {} to {}: {}.",
                       countText(std::ssize(found.changes), "change takes", "changes take"),
                       bytesText(found.bytesBefore), bytesText(found.bytesAfter),
                       headroomText(found.bytesAfter, limit, std::nullopt));
}

Records changeRecords(const FewestChanges& found) {
    const std::span changes(found.changes);
    return {changes.size(),
            {{"arrays", "arrays, with their state", [=](size_t n) { return changes[n].arrays; }},
             {"recorded_spec", "recorded spec", [=](size_t n) { return changes[n].before; }},
             {"spec", "new spec", [=](size_t n) { return changes[n].rule.spec; }},
             {"pattern", "", [=](size_t n) { return changes[n].rule.pattern; }},
             {"saved_bytes", "saves", [=](size_t n) { return Bytes{changes[n].savedBytes}; }}}};
}

}  // namespace shardscope
