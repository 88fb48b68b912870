#include "model/analysis/programs/program_mesh.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/core/error.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

/// Null unless the capture has exactly one mesh with so many devices.
MeshPtr onlyMeshOfSize(const RunContext& context, int64_t deviceCount) {
    MeshPtr found;
    // A capture of activations has only the mesh that its program has, or stand-ins for want of one.
    if (!context.measured || std::ranges::any_of(context.measured->arrays(), &Array::isTransient)) return found;
    for (const MeshPtr& mesh : context.measured->meshes()) {
        if (std::ssize(mesh->devices) != deviceCount) continue;
        if (found) return nullptr;
        found = mesh;
    }
    return found;
}

std::vector<int64_t> hostsOf(const std::vector<DeviceId>& devices, const DeviceTable& table, int64_t devicesPerHost) {
    std::vector<int64_t> hosts;
    std::map<std::string_view, int64_t> numbers;
    for (const DeviceId id : devices) {
        const Device* device = table.find(id);
        if (devicesPerHost > 0) {
            hosts.push_back(id / devicesPerHost);
        } else if (device && !device->host.empty()) {
            hosts.push_back(numbers.try_emplace(device->host, std::ssize(numbers)).first->second);
        } else {
            return {};
        }
    }
    return hosts;
}

/// Whether the members of some group differ in `key`.
bool differsWithinGroup(const ReplicaGroups& groups, const auto& key) {
    for (size_t group = 0; group < groups.size(); ++group) {
        const auto members = groups[group];
        if (std::ranges::adjacent_find(members, std::not_equal_to(), key) != members.end()) return true;
    }
    return false;
}

bool partitionsInto(const ReplicaGroups& groups, int64_t size, size_t deviceCount) {
    std::vector<bool> isTaken(deviceCount);
    for (const int32_t member : groups.members) isTaken[member] = true;
    for (size_t group = 0; group < groups.size(); ++group) {
        if (std::ssize(groups[group]) != size) return false;
    }
    return groups.members.size() == deviceCount && std::ranges::find(isTaken, false) == isTaken.end();
}

}  // namespace

ProgramMesh meshOfProgram(const Program& program, const RunContext& context, const MeshHints& hints) {
    ProgramMesh mesh{program.axisNames, program.axisSizes, program.devices};
    const MeshPtr recorded = onlyMeshOfSize(context, program.deviceCount);
    // A mesh of the same devices in another order is not this program's.
    const bool isRecordedUsable = recorded && (mesh.devices.empty() || mesh.devices == recorded->devices);
    const bool isHintUsable = hints.mesh && std::ssize(hints.mesh->devices) == program.deviceCount;
    if (const MeshPtr named = isHintUsable                                 ? hints.mesh
                              : isRecordedUsable && mesh.axisSizes.empty() ? recorded
                                                                           : nullptr) {
        mesh.axisNames = named->axisNames;
        mesh.axisSizes = named->axisSizes;
    }
    if (isRecordedUsable) mesh.devices = recorded->devices;
    mesh.knowsDevices = !mesh.devices.empty();
    if (!mesh.knowsDevices) mesh.devices = firstDeviceIds(program.deviceCount);
    if (mesh.knowsDevices || hints.devicesPerHost > 0) {
        mesh.hosts = hostsOf(mesh.devices, *context.runInfo().devices, hints.devicesPerHost);
    }
    return mesh;
}

void requireMeshSize(const Mesh& mesh, const Program& program) {
    if (std::ssize(mesh.devices) == program.deviceCount) return;
    fail("the mesh has {}, but {} runs on {}", countText(std::ssize(mesh.devices), "device"), program.name(),
         program.deviceCount);
}

std::string GroupSpread::label() const {
    if (!varyingAxes) return largestGroup > 0 ? "groups of " + countText(largestGroup) : "unknown groups";
    if (varyingAxes->empty()) return "no axis";
    return fmt::format("{}{}", coversAxes ? "" : "part of ", fmt::join(*varyingAxes, " × "));
}

GroupSpread spreadOf(const ReplicaGroups& groups, bool arePairs, const ProgramMesh& mesh) {
    GroupSpread spread;
    for (size_t group = 0; group < groups.size(); ++group) {
        spread.largestGroup = std::max(spread.largestGroup, std::ssize(groups[group]));
    }
    if (!mesh.hosts.empty()) {
        spread.crossesHosts = differsWithinGroup(groups, [&](int32_t member) { return mesh.hosts[member]; });
    }
    if (mesh.axisSizes.empty()) return spread;
    std::vector<std::string>& varying = spread.varyingAxes.emplace();
    int64_t stride = elementCount(mesh.axisSizes);
    int64_t spanned = 1;
    for (size_t axis = 0; axis < mesh.axisSizes.size(); ++axis) {
        const int64_t size = mesh.axisSizes[axis];
        stride /= size;
        if (!differsWithinGroup(groups, [&](int32_t member) { return member / stride % size; })) continue;
        varying.push_back(mesh.axisNames[axis]);
        spanned *= size;
    }
    spread.coversAxes = arePairs || partitionsInto(groups, spanned, mesh.devices.size());
    return spread;
}

}  // namespace shardscope
