#include "model/analysis/plan/assignment.h"

#include "model/analysis/plan/automatic_rule.h"
#include "model/analysis/plan/logical_rules.h"
#include "model/analysis/plan/rule_matcher.h"
#include "model/analysis/plan/stage_meshes.h"
#include "model/analysis/plan/training_state.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

using SpecKind = SpecOrigin::Kind;

/// Counts arrays for one warning, which names the first.
struct ArrayCount {
    int64_t count = 0;
    std::string first;

    void add(const Array& array) {
        if (count++ == 0) first = array.path;
    }
    std::string text() const {
        return count == 1 ? first : fmt::format("{} and {}", first, countText(count - 1, "other array"));
    }
};

class Assigner {
public:
    Assigner(const MeasuredCapture& recorded, const Plan& plan, MeshPtr mesh, Assignment& result)
        : recorded_(recorded),
          plan_(plan),
          mesh_(std::move(mesh)),
          arrays_(result.arrays),
          result_(result),
          edited_(arrays_.size()),
          matcher_(plan.rules, cache_) {
        result_.origins.resize(arrays_.size());
        usualMesh_ = mesh_ || recorded.meshes().empty() ? mesh_ : recorded.meshes().front();
    }

    void run(const Job& job) {
        warn(checkLogicalRules(plan_.logical, arrays_, usualMesh_.get()));
        if (plan_.automatic && !usualMesh_)
            throw PlanError("the automatic rule needs a mesh, such as data=4,fsdp=16", std::nullopt, {});
        // Parameters first, then what follows them, then what shares the buffers of either.
        for (int pass = 0; pass < 3; ++pass) {
            for (ArrayRow row = 0; row < arrays_.size(); ++row) {
                if (row % 4096 == 0) job.checkCancelled();
                const Array& array = arrays_[row];
                if (array.hasShape && pass == (array.aliasOf >= 0 ? 2 : static_cast<int>(array.owner >= 0)))
                    assign(row);
            }
        }
        result_.ruleMatches = matcher_.matchCounts();
        warn(matcher_.warnings(arrays_));
        warnOfTheRest();
    }

private:
    void warn(const std::vector<std::string>& warnings) {
        result_.warnings.insert(result_.warnings.end(), warnings.begin(), warnings.end());
    }

    bool isAdded(ArrayRow row) const { return row >= recorded_.arrays().size(); }

    /// The array whose spec this one takes if no rule gives it its own.
    std::optional<ArrayRow> leaderOf(const Array& array) const {
        if (array.aliasOf >= 0) return ArrayRow(array.aliasOf);
        if (array.owner < 0) return std::nullopt;
        return owningWeight(arrays_, array);
    }

    void assign(ArrayRow row) {
        const Array& array = arrays_[row];
        const auto leader = leaderOf(array);
        if (const auto own = plan_.specs.find(array.path); own != plan_.specs.end()) {
            give(row, parseOwn(row, own->second), {SpecKind::Edited});
            edited_[row] = true;
            usedSpecs_.insert(own->first);
        } else if (leader && edited_[*leader] && follow(row, *leader)) {
            edited_[row] = true;
        } else if (!applyRule(row) && !(leader && follow(row, *leader)) && !applyLogical(row) && !applyAutomatic(row)) {
            keep(row);
        }
        if (array.aliasOf >= 0 && hasNewSpec(row) && array.sharding != arrays_[array.aliasOf].sharding &&
            array.shape == arrays_[array.aliasOf].shape) {
            warn({fmt::format("{} shares the buffers of {}, and only that one's spec counts in the devices' totals",
                              array.path, arrays_[array.aliasOf].path)});
        }
    }

    bool hasNewSpec(ArrayRow row) const {
        const SpecKind kind = result_.origins[row].kind;
        return kind != SpecKind::Unchanged && kind != SpecKind::Kept && kind != SpecKind::WholeCopy;
    }

    void give(ArrayRow row, ShardingPtr sharding, SpecOrigin origin) {
        arrays_[row].sharding = std::move(sharding);
        result_.origins[row] = origin;
    }

    bool follow(ArrayRow row, ArrayRow leader) {
        if (!hasNewSpec(leader) && !(isAdded(row) && arrays_[leader].sharding)) return false;
        ShardingPtr sharding = cache_.followed(arrays_[leader], arrays_[row].shape);
        if (!sharding) return false;
        give(row, std::move(sharding), {SpecKind::Follows, leader});
        return true;
    }

    bool applyRule(ArrayRow row) {
        const Array& array = arrays_[row];
        // A rule for a parameter is also found in the path of its step counter, which it is not meant for.
        const bool isLesserState = array.owner >= 0 && array.shape.size() < arrays_[array.owner].shape.size();
        const auto found = plan_.rules.empty() ? std::nullopt : matcher_.match(array, meshFor(row), isLesserState);
        if (!found) return false;
        // A parameter's rule also matches its added factored state, which cannot be split on the axes summed over.
        if (isAdded(row) && array.shape != arrays_[array.owner].shape) {
            const Array whole{.shape = arrays_[array.owner].shape, .sharding = found->sharding};
            if (ShardingPtr summed = cache_.followed(whole, array.shape)) {
                give(row, std::move(summed), {SpecKind::Rule, found->rule});
                return true;
            }
        }
        give(row, found->sharding, {SpecKind::Rule, found->rule});
        return true;
    }

    bool applyLogical(ArrayRow row) {
        const Array& array = arrays_[row];
        if (plan_.logical.empty() || array.axisNames.empty()) return false;
        const MeshPtr mesh = meshFor(row);
        const auto [known, isNew] = byAxisNames_.try_emplace({array.axisNames, array.shape.size(), mesh.get()});
        if (const auto names = isNew ? logicalSpec(plan_.logical, array) : std::nullopt) {
            std::vector<std::vector<int>> spec(names->size());
            for (size_t axis = 0; axis < spec.size(); ++axis) {
                for (const std::string& name : (*names)[axis]) {
                    if (const auto meshAxis = mesh->axisNamed(name)) spec[axis].push_back(*meshAxis);
                }
            }
            known->second = cache_.withSpec(mesh, std::move(spec));
        }
        if (known->second) give(row, known->second, {SpecKind::Logical});
        return known->second != nullptr;
    }

    bool applyAutomatic(ArrayRow row) {
        const Array& array = arrays_[row];
        if (!plan_.automatic || isDeleted(array) || (array.local && array.sharding)) return false;
        const MeshPtr mesh = meshFor(row);
        cutAutomatically(array.shape, automaticMeshAxes(array, mesh->axisNames), mesh->axisSizes, cuts_);
        // In the mesh's order, which every framework can state.
        std::ranges::sort(cuts_, {}, &AutomaticCut::meshAxis);
        std::vector<std::vector<int>> spec(array.shape.size());
        for (const AutomaticCut& cut : cuts_) {
            if (cut.arrayAxis) spec[*cut.arrayAxis].push_back(cut.meshAxis);
        }
        if (std::ranges::any_of(cuts_, [](const AutomaticCut& cut) { return !cut.arrayAxis; })) undivided_.add(array);
        give(row, cache_.withSpec(mesh, std::move(spec)), {SpecKind::Automatic});
        return true;
    }

    static bool isDeleted(const Array& array) { return array.memoryKind == "deleted"; }

    ShardingPtr parseOwn(ArrayRow row, const std::string& spec) {
        const Array& array = arrays_[row];
        try {
            return cache_.parsed(spec, meshFor(row), array.shape, &result_.warnings);
        } catch (const Error& error) {
            throw PlanError(fmt::format("the spec of {}: {}", array.path, error.what()), std::nullopt, array.path);
        }
    }

    MeshPtr meshFor(ArrayRow row) {
        const ShardingPtr& own = recorded_.arrays()[isAdded(row) ? ArrayRow(arrays_[row].owner) : row].sharding;
        if (!own || !own->onMesh()) return usualMesh_;
        const MeshPtr& recorded = own->onMesh()->mesh;
        if (!mesh_) return recorded;
        if (!recorded->parent) return mesh_;
        MeshPtr& stage = stages_[recorded.get()];
        if (!stage) stage = stageOf(mesh_, *recorded);
        return stage;
    }

    /// Every device that the plan has, for an array that nothing places.
    MeshPtr meshForCopies(ArrayRow row) {
        if (MeshPtr mesh = meshFor(row)) return mesh;
        if (allDevices_) return allDevices_;
        std::vector<DeviceId> ids;
        for (const Device& device : recorded_.devices()) ids.push_back(device.id);
        const int64_t count = std::max<int64_t>(std::ssize(ids), 1);
        allDevices_ = makeMesh("plan", {"devices"}, {count}, std::move(ids));
        return allDevices_;
    }

    void keep(ArrayRow row) {
        const Array& array = arrays_[row];
        if (!array.sharding && !isDeleted(array)) {
            give(row, cache_.withSpec(meshForCopies(row), {}), {SpecKind::WholeCopy});
            if (array.takesDeviceMemory() && !array.shape.empty()) wholeCopies_.add(array);
        }
        if (!mesh_ || isAdded(row)) return;
        const ShardingPtr& recorded = recorded_.arrays()[row].sharding;
        if (!recorded || !recorded->onMesh()) return;
        const MeshPtr mesh = meshFor(row);
        try {
            give(row, cache_.moved(*recorded, mesh), {SpecKind::Kept});
        } catch (const Error& error) {
            throw PlanError(fmt::format("{} cannot keep {}: {} (add the axis, if only with size 1, or give a rule)",
                                        array.path, specText(recorded.get()), error.what()),
                            std::nullopt, array.path);
        }
    }

    void warnOfTheRest() {
        for (const auto& [path, spec] : plan_.specs) {
            if (!usedSpecs_.contains(path))
                warn({fmt::format("there is no array '{}' to take its planned spec", path)});
        }
        if (wholeCopies_.count > 0)
            warn({fmt::format("no sharding or rule places {}, so every device counts a whole copy",
                              wholeCopies_.text())});
        if (undivided_.count > 0) {
            warn({fmt::format("a mesh axis divides no size of {}, so the automatic rule leaves copies along it",
                              undivided_.text())});
        }
    }

    const MeasuredCapture& recorded_;
    const Plan& plan_;
    MeshPtr mesh_;
    MeshPtr usualMesh_;  ///< The plan's mesh, or else the capture's most used one.
    MeshPtr allDevices_;
    std::vector<Array>& arrays_;
    Assignment& result_;
    std::vector<bool> edited_;  ///< For each array, whether its spec or its leader's comes from Plan::specs.
    std::set<std::string_view> usedSpecs_;
    PlannedShardingCache cache_;
    RuleMatcher matcher_;
    std::map<const Mesh*, MeshPtr> stages_;
    std::map<std::tuple<std::string_view, size_t, const Mesh*>, ShardingPtr> byAxisNames_;
    std::vector<AutomaticCut> cuts_;
    ArrayCount wholeCopies_;
    ArrayCount undivided_;
};

}  // namespace

Assignment assignShardings(const MeasuredCapture& recorded, const Plan& plan, const MeshPtr& mesh, const Job& job) {
    Assignment result{.arrays = recorded.arrays(), .warnings = plan.warnings};
    for (Array& array : result.arrays) {
        array.values.clear();
        array.problem.clear();
    }
    const std::vector<std::string> warnings = addTrainingState(plan, result.arrays);
    result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
    Assigner(recorded, plan, mesh, result).run(job);
    return result;
}

}  // namespace shardscope
