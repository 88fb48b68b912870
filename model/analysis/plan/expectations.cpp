#include "model/analysis/plan/expectations.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/plan/logical_rules.h"
#include "model/analysis/plan/rule_matcher.h"
#include "model/analysis/plan/rules_file.h"
#include "model/core/files.h"
#include "model/core/wording.h"
#include "model/notation/parse.h"
#include "model/sharding/description.h"
#include "model/sharding/layout.h"

namespace shardscope {
namespace {

using AxisNames = std::vector<std::vector<std::string>>;

/// The mesh axes that split each array axis, without those for which `isIdle` holds, and without trailing whole axes.
template <typename IsIdle>
AxisNames withoutIdleAxes(AxisNames names, const IsIdle& isIdle) {
    for (auto& axes : names) std::erase_if(axes, isIdle);
    while (!names.empty() && names.back().empty()) names.pop_back();
    return names;
}

AxisNames splittingNames(const MeshSharding& form) {
    AxisNames names;
    for (const auto& axes : form.spec) {
        auto& entry = names.emplace_back();
        for (const int axis : axes) entry.push_back(form.mesh->axisNames[axis]);
    }
    return names;
}

std::string specOfNames(const AxisNames& names) {
    std::vector<std::string> entries;
    for (const auto& axes : names) {
        const std::string listed = axes.empty() ? "None" : fmt::format("{}", fmt::join(axes, ", "));
        entries.push_back(axes.size() > 1 ? "(" + listed + ")" : listed);
    }
    return fmt::format("P({})", fmt::join(entries, ", "));
}

bool putSameShards(const Sharding& a, const Sharding& b, const Shape& shape) {
    const Layout first(a, shape);
    const Layout second(b, shape);
    return std::ranges::equal(first.shards(), second.shards(), [&](const Shard& x, const Shard& y) {
        return x.holder.device == y.holder.device && std::ranges::equal(first.box(x.tile), second.box(y.tile));
    });
}

class ExpectationChecker {
public:
    ExpectationChecker(const MeasuredCapture& measured, const Plan& expected)
        : measured_(measured), expected_(expected), matcher_(expected.rules, cache_), plannedMesh_(plannedMesh()) {}

    Unmet run(const Job& job) {
        Unmet unmet{.warnings = expected_.warnings};
        int64_t unplaced = 0;
        for (ArrayRow row = 0; row < measured_.arrays().size(); ++row) {
            if (row % 4096 == 0) job.checkCancelled();
            const Array& array = measured_.arrays()[row];
            const auto wanted = array.hasShape ? wantedFor(array) : std::nullopt;
            if (!wanted) continue;
            if (!array.sharding) {
                ++unplaced;
            } else if (!meets(array, *wanted)) {
                unmet.arrays.push_back(
                    {row, wanted->sharding ? specText(wanted->sharding.get()) : specOfNames(wanted->names),
                     wanted->rule});
            }
        }
        addWarnings(unmet.warnings, unplaced);
        return unmet;
    }

private:
    struct Wanted {
        std::string rule;
        AxisNames names;
        ShardingPtr sharding;  ///< Null for the logical rules, which give names alone.
    };

    MeshPtr plannedMesh() const {
        const bool isWhole = std::ranges::count(expected_.mesh, freeSize, &PlannedAxis::size) == 0;
        return isWhole ? meshOf(expected_.mesh) : nullptr;
    }

    /// The mesh to read a rule on: the array's own, with the other axes that the rules name added at size 1.
    MeshPtr meshFor(const Array& array) {
        const MeshSharding* form = array.sharding ? array.sharding->onMesh() : nullptr;
        MeshPtr own = form ? form->mesh : plannedMesh_;
        if (!own && !measured_.meshes().empty()) own = measured_.meshes().front();
        MeshPtr& extended = meshes_[own.get()];
        if (extended) return extended;
        Mesh mesh = own ? *own : *makeMesh("mesh", {}, {});
        for (const PlanRule& rule : expected_.rules) {
            for (const std::string& name : axesNamedIn(rule.spec)) {
                if (mesh.axisNamed(name)) continue;
                mesh.axisNames.push_back(name);
                mesh.axisSizes.push_back(1);
            }
        }
        if (mesh.axisNames.empty())
            mesh = *makeMesh("mesh", {"axis0"}, {std::max<int64_t>(std::ssize(measured_.devices()), 1)});
        extended = std::make_shared<const Mesh>(std::move(mesh));
        return extended;
    }

    std::optional<Wanted> wantedFor(const Array& array) {
        const bool isLesserState =
            array.owner >= 0 && array.shape.size() < measured_.arrays()[array.owner].shape.size();
        if (const auto found = matcher_.match(array, meshFor(array), isLesserState)) {
            const MeshSharding* form = found->sharding->onMesh();
            return Wanted{expected_.rules[found->rule].pattern, form ? splittingNames(*form) : AxisNames(),
                          found->sharding};
        }
        auto names = logicalSpec(expected_.logical, array);
        return names ? std::optional(Wanted{"the logical rules", std::move(*names)}) : std::nullopt;
    }

    /// Whether a mesh axis splits nothing: it has size 1 on the array's mesh or, where that lacks it, on the planned
    /// one.
    bool isIdle(const std::string& name, const Mesh* own, bool isLogical) const {
        for (const Mesh* mesh : {own, plannedMesh_.get()}) {
            if (const auto axis = mesh ? mesh->axisNamed(name) : std::nullopt) return mesh->axisSizes[*axis] == 1;
        }
        return isLogical && std::ranges::none_of(expected_.logical, [&](const LogicalRule& rule) {
                   return !rule.isPasted && std::ranges::count(rule.meshAxes, name) > 0;
               });
    }

    bool meets(const Array& array, const Wanted& wanted) {
        const MeshSharding* form = array.sharding->onMesh();
        const MeshSharding* wantedForm = wanted.sharding ? wanted.sharding->onMesh() : nullptr;
        const MeshPtr usual = measured_.meshes().empty() ? nullptr : measured_.meshes().front();
        const auto idle = [&](const std::string& name) {
            return isIdle(name, (form ? form->mesh : usual).get(), !wanted.sharding);
        };
        const AxisNames names = withoutIdleAxes(wanted.names, idle);
        const bool isByName = !wanted.sharding || (wantedForm && wantedForm->mesh->sameAs(*meshFor(array)));
        if (form && isByName) {
            const bool isPendingAlike =
                !wantedForm || wantedForm->partial.empty() || wantedForm->partial == form->partial;
            return isPendingAlike && names == withoutIdleAxes(splittingNames(*form), idle);
        }
        if (isByName && names.empty()) return isWholeEverywhere(array);
        if (!wanted.sharding || array.sharding->devices().size() != wanted.sharding->devices().size()) return false;
        // An axis that no mesh has was read as one of size 1, so the shards would wrongly look as expected.
        if (isByName && wanted.sharding->devices().size() == 1) return false;
        const auto [known, isNew] = compared_.try_emplace({array.sharding.get(), wanted.sharding.get(), array.shape});
        if (isNew) known->second = putSameShards(*array.sharding, *wanted.sharding, array.shape);
        return known->second;
    }

    static bool isWholeEverywhere(const Array& array) {
        const BoxSharding& boxes = *array.sharding->boxes();
        return !boxes.devices.empty() && boxes.areCopies() && shapeOf(boxes.box(0)) == array.shape;
    }

    void addWarnings(std::vector<std::string>& warnings, int64_t unplaced) const {
        const std::vector<std::string> ofRules = matcher_.warnings(measured_.arrays());
        warnings.insert(warnings.end(), ofRules.begin(), ofRules.end());
        if (!expected_.logical.empty() && meshAxesInUse(expected_.logical, measured_.arrays()).empty())
            warnings.emplace_back("the logical rules split no axis that an array has a name for");
        if (expected_.automatic)
            warnings.emplace_back("the automatic rule is not checked; write it out with --as rules");
        if (unplaced > 0)
            warnings.push_back(fmt::format("{} without a known sharding could not be held to the rules",
                                           countText(unplaced, "array")));
        if (!plannedMesh_ || measured_.meshes().empty()) return;
        if (const std::vector<PlannedAxis> recorded = startingMesh(measured_); !splitAlike(expected_.mesh, recorded))
            warnings.push_back(fmt::format("the rules are for the mesh {}, but the run's is {}",
                                           axesText(expected_.mesh), axesText(recorded)));
    }

    const MeasuredCapture& measured_;
    const Plan& expected_;
    PlannedShardingCache cache_;
    RuleMatcher matcher_;
    MeshPtr plannedMesh_;
    std::map<const Mesh*, MeshPtr> meshes_;
    std::map<std::tuple<const Sharding*, const Sharding*, Shape>, bool> compared_;
};

}  // namespace

Plan parseExpectations(const std::vector<std::string>& values) {
    Plan plan;
    for (const std::string& value : values) {
        if (isPresent(value)) {
            addDefaults(plan, readRulesFile(value));
        } else if (value.find('=') == std::string::npos) {
            fail("'{}' is neither of the form REGEX=SPEC nor a file", value);
        } else {
            plan.rules.push_back(parseRule(value));
        }
    }
    return plan;
}

Unmet unmetExpectations(const MeasuredCapture& measured, const Plan& expected, const Job& job) {
    return ExpectationChecker(measured, expected).run(job);
}

}  // namespace shardscope
