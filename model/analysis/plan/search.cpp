#include "model/analysis/plan/search.h"

#include <numeric>

#include "model/analysis/plan/logical_rules.h"
#include "model/core/limits.h"
#include "model/core/wording.h"
#include "model/notation/parse.h"

namespace shardscope {
namespace {

/// The axes that the recorded meshes and the rules name, after one for data parallelism if they have none.
std::vector<PlannedAxis> axesToSearch(const MeasuredCapture& recorded, const Plan& plan) {
    std::vector<PlannedAxis> axes = plan.automatic ? std::vector<PlannedAxis>() : startingMesh(recorded);
    const bool isRecorded = !axes.empty();
    const auto add = [&](const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            if (std::ranges::count(axes, name, &PlannedAxis::name) == 0) axes.push_back({name});
        }
    };
    add(meshAxesInUse(plan.logical, recorded.arrays()));
    for (const PlanRule& rule : plan.rules) add(axesNamedIn(rule.spec));
    for (const auto& [path, spec] : plan.specs) add(axesNamedIn(spec));
    if (plan.automatic && std::ranges::all_of(axes, isDataAxis, &PlannedAxis::name)) add({"fsdp"});
    if (!isRecorded && std::ranges::none_of(axes, isDataAxis, &PlannedAxis::name)) axes.insert(axes.begin(), {"data"});
    for (PlannedAxis& axis : axes) axis.size = freeSize;
    return axes;
}

/// Calls `take` with each choice of one of `choices` per axis whose product is `devices`, until it gives false.
bool forEachMesh(const std::vector<Shape>& choices, int64_t devices, Shape& sizes,
                 const std::function<bool(const Shape&)>& take) {
    const Shape& own = choices[sizes.size()];
    const bool isLast = sizes.size() + 1 == choices.size();
    for (auto size = isLast ? std::ranges::lower_bound(own, devices) : own.begin();
         size != own.end() && *size <= devices; ++size) {
        if (devices % *size != 0) continue;
        sizes.push_back(*size);
        const bool goesOn = isLast ? take(sizes) : forEachMesh(choices, devices / *size, sizes, take);
        sizes.pop_back();
        if (!goesOn) return false;
    }
    return true;
}

/// Fixes the choices of the axes whose size is given.
std::vector<Shape> pinned(std::vector<Shape> choices, const std::vector<PlannedAxis>& axes) {
    for (size_t axis = 0; axis < axes.size(); ++axis) {
        if (axes[axis].size != freeSize) choices[axis] = {axes[axis].size};
    }
    return choices;
}

std::vector<Shape> allMeshes(const std::vector<PlannedAxis>& axes, int64_t devices) {
    Shape divisors;
    for (int64_t size = 1; size <= devices; ++size) {
        if (devices % size == 0) divisors.push_back(size);
    }
    std::vector<Shape> meshes;
    Shape sizes;
    forEachMesh(pinned(std::vector(axes.size(), divisors), axes), devices, sizes, [&](const Shape& mesh) {
        meshes.push_back(mesh);
        return std::ssize(meshes) <= mostSearchedMeshes;
    });
    if (std::ssize(meshes) > mostSearchedMeshes)
        fail("there are more meshes than the limit of {}; search fewer axes, or fix some sizes", mostSearchedMeshes);
    if (meshes.empty()) fail("no mesh of the form {} has {}", axesText(axes), countText(devices, "device"));
    return meshes;
}

/// A mesh of the fewest devices has no size that splits nothing, so only sizes that divide some array's are tried.
int64_t fewestDevices(const MeshCosts& costs, const Plan& plan, const Job& job) {
    const std::vector<Shape> choices = pinned(costs.usefulSizes(mostSearchedDevices), plan.mesh);
    const int64_t least = std::max<int64_t>(1, ceilDivide(costs.totalBytes(), std::max<int64_t>(plan.memoryLimit, 1)));
    Shape sizes;
    int64_t tried = 0;
    const auto fails = [&](const Shape& mesh) {
        if (++tried > 100 * mostSearchedMeshes)
            fail("there are too many meshes to try; give a number of devices, or fewer axes");
        return !costs.fits(mesh, plan.memoryLimit);
    };
    for (int64_t devices = least; devices <= mostSearchedDevices; ++devices) {
        job.checkCancelled();
        if (!forEachMesh(choices, devices, sizes, fails)) return devices;
    }
    return -1;
}

bool ranksBefore(const Candidate& a, const Candidate& b) {
    const auto standing = [](const Candidate& candidate) {
        const bool fits = candidate.fits();
        return std::tuple(!fits, candidate.cost.refused.has_value(), fits ? 0 : -candidate.headroom,
                          candidate.cost.pieces);
    };
    if (standing(a) != standing(b)) return standing(a) < standing(b);
    // The last axes of a mesh need the fastest links, so they are kept short.
    return std::lexicographical_compare(a.mesh.rbegin(), a.mesh.rend(), b.mesh.rbegin(), b.mesh.rend(),
                                        [](const PlannedAxis& x, const PlannedAxis& y) { return x.size < y.size; });
}

/// A run's stages cannot be dealt out anew, so their axes keep their sizes.
void pinStageAxes(const MeasuredCapture& recorded, std::vector<PlannedAxis>& axes) {
    for (const MeshPtr& mesh : recorded.meshes()) {
        for (PlannedAxis& axis : axes) {
            const auto place = mesh->parent ? mesh->parent->axisNamed(axis.name) : std::nullopt;
            if (place && axis.size == freeSize && !mesh->axisNamed(axis.name))
                axis.size = mesh->parent->axisSizes[*place];
        }
    }
}

SearchResult searchOver(const MeasuredCapture& recorded, Plan plan, int64_t devices, const Job& job,
                        std::span<const StepPeak> peaks) {
    pinStageAxes(recorded, plan.mesh);
    const MeshCosts costs(recorded, plan, job);
    SearchResult result{.plan = plan,
                        .devices = devices > 0 ? devices : fewestDevices(costs, plan, job),
                        .missingState = costs.missingState(),
                        .warnings = costs.warnings()};
    if (result.devices < 0) return result;
    const std::vector<Shape> meshes = allMeshes(plan.mesh, result.devices);
    for (const Shape& sizes : meshes) {
        job.report(static_cast<double>(result.candidates.size()) / static_cast<double>(meshes.size()));
        Candidate& candidate = result.candidates.emplace_back(Candidate{plan.mesh, costs.cost(sizes)});
        for (size_t axis = 0; axis < sizes.size(); ++axis) candidate.mesh[axis].size = sizes[axis];
        if (std::ranges::any_of(peaks, [&](const StepPeak& peak) { return splitAlike(peak.mesh, candidate.mesh); })) {
            const Prediction prediction = predict(recorded, result.planFor(candidate), job.silent(), peaks);
            candidate.peak = prediction.peak;
            if (!prediction.peakOmission.empty()) result.warnings.push_back(prediction.peakOmission);
        }
        candidate.headroom =
            plan.memoryLimit - std::max(candidate.cost.bytes, candidate.peak ? candidate.peak->bytes : 0);
    }
    std::ranges::sort(result.candidates, ranksBefore);
    return result;
}

}  // namespace

Plan SearchResult::planFor(const Candidate& candidate) const {
    Plan chosen = plan;
    chosen.mesh = candidate.mesh;
    return chosen;
}

int64_t limitFor(const MeasuredCapture& recorded, const Plan& plan) {
    if (plan.memoryLimit >= 0) return plan.memoryLimit;
    int64_t least = -1;
    for (const Device& device : recorded.devices()) {
        if (device.memoryLimit >= 0 && (least < 0 || device.memoryLimit < least)) least = device.memoryLimit;
    }
    return least;
}

SearchResult searchMeshes(const MeasuredCapture& recorded, const SearchQuery& query, const Job& job,
                          std::span<const StepPeak> peaks) {
    if (query.devices == 0 || query.devices < -1) fail("the number of devices must be 1 or more");
    limits::require(query.devices, limits::devices, "devices");
    if (recorded.arrays().empty()) fail("there are no arrays to place");
    Plan plan = query.plan;
    plan.memoryLimit = limitFor(recorded, plan);
    if (plan.memoryLimit < 0) fail("no device has a recorded limit, so one must be given, such as 80GiB or h100");
    plan.automatic = plan.automatic || (!plan.hasRules() && !query.keepsSpecs);
    if (!plan.mesh.empty()) return searchOver(recorded, plan, query.devices, job, peaks);

    plan.mesh = axesToSearch(recorded, plan);
    SearchResult result = searchOver(recorded, plan, query.devices, job, peaks);
    if (result.best() || !plan.automatic || plan.hasRules()) return result;
    // A second splitting axis reaches further where no single size of an array divides by enough.
    plan.mesh.push_back({"tensor", freeSize});
    SearchResult wider = searchOver(recorded, plan, query.devices, job, peaks);
    return wider.best() ? wider : result;
}

}  // namespace shardscope
