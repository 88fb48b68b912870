#include "model/analysis/plan/mesh_cost.h"

#include <re2/re2.h>

#include <numeric>
#include <set>

#include "model/analysis/plan/training_state.h"
#include "model/core/limits.h"

namespace shardscope {
namespace {

/// HLO's tiles, strided shards and Shardy's sub-axes all state the size of a mesh axis.
void requireSizeFreeSpecs(const Plan& plan) {
    static const RE2 sized(R"(devices\s*=|Strided|\b_S\(|:\s*\(\d+\)\d)");
    const std::string_view why = "is written for one size of mesh, so it cannot be tried on others; name the mesh axes";
    for (size_t rule = 0; rule < plan.rules.size(); ++rule) {
        if (RE2::PartialMatch(plan.rules[rule].spec, sized))
            throw PlanError(fmt::format("rule {} {}", rule + 1, why), rule, {});
    }
    for (const auto& [path, spec] : plan.specs) {
        if (RE2::PartialMatch(spec, sized))
            throw PlanError(fmt::format("the spec of {} {}", path, why), std::nullopt, path);
    }
}

void addDivisors(int64_t number, int64_t most, std::set<int64_t>& divisors) {
    for (int64_t low = 1; low <= most && low <= number / low; ++low) {
        if (number % low != 0) continue;
        divisors.insert(low);
        if (number / low <= most) divisors.insert(number / low);
    }
}

int64_t productOfAxes(const Shape& sizes, uint64_t axes) {
    int64_t product = 1;
    for (size_t axis = 0; axis < sizes.size(); ++axis) product *= (axes >> axis & 1) != 0 ? sizes[axis] : 1;
    return product;
}

}  // namespace

MeshCosts::MeshCosts(const MeasuredCapture& recorded, const Plan& plan, const Job& job)
    : recorded_(recorded),
      plan_(plan),
      hasStages_(std::ranges::any_of(recorded.meshes(), [](const MeshPtr& mesh) { return mesh->parent != nullptr; })) {
    requireSizeFreeSpecs(plan);
    limits::require(std::ssize(plan.mesh), limits::rank, "mesh axes");
    // Specs name axes and no sizes, so a mesh of one device resolves the rules for every mesh.
    std::vector<PlannedAxis> axes = plan.mesh;
    for (PlannedAxis& axis : axes) axis.size = 1;
    const MeshPtr probe = meshOf(axes);
    Assignment assigned = assignShardings(recorded, plan, probe, job);
    classify(assigned, *probe);
    warnings_ = std::move(assigned.warnings);
    missingState_ = missingTrainingState(assigned.arrays, plan.training);
    std::erase_if(assigned.arrays, [&](const Array& array) {
        return array.countsOnDevices() && array.sharding->onMesh() && array.sharding->onMesh()->mesh == probe;
    });
    measureFixed(std::move(assigned.arrays));
}

void MeshCosts::classify(const Assignment& assigned, const Mesh& probe) {
    std::map<std::tuple<const Sharding*, Shape, int, std::vector<int>, Shape>, size_t> places;
    for (ArrayRow row = 0; row < assigned.arrays.size(); ++row) {
        const Array& array = assigned.arrays[row];
        const MeshSharding* form = array.countsOnDevices() ? array.sharding->onMesh() : nullptr;
        if (!form || form->mesh.get() != &probe) continue;
        size_t leader = row;
        while (assigned.origins[leader].kind == SpecOrigin::Kind::Follows) leader = assigned.origins[leader].index;
        const bool isAutomatic = assigned.origins[leader].kind == SpecOrigin::Kind::Automatic;
        const std::vector<int> axes =
            isAutomatic ? automaticMeshAxes(assigned.arrays[leader], probe.axisNames) : std::vector<int>();
        const Shape& leaderShape = isAutomatic ? assigned.arrays[leader].shape : array.shape;
        const auto [place, isNew] = places.try_emplace(
            {array.sharding.get(), array.shape, array.dtype.bits, axes, leaderShape}, classes_.size());
        if (isNew) {
            classes_.push_back({array.path,
                                array.shape,
                                array.dtype.bits,
                                byteCount(elementCount(array.shape), array.dtype.bits),
                                {},
                                0,
                                form->spec,
                                axes,
                                leaderShape});
        }
        ArrayClass& found = classes_[place->second];
        ++found.counts.at(static_cast<size_t>(array.role));
        ++found.count;
        totalBytes_ = checkedAdd(totalBytes_, found.bytes);
    }
    std::ranges::stable_sort(classes_, std::greater(),
                             [](const ArrayClass& arrays) { return arrays.bytes * arrays.count; });
}

void MeshCosts::measureFixed(std::vector<Array> arrays) {
    const MeasuredCapture fixed(Capture{.arrays = std::move(arrays)}, nullptr);
    for (size_t index = 0; index < fixed.devices().size(); ++index) {
        if (fixed.deviceBytes()[index] > (fixedRecords_.empty() ? 0 : fixedRecords_.back().bytes))
            fixedRecords_.push_back({fixed.devices()[index].id, fixed.deviceBytes()[index]});
    }
    for (FixedLoad& load : fixedRecords_) load.byRole = bytesByRole(fixed, load.device);
    if (fixed.unplacedArrays() > 0)
        warnings_.push_back(fmt::format("the totals leave out {} of unknown size or place",
                                        fixed.unplacedArrays() == 1 ? "an array" : "arrays"));
}

int64_t MeshCosts::shardBytes(const ArrayClass& arrays, const Shape& sizes, std::vector<AutomaticCut>& cuts,
                              MeshCost& cost, uint64_t& usedAxes) const {
    cutAutomatically(arrays.leaderShape, arrays.automaticAxes, sizes, cuts);
    for (const AutomaticCut& cut : cuts) {
        if (cut.arrayAxis || cost.unsplit) continue;
        const auto longest = std::ranges::max_element(arrays.leaderShape);
        cost.unsplit = {arrays.path, static_cast<size_t>(longest - arrays.leaderShape.begin()), *longest,
                        sizes[cut.meshAxis]};
    }
    int64_t elements = 1;
    for (size_t axis = 0; axis < arrays.shape.size(); ++axis) {
        const int64_t size = arrays.shape[axis];
        int64_t pieces = 1;
        const auto splitBy = [&](int meshAxis) {
            pieces *= sizes[meshAxis];
            usedAxes |= uint64_t{1} << meshAxis;
        };
        if (axis < arrays.spec.size()) std::ranges::for_each(arrays.spec[axis], splitBy);
        for (const AutomaticCut& cut : cuts) {
            if (cut.arrayAxis == axis && size == arrays.leaderShape[axis]) splitBy(cut.meshAxis);
        }
        if (size % pieces != 0 && !cost.refused) cost.refused = {arrays.path, axis, size, pieces};
        elements *= ceilDivide(size, pieces);
    }
    return byteCount(elements, arrays.bits);
}

/// The fullest device is either the one of the mesh with most fixed bytes, or one outside it with those alone.
void MeshCosts::addFixed(int64_t devices, MeshCost& cost) const {
    if (fixedRecords_.empty()) return;
    const auto outside =
        std::ranges::find_if(fixedRecords_, [&](const FixedLoad& load) { return load.device >= devices; });
    if (outside != fixedRecords_.begin()) {
        cost.bytes += std::prev(outside)->bytes;
        std::ranges::transform(cost.byRole, std::prev(outside)->byRole, cost.byRole.begin(), std::plus());
    }
    if (fixedRecords_.back().bytes <= cost.bytes) return;
    cost.bytes = fixedRecords_.back().bytes;
    cost.byRole = fixedRecords_.back().byRole;
}

MeshCost MeshCosts::predictedCost(const Shape& sizes) const {
    Plan plan = plan_;
    for (size_t axis = 0; axis < sizes.size(); ++axis) plan.mesh[axis].size = sizes[axis];
    const MeasuredCapturePtr planned = predict(recorded_, plan).measured;
    const DeviceId fullest = planned->devices()[fullestDevice(*planned)].id;
    return {planned->bytesOn(fullest), bytesByRole(*planned, fullest)};
}

MeshCost MeshCosts::cost(const Shape& sizes) const {
    MeshCost cost;
    std::vector<AutomaticCut> cuts;
    uint64_t usedAxes = 0;
    for (const ArrayClass& arrays : classes_) {
        const int64_t bytes = shardBytes(arrays, sizes, cuts, cost, usedAxes);
        cost.bytes += bytes * arrays.count;
        for (size_t role = 0; role < roleCount; ++role) cost.byRole[role] += bytes * arrays.counts[role];
    }
    cost.pieces = productOfAxes(sizes, usedAxes);
    addFixed(elementCount(sizes), cost);
    // Device 0 has the largest piece of every uneven array. Where another may be fuller, all have to be measured.
    if (hasStages_ || (cost.refused && !fixedRecords_.empty() && fixedRecords_.back().device != 0)) {
        const MeshCost measured = predictedCost(sizes);
        cost.bytes = measured.bytes;
        cost.byRole = measured.byRole;
    }
    return cost;
}

bool MeshCosts::fits(const Shape& sizes, int64_t limit) const {
    if (hasStages_) fail("a run with pipeline stages needs a number of devices to be searched");
    MeshCost cost;
    std::vector<AutomaticCut> cuts;
    uint64_t usedAxes = 0;
    for (const ArrayClass& arrays : classes_) {
        cost.bytes += shardBytes(arrays, sizes, cuts, cost, usedAxes) * arrays.count;
        if (cost.refused || cost.bytes > limit) return false;
    }
    addFixed(elementCount(sizes), cost);
    return cost.bytes <= limit;
}

std::vector<Shape> MeshCosts::usefulSizes(int64_t most) const {
    Shape common(plan_.mesh.size());
    std::vector<std::set<int64_t>> automatic(plan_.mesh.size());
    for (const ArrayClass& arrays : classes_) {
        for (size_t axis = 0; axis < arrays.spec.size(); ++axis) {
            for (const int meshAxis : arrays.spec[axis])
                common[meshAxis] = std::gcd(common[meshAxis], arrays.shape[axis]);
        }
        for (const int meshAxis : arrays.automaticAxes)
            automatic[meshAxis].insert(arrays.shape.begin(), arrays.shape.end());
    }
    std::vector<Shape> sizes;
    for (size_t axis = 0; axis < common.size(); ++axis) {
        std::set<int64_t> divisors{1};
        for (const int64_t size : common[axis] > 0 ? std::set{common[axis]} : automatic[axis])
            addDivisors(size, most, divisors);
        sizes.emplace_back(divisors.begin(), divisors.end());
    }
    return sizes;
}

}  // namespace shardscope
