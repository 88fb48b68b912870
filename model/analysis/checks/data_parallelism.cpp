#include "model/analysis/checks/data_parallelism.h"

#include "model/analysis/memory/peers.h"

namespace shardscope {

DataParallelism::DataParallelism(const MeasuredCapture& measured)
    : measured_(measured), hasRoles_(std::ranges::count(measured.arrays(), Role::Parameter, &Array::role) > 0) {
    std::unordered_map<const MeshSharding*, int64_t> uses;
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        const Footprint& footprint = measured.footprint(row);
        if (array.role != (hasRoles_ ? Role::Parameter : Role::Unknown) || footprint.storedBytes < 0) continue;
        ++modelArrays_;
        modelBytes_ += static_cast<double>(footprint.bytes);
        if (footprint.largestShard == footprint.bytes) {
            wholeBytesByCopies_[footprint.copies] += static_cast<double>(footprint.bytes);
            continue;
        }
        ++splitArrays_;
        if (const MeshSharding* form = array.sharding->onMesh()) ++uses[form];
    }
    for (const auto& [form, arrays] : uses) {
        for (const int axis : form->splittingAxes()) splitOver_[form->mesh->axisNames[axis]] += arrays;
    }
}

bool DataParallelism::isPlain() const {
    if (wholeBytesByCopies_.empty()) return false;
    const double everywhere = wholeBytesByCopies_.rbegin()->second;
    const bool isWhole =
        hasRoles_ ? splitArrays_ == 0 && wholeBytesByCopies_.size() == 1 : everywhere >= 0.9 * modelBytes_;
    return isWhole && Peers(measured_).stages() <= 1;
}

bool DataParallelism::isFree(int64_t splitArrays) const {
    return splitArrays <= (hasRoles_ ? 0 : modelArrays_ / 10);
}

bool DataParallelism::explains(ArrayRow array) {
    const Array& copied = measured_.arrays()[array];
    const Role role = copied.role;
    if (role == Role::Activation || role == Role::Input || role == Role::Output || role == Role::Other) return false;
    if (modelArrays_ == 0 || !copied.takesDeviceMemory()) return false;
    const MeshSharding* form = copied.sharding->onMesh();
    const Footprint& footprint = measured_.footprint(array);
    if (!form) return footprint.smallestShard == footprint.bytes && isFree(splitArrays_);
    const auto [entry, isNew] = verdicts_.try_emplace(copied.sharding.get());
    if (isNew) {
        const auto isDataAxis = [&](int axis) { return isFree(splitOver_[form->mesh->axisNames[axis]]); };
        entry->second = std::ranges::all_of(form->copyingAxes(), isDataAxis);
    }
    return entry->second;
}

}  // namespace shardscope
