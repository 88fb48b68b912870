#include "model/sharding/sharding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>

#include "model/core/limits.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr std::array<std::string_view, 5> reductionNames{"sum", "avg", "max", "min", "product"};

template <typename T>
std::optional<T> firstRepeat(std::vector<T> items) {
    std::ranges::sort(items);
    const auto repeat = std::ranges::adjacent_find(items);
    return repeat == items.end() ? std::nullopt : std::optional<T>(*repeat);
}

void checkIds(const std::vector<DeviceId>& devices) {
    for (const DeviceId device : devices) {
        if (device < 0) fail("the device id {} is negative", device);
    }
}

}  // namespace

std::optional<int> Mesh::axisNamed(std::string_view axisName) const {
    const auto found = std::ranges::find(axisNames, axisName);
    return found == axisNames.end() ? std::nullopt : std::optional(static_cast<int>(found - axisNames.begin()));
}

bool Mesh::sameAs(const Mesh& other, Compare compare) const {
    if (this == &other) return true;
    return (compare == Compare::Layout || axisNames == other.axisNames) && axisSizes == other.axisSizes &&
           devices == other.devices;
}

std::vector<DeviceId> firstDeviceIds(int64_t count) {
    limits::require(count, limits::devices, "devices");
    std::vector<DeviceId> ids(static_cast<size_t>(count));
    std::iota(ids.begin(), ids.end(), 0);
    return ids;
}

std::vector<std::string> numberedAxisNames(size_t count) {
    std::vector<std::string> names(count);
    for (size_t axis = 0; axis < count; ++axis) names[axis] = fmt::format("axis{}", axis);
    return names;
}

MeshPtr makeMesh(std::string name, std::vector<std::string> axisNames, Shape axisSizes, std::vector<DeviceId> devices) {
    if (axisNames.size() != axisSizes.size()) {
        fail("the mesh has {} axes but {} axis names", axisSizes.size(), axisNames.size());
    }
    if (const auto twice = firstRepeat(axisNames)) fail("the mesh has two axes named '{}'", *twice);
    for (size_t axis = 0; axis < axisSizes.size(); ++axis) {
        if (axisSizes[axis] < 1) fail("mesh axis '{}' has size {}", axisNames[axis], axisSizes[axis]);
    }
    const int64_t count = elementCount(axisSizes);
    limits::require(count, limits::devices, "devices");
    if (devices.empty()) {
        devices = firstDeviceIds(count);
    } else {
        if (std::ssize(devices) != count) fail("a mesh of {} devices lists {} device ids", count, devices.size());
        checkIds(devices);
        if (const auto twice = firstRepeat(devices)) fail("device {} is in the mesh twice", *twice);
    }
    return std::make_shared<const Mesh>(
        Mesh{std::move(name), std::move(axisNames), std::move(axisSizes), std::move(devices)});
}

std::string_view reductionName(Reduction reduction) {
    return reductionNames.at(static_cast<size_t>(reduction));
}

std::optional<Reduction> reductionNamed(std::string_view name) {
    const auto* found = std::ranges::find(reductionNames, name);
    if (found == reductionNames.end()) return std::nullopt;
    return static_cast<Reduction>(found - reductionNames.begin());
}

Shape MeshSharding::factors(size_t arrayAxis) const {
    Shape sizes;
    if (arrayAxis >= spec.size()) return sizes;
    for (const int axis : spec[arrayAxis]) sizes.push_back(mesh->axisSizes[axis]);
    return sizes;
}

std::vector<int> MeshSharding::splittingAxes() const {
    std::vector<int> all;
    for (const auto& axes : spec) all.insert(all.end(), axes.begin(), axes.end());
    return all;
}

std::vector<int> MeshSharding::partialAxes() const {
    std::vector<int> axes(partial.size());
    std::ranges::transform(partial, axes.begin(), &PartialAxis::meshAxis);
    return axes;
}

std::vector<int> MeshSharding::copyingAxes() const {
    const std::vector<int> splitting = splittingAxes();
    std::vector<int> axes;
    for (int axis = 0; axis < std::ssize(mesh->axisSizes); ++axis) {
        const bool isUsed =
            std::ranges::count(splitting, axis) + std::ranges::count(partial, axis, &PartialAxis::meshAxis) > 0;
        if (!isUsed && std::ranges::count(manualAxes, axis) == 0 && mesh->axisSizes[axis] > 1) axes.push_back(axis);
    }
    return axes;
}

bool MeshSharding::sameAs(const MeshSharding& other, Compare compare) const {
    // `P('x')` and `P('x', None)` are two spellings of one layout.
    const auto [rest, otherRest] = std::mismatch(spec.begin(), spec.end(), other.spec.begin(), other.spec.end());
    const auto isIgnored = [&](const std::vector<int>& axes) { return compare == Compare::Layout && axes.empty(); };
    return std::all_of(rest, spec.end(), isIgnored) && std::all_of(otherRest, other.spec.end(), isIgnored) &&
           partial == other.partial && split == other.split && manualAxes == other.manualAxes &&
           mesh->sameAs(*other.mesh, compare);
}

bool sameSharding(const Sharding& a, const Sharding& b, Compare compare) {
    if (&a == &b) return true;
    return a.onMesh() && b.onMesh() ? a.onMesh()->sameAs(*b.onMesh(), compare) : a.form == b.form;
}

void BoxSharding::add(DeviceId device, BoxView box) {
    devices.push_back(device);
    ranges.insert(ranges.end(), box.begin(), box.end());
}

bool BoxSharding::areCopies() const {
    return devices.empty() || std::equal(ranges.begin() + static_cast<int64_t>(rank), ranges.end(), ranges.begin());
}

bool BoxSharding::isWholeOnOneDevice(const Shape& shape) const {
    return devices.size() == 1 && std::ranges::equal(box(0), shape, {}, &Range::size);
}

ShardingPtr makeSharding(MeshSharding form, std::string source) {
    limits::require(std::ssize(form.spec), limits::rank, "axes in a spec");
    std::vector<int> used = form.splittingAxes();
    for (const PartialAxis& axis : form.partial) used.push_back(axis.meshAxis);
    used.insert(used.end(), form.manualAxes.begin(), form.manualAxes.end());
    for (const int axis : used) {
        if (axis < 0 || axis >= std::ssize(form.mesh->axisSizes)) fail("the mesh has no axis {}", axis);
    }
    if (const auto twice = firstRepeat(used)) fail("mesh axis '{}' is used twice", form.mesh->axisNames[*twice]);
    std::ranges::sort(form.partial, {}, &PartialAxis::meshAxis);
    std::ranges::sort(form.manualAxes);
    return std::make_shared<const Sharding>(Sharding{std::move(form), std::move(source)});
}

ShardingPtr makeSharding(BoxSharding form, std::string source) {
    limits::require(static_cast<int64_t>(form.rank), limits::rank, "axes");
    limits::require(std::ssize(form.devices), limits::boxes, "boxes");
    if (form.ranges.size() != form.devices.size() * form.rank) fail("the devices and the boxes differ in number");
    checkIds(form.devices);
    for (const Range& range : form.ranges) {
        if (range.start < 0 || range.stop < range.start) fail("a box has the range {}:{}", range.start, range.stop);
    }
    std::ranges::sort(form.stackedAxes);
    if (const auto twice = firstRepeat(form.stackedAxes)) fail("axis {} is stacked twice", *twice);
    for (const int axis : form.stackedAxes) {
        if (axis < 0 || axis >= static_cast<int>(form.rank))
            fail("stacked axis {} is outside rank {}", axis, form.rank);
        for (size_t row = 0; row < form.devices.size(); ++row) {
            if (form.box(row)[axis].size() != 1) fail("a box does not have a single index on stacked axis {}", axis);
        }
    }
    return std::make_shared<const Sharding>(Sharding{std::move(form), std::move(source)});
}

ShardingPtr onOneDevice(DeviceId device, const Shape& shape) {
    return makeSharding(BoxSharding{.rank = shape.size(), .devices = {device}, .ranges = wholeBox(shape)});
}

int requireAxis(const Mesh& mesh, std::string_view axisName) {
    if (const auto axis = mesh.axisNamed(axisName)) return *axis;
    if (mesh.axisNames.empty()) fail("the mesh has no axis '{}', nor any other", axisName);
    fail("the mesh has no axis '{}'; it has '{}'", axisName, fmt::join(mesh.axisNames, "', '"));
}

void checkFits(const Sharding& sharding, const Shape& shape) {
    if (const auto* form = sharding.onMesh()) {
        if (form->spec.size() > shape.size()) {
            fail("the spec has {} entries, more than the array's rank of {}", form->spec.size(), shape.size());
        }
        return;
    }
    const BoxSharding& form = *sharding.boxes();
    if (form.rank != shape.size()) fail("the boxes have rank {} but the array has rank {}", form.rank, shape.size());
    for (size_t row = 0; row < form.devices.size(); ++row) {
        for (size_t axis = 0; axis < form.rank; ++axis) {
            const Range range = form.box(row)[axis];
            if (range.stop <= shape[axis]) continue;
            fail("device {}'s box {}:{} on axis {} lies outside the shape {}", form.devices[row], range.start,
                 range.stop, axis, shapeText(shape));
        }
    }
}

std::vector<PendingStage> pendingStages(const Sharding& sharding) {
    const auto* form = sharding.onMesh();
    if (!form) return sharding.boxes()->pending;
    std::vector<PendingStage> stages;
    stages.reserve(form->partial.size());
    for (const PartialAxis& axis : form->partial)
        stages.push_back({axis.reduction, form->mesh->axisSizes[axis.meshAxis]});
    return stages;
}

}  // namespace shardscope
