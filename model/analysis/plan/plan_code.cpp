#include "model/analysis/plan/plan_code.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "model/analysis/plan/path_templates.h"
#include "model/analysis/plan/python_texts.h"
#include "model/analysis/plan/rules_file.h"
#include "model/analysis/plan/training_state.h"
#include "model/core/text.h"
#include "model/core/wording.h"
#include "model/notation/print.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

/// A name under which the user's code knows an array, and its spec as that code writes it.
struct CodeEntry {
    std::string name;
    std::string spec;
};

/// The expressions and their specs, those of most levels first, so that `a/w` is tried before `w`.
std::vector<PlanRule> foldedRules(const std::vector<CodeEntry>& entries) {
    std::vector<std::string_view> names;
    std::vector<int64_t> kinds;
    std::map<std::string_view, int64_t> kindOf;
    for (const CodeEntry& entry : entries) {
        names.emplace_back(entry.name);
        kinds.push_back(kindOf.try_emplace(entry.spec, std::ssize(kindOf)).first->second);
    }
    std::vector<PlanRule> rules;
    for (const PathTemplate& group : pathTemplates(names, kinds))
        rules.push_back({group.expression, entries[group.members.front()].spec});
    std::ranges::stable_sort(rules, std::greater(),
                             [](const PlanRule& rule) { return std::ranges::count(rule.pattern, '/'); });
    return rules;
}

std::string pythonTable(std::string_view name, const std::vector<CodeEntry>& entries) {
    std::string text = fmt::format("{} = [\n", name);
    for (const PlanRule& rule : foldedRules(entries))
        text += fmt::format("    (r\"{}\", {}),\n", rule.pattern, rule.spec);
    return text + "]\n";
}

std::string pythonList(const std::vector<std::string>& items) {
    return fmt::format("({}{})", fmt::join(items, ", "), items.size() == 1 ? "," : "");
}

class CodeWriter {
public:
    CodeWriter(const MeasuredCapture& recorded, const Plan& plan, const Prediction& prediction)
        : plan_(plan),
          prediction_(prediction),
          arrays_(prediction.measured->arrays()),
          recordedCount_(recorded.arrays().size()) {
        if (!prediction.mesh) fail("the plan has no mesh to write down; give one, such as data=4,fsdp=16");
        int64_t elsewhere = 0;
        std::map<const Mesh*, bool> isTheMesh;
        for (ArrayRow row = 0; row < arrays_.size(); ++row) {
            const MeshSharding* form = arrays_[row].sharding ? arrays_[row].sharding->onMesh() : nullptr;
            const auto known = form ? isTheMesh.find(form->mesh.get()) : isTheMesh.end();
            if (form && known == isTheMesh.end()) isTheMesh[form->mesh.get()] = form->mesh->sameAs(mesh());
            if (form && isTheMesh[form->mesh.get()] && form->partial.empty()) {
                rows_.push_back(row);
            } else {
                ++elsewhere;
            }
        }
        if (elsewhere == 0) return;
        code_.warnings.push_back(
            fmt::format("{} left out, being on other devices than the mesh's or part of a pending reduction",
                        countText(elsewhere, "array is", "arrays are")));
    }

    PlanCode rules() {
        Plan written{.mesh = axesOf(mesh()),
                     .memoryLimit = plan_.memoryLimit,
                     .training = plan_.training,
                     .dtypes = plan_.dtypes};
        std::vector<CodeEntry> entries;
        for (const ArrayRow row : rows_) {
            if (row < recordedCount_ || !followsOwner(row)) entries.push_back({arrays_[row].path, specOf(row)});
        }
        for (const PlanRule& rule : foldedRules(entries))
            written.rules.push_back({"^" + rule.pattern + "$", rule.spec});
        code_.text = heading() + rulesText(written);
        return code_;
    }

    PlanCode jax() {
        if (!prediction_.uneven.empty()) {
            fail("JAX would refuse this plan: a size of {} does not divide",
                 arrays_[prediction_.uneven.front().array].path);
        }
        const size_t prefix = sharedPrefix();
        // State is found by the end of its path, which is its parameter's. If any is not, all of it is listed.
        const bool listsState = std::ranges::any_of(rows_, [&](ArrayRow row) {
            const Array& array = arrays_[row];
            return row < recordedCount_ && array.owner >= 0 && !array.shape.empty() &&
                   !(followsOwner(row) && array.path.ends_with("/" + codeName(arrays_[array.owner], prefix)));
        });
        std::vector<CodeEntry> entries;
        for (const ArrayRow row : rows_) {
            if (row < recordedCount_ && (arrays_[row].owner < 0 || listsState))
                entries.push_back({codeName(arrays_[row], prefix), specOf(row)});
        }
        code_.text = heading() + fmt::format(jaxOpening, sizesText(), namesText(), mesh().axisNames.size()) +
                     pythonTable("RULES", entries) + tableForAdded(Role::Gradient, "GRADIENT_RULES", prefix) +
                     tableForAdded(Role::Optimizer, "OPTIMIZER_RULES", prefix) + std::string(jaxFunctions);
        return code_;
    }

    PlanCode torch() {
        const size_t prefix = sharedPrefix();
        const bool hasParameters = std::ranges::count(arrays_, Role::Parameter, &Array::role) > 0;
        std::vector<CodeEntry> entries;
        std::set<int> splitting;
        bool stateDiffers = false;
        for (const ArrayRow row : rows_) {
            const Array& array = arrays_[row];
            stateDiffers = stateDiffers || (array.owner >= 0 && !array.shape.empty() && !followsOwner(row));
            if (array.role != (hasParameters ? Role::Parameter : Role::Unknown)) continue;
            std::string name = codeName(array, prefix);
            std::ranges::replace(name, '/', '.');
            entries.push_back({name, placementsOf(array)});
            for (const int axis : array.sharding->onMesh()->splittingAxes()) {
                if (mesh().axisSizes[axis] > 1) splitting.insert(axis);
            }
        }
        if (stateDiffers)
            code_.warnings.emplace_back(
                "PyTorch gives gradients and state their parameter's placements, which the plan does not");
        const bool isStrided = std::ranges::any_of(
            entries, [](const CodeEntry& entry) { return entry.spec.find("_Strided") != std::string::npos; });
        code_.text = heading() +
                     fmt::format(torchOpening, isStrided ? torchStridedImport : "", sizesText(), namesText()) +
                     pythonTable("RULES", entries) + std::string(torchFunctions);
        // FSDP2 takes a mesh of one axis, or of two of which the first copies.
        const auto last = static_cast<int>(mesh().axisSizes.size()) - 1;
        if (last <= 1 && splitting == std::set{last}) code_.text += torchFsdpFunction;
        return code_;
    }

private:
    const Mesh& mesh() const { return *prediction_.mesh; }

    /// With an entry for every axis, so that the rank can be told from it.
    std::string specOf(ArrayRow row) const {
        MeshSharding form = *arrays_[row].sharding->onMesh();
        form.spec.resize(arrays_[row].shape.size());
        return pythonSpec(form);
    }

    std::string placementsOf(const Array& array) {
        std::string& known = placements_[{array.sharding.get(), array.shape}];
        if (!known.empty()) return known;
        const Spelled spelled = spell(array, Spelling::DTensor);
        if (spelled.text.empty()) fail("PyTorch cannot state the plan for {}: {}", array.path, spelled.reason);
        if (!spelled.caveat.empty()) code_.warnings.push_back(fmt::format("{}: {}", array.path, spelled.caveat));
        known = spelled.text;
        return known;
    }

    bool followsOwner(ArrayRow row) const {
        const Array& owner = arrays_[arrays_[row].owner];
        const SpecOrigin::Kind origin = prediction_.origins[row].kind;
        if (origin == SpecOrigin::Kind::Follows || (row >= recordedCount_ && arrays_[row].shape != owner.shape))
            return true;
        return owner.sharding && owner.sharding->onMesh() && specOf(row) == specOf(ArrayRow(arrays_[row].owner));
    }

    /// The length of the `params/` that all parameters have, which the model's own tree lacks and its state's too.
    size_t sharedPrefix() const {
        std::optional<std::string_view> prefix;
        for (const Array& array : arrays_) {
            if (array.role != Role::Parameter) continue;
            const std::string_view path = array.path;
            if (!prefix) prefix = path;
            const auto shared = std::ranges::mismatch(*prefix, path).in1 - prefix->begin();
            prefix = path.substr(0, path.substr(0, shared).rfind('/') + 1);
        }
        const size_t length = prefix ? prefix->size() : 0;
        std::set<std::string> names;
        for (const Array& array : arrays_) {
            const std::string name = codeName(array, length);
            const bool isShortened = name.size() < array.path.size();
            if (!names.insert(name).second ||
                (isShortened && name.starts_with(array.path.substr(0, array.path.find('/') + 1))))
                return 0;
        }
        return length;
    }

    static std::string codeName(const Array& array, size_t prefix) {
        return array.path.substr(array.role == Role::Parameter ? prefix : 0);
    }

    /// A table for added arrays of one role, by their parameters' names; none where they all follow those.
    std::string tableForAdded(Role role, std::string_view name, size_t prefix) const {
        std::map<int64_t, CodeEntry> byOwner;
        bool differs = false;
        for (const ArrayRow row : rows_) {
            const Array& array = arrays_[row];
            if (row < recordedCount_ || array.role != role || array.shape != arrays_[array.owner].shape) continue;
            differs = differs || !followsOwner(row);
            byOwner.try_emplace(array.owner, CodeEntry{codeName(arrays_[array.owner], prefix), specOf(row)});
        }
        std::vector<CodeEntry> entries;
        entries.reserve(byOwner.size());
        for (const auto& [owner, entry] : byOwner) entries.push_back(entry);
        return differs ? fmt::format("# Use shardings(tree, {}) for that part of the state.\n", name) +
                             pythonTable(name, entries)
                       : "";
    }

    std::string sizesText() const {
        std::vector<std::string> sizes;
        for (const int64_t size : mesh().axisSizes) sizes.push_back(std::to_string(size));
        return pythonList(sizes);
    }

    std::string namesText() const {
        std::vector<std::string> names;
        for (const std::string& name : mesh().axisNames) names.push_back(pythonString(name));
        return pythonList(names);
    }

    std::string heading() const {
        const MeasuredCapture& planned = *prediction_.measured;
        const DeviceId fullest = planned.devices()[fullestDevice(planned)].id;
        std::string text = fmt::format("# Planned by shardscope for {}: up to {} of state per device.\n# {}\n",
                                       printable(meshText(mesh())), bytesText(planned.bytesOn(fullest)),
                                       countedText(bytesByRole(planned, fullest), prediction_.missingState));
        if (!plan_.dtypes.empty()) text += fmt::format("# It assumes the dtypes {}.\n", roleDtypesText(plan_.dtypes));
        return text;
    }

    const Plan& plan_;
    const Prediction& prediction_;
    const std::vector<Array>& arrays_;
    size_t recordedCount_;
    std::vector<ArrayRow> rows_;  ///< The arrays that have a spec on the plan's mesh.
    std::map<std::pair<const Sharding*, Shape>, std::string> placements_;
    PlanCode code_;
};

}  // namespace

PlanCode planCode(const MeasuredCapture& recorded, const Plan& plan, const Prediction& prediction, PlanFormat format) {
    CodeWriter writer(recorded, plan, prediction);
    if (format == PlanFormat::Jax) return writer.jax();
    return format == PlanFormat::Torch ? writer.torch() : writer.rules();
}

}  // namespace shardscope
