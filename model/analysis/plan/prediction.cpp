#include "model/analysis/plan/prediction.h"

#include <unordered_set>

#include "model/analysis/plan/automatic_rule.h"
#include "model/analysis/plan/training_state.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"
#include "model/sharding/pieces.h"

namespace shardscope {
namespace {

constexpr size_t namedUnevenArrays = 5;

/// A device that the run did not have is taken to be like the others, as far as they all agree.
Device typicalDevice(const DeviceTable& devices) {
    if (devices.empty()) return {};
    Device typical{.kind = devices[0].kind, .memoryLimit = devices[0].memoryLimit};
    for (const Device& device : devices) {
        if (device.kind != typical.kind) typical.kind.clear();
        if (device.memoryLimit != typical.memoryLimit) typical.memoryLimit = -1;
    }
    return typical;
}

DeviceTablePtr plannedDevices(const DeviceTable& recorded, const MeshPtr& mesh, const std::vector<Array>& arrays,
                              int64_t memoryLimit) {
    std::vector<DeviceId> needed = mesh ? mesh->devices : std::vector<DeviceId>();
    std::unordered_set<const std::vector<DeviceId>*> seen{mesh ? &mesh->devices : nullptr};
    const int64_t onMesh = std::ssize(needed);
    for (const Array& array : arrays) {
        if (!array.sharding || !seen.insert(&array.sharding->devices()).second) continue;
        std::ranges::copy_if(array.sharding->devices(), std::back_inserter(needed),
                             [&](DeviceId id) { return id >= onMesh; });
    }
    std::vector<Device> rows = DeviceTable(mesh ? std::vector<Device>() : recorded.rows(), std::move(needed)).rows();
    const Device typical = typicalDevice(recorded);
    for (Device& row : rows) {
        const DeviceId id = row.id;
        const Device* known = recorded.find(id);
        row = known ? *known : typical;
        row.id = id;
        if (memoryLimit >= 0) row.memoryLimit = memoryLimit;
    }
    return std::make_shared<const DeviceTable>(std::move(rows));
}

std::optional<UnevenAxis> firstUnevenAxis(const Array& array, ArrayRow row) {
    const MeshSharding* form = array.sharding ? array.sharding->onMesh() : nullptr;
    for (size_t axis = 0; form && axis < form->spec.size(); ++axis) {
        int64_t pieces = 1;
        for (const int meshAxis : form->spec[axis]) pieces *= form->mesh->axisSizes[meshAxis];
        if (array.shape[axis] % pieces != 0) return UnevenAxis{row, axis, pieces};
    }
    return std::nullopt;
}

void findUneven(Prediction& prediction) {
    const std::vector<Array>& arrays = prediction.measured->arrays();
    for (ArrayRow row = 0; row < arrays.size(); ++row) {
        if (prediction.origins[row].kind == SpecOrigin::Kind::Unchanged) continue;
        const auto uneven = firstUnevenAxis(arrays[row], row);
        if (!uneven) continue;
        prediction.uneven.push_back(*uneven);
        if (prediction.uneven.size() > namedUnevenArrays) continue;
        const MeshSharding& form = *arrays[row].sharding->onMesh();
        prediction.warnings.push_back(fmt::format(
            "{}: {} does not divide the size {} of axis {}; {}", arrays[row].path, splitText(form, uneven->axis),
            arrays[row].shape[uneven->axis], uneven->axis,
            form.split == Split::Block ? "it is counted in uneven shards, but JAX would refuse it or replicate it"
                                       : "PyTorch makes uneven shards"));
    }
    if (prediction.uneven.size() <= namedUnevenArrays) return;
    const auto others = static_cast<int64_t>(prediction.uneven.size() - namedUnevenArrays);
    prediction.warnings.push_back(fmt::format("a size does not divide in {} too", countText(others, "other array")));
}

/// A step's peak holds only for the layout that it ran with, which small arrays hardly bear on. That layout is unknown,
/// and taken on trust, for an array that the capture does not spread over devices.
bool keepsRecordedLayout(const MeasuredCapture& recorded, const MeasuredCapture& planned) {
    for (ArrayRow row = 0; row < recorded.arrays().size(); ++row) {
        const Array& before = recorded.arrays()[row];
        const Array& after = planned.arrays()[row];
        if (before.dtype != after.dtype) return false;
        const bool isSpread = before.sharding && before.sharding->devices().size() > 1;
        if (!isSpread || recorded.footprint(row).bytes < smallestSplitBytes) continue;
        if (recorded.footprint(row).mostOnDevice != planned.footprint(row).mostOnDevice) return false;
        const MeshSharding* was = before.sharding->onMesh();
        const MeshSharding* is = after.sharding->onMesh();
        if (was && is && tileCounts(*was, before.shape.size()) != tileCounts(*is, after.shape.size())) return false;
    }
    return true;
}

void choosePeak(const MeasuredCapture& recorded, std::span<const StepPeak> peaks, Prediction& prediction) {
    if (!prediction.mesh) return;
    const std::vector<PlannedAxis> axes = axesOf(*prediction.mesh);
    for (const StepPeak& peak : peaks) {
        if (splitAlike(peak.mesh, axes) && (!prediction.peak || peak.bytes > prediction.peak->bytes))
            prediction.peak = peak;
    }
    if (!prediction.peak || keepsRecordedLayout(recorded, *prediction.measured)) return;
    prediction.peakOmission = fmt::format("the peak of {}, {}, is not counted: it is for {} with other specs or dtypes",
                                          prediction.peak->name, bytesText(prediction.peak->bytes), axesText(axes));
    prediction.warnings.push_back(prediction.peakOmission);
    prediction.peak.reset();
}

}  // namespace

Prediction predict(const MeasuredCapture& recorded, const Plan& plan, const Job& job, std::span<const StepPeak> peaks) {
    const MeshPtr mesh = meshOf(plan.mesh);
    Assignment assigned = assignShardings(recorded, plan, mesh, job);
    Prediction prediction{.origins = std::move(assigned.origins),
                          .ruleMatches = std::move(assigned.ruleMatches),
                          .warnings = std::move(assigned.warnings),
                          .mesh = mesh || recorded.meshes().empty() ? mesh : recorded.meshes().front(),
                          .missingState = missingTrainingState(assigned.arrays, plan.training)};
    const Capture& from = recorded.capture();
    Capture capture{.info = from.info,
                    .arrays = std::move(assigned.arrays),
                    .optimizers = from.optimizers,
                    .lookups = from.lookups,
                    .bindings = from.bindings};
    capture.info.name += capture.info.name.empty() ? "plan" : " (plan)";
    capture.info.prediction = prediction.mesh ? meshText(*prediction.mesh) : "the recorded devices";
    DeviceTablePtr devices = plannedDevices(recorded.devices(), mesh, capture.arrays, plan.memoryLimit);
    job.checkCancelled();
    prediction.measured = std::make_shared<const MeasuredCapture>(std::move(capture), std::move(devices));
    choosePeak(recorded, peaks, prediction);

    const MeasuredCapture& planned = *prediction.measured;
    findUneven(prediction);
    for (size_t index = 0; index < planned.devices().size(); ++index) {
        const Device& device = planned.devices()[index];
        if (device.memoryLimit >= 0 && planned.deviceBytes()[index] > device.memoryLimit)
            prediction.overLimit.push_back(device.id);
    }
    if (planned.unplacedArrays() > 0) {
        prediction.warnings.push_back(fmt::format("the totals leave out {} whose sharding or size is unknown",
                                                  countText(planned.unplacedArrays(), "array")));
    }
    return prediction;
}

size_t fullestDevice(const MeasuredCapture& measured) {
    return std::ranges::max_element(measured.deviceBytes()) - measured.deviceBytes().begin();
}

RoleBytes bytesByRole(const MeasuredCapture& measured, DeviceId device) {
    RoleBytes bytes{};
    for (const Holding& holding : measured.holdings(device))
        bytes.at(static_cast<size_t>(measured.arrays()[holding.array].role)) += holding.bytes;
    return bytes;
}

}  // namespace shardscope
