#include "model/io/formats/xla_hlo/proto_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "model/io/formats/xla_hlo/group_forms.h"
#include "model/programs/limits.h"

namespace shardscope::hlo {
namespace {

constexpr int tupleElementType = 13;
/// By the number of XLA's PrimitiveType.
constexpr auto elementNames = std::to_array<std::string_view>(
    {"",           "pred",       "s8",   "s16",      "s32",      "s64",    "u8",     "u16",
     "u32",        "u64",        "f16",  "f32",      "f64",      "",       "opaque", "c64",
     "bf16",       "token",      "c128", "f8e5m2",   "f8e4m3fn", "s4",     "u4",     "f8e4m3b11fnuz",
     "f8e5m2fnuz", "f8e4m3fnuz", "s2",   "u2",       "f8e4m3",   "f8e3m4", "s1",     "u1",
     "f4e2m1fn",   "f8e8m0fnu",  "",     "f6e3m2fn", "f6e2m3fn"});

enum ShardingType { Replicated = 0, OneDevice = 1, Tiled = 3, Manual = 4, Unreduced = 6 };

std::string_view subgroupName(int type) {
    return type == Replicated ? "replicated" : type == Manual ? "manual" : type == Unreduced ? "unreduced" : "";
}

std::string tiledText(const wire::Sharding& sharding) {
    std::string text = fmt::format("{{devices=[{}]", fmt::join(sharding.tile_counts(), ","));
    if (sharding.iota_shape().empty()) {
        text += fmt::format("{}", fmt::join(sharding.devices(), ","));
    } else {
        text += fmt::format("<=[{}]", fmt::join(sharding.iota_shape(), ","));
    }
    if (sharding.iota_permutation_size() > 1) text += fmt::format("T({})", fmt::join(sharding.iota_permutation(), ","));
    if (sharding.last_dimension_replicates()) text += " last_tile_dim_replicate";
    std::vector<std::string_view> subgroups;
    for (const int type : sharding.last_dimension_types()) subgroups.push_back(subgroupName(type));
    if (!subgroups.empty()) text += fmt::format(" last_tile_dims={{{}}}", fmt::join(subgroups, ", "));
    return text + "}";
}

ReplicaGroups listedGroups(const google::protobuf::RepeatedPtrField<wire::Integers>& lists) {
    ReplicaGroups groups;
    for (const wire::Integers& list : lists) {
        for (const int64_t member : list.values()) groups.members.push_back(groupMember(member));
        groups.endGroup();
    }
    return groups.members.empty() ? ReplicaGroups() : groups;
}

ReplicaGroups groupsOfIota(const wire::IotaGroups& iota) {
    return equalGroups(iotaOrder(integersOf(iota.shape()), integersOf(iota.permutation())), iota.size());
}

ReplicaGroups groupsOfMesh(const wire::MeshGroups& groups) {
    const wire::MeshGroups::Mesh& mesh = groups.mesh();
    Shape sizes;
    for (const auto& axis : mesh.axes()) sizes.push_back(axis.size());
    std::vector<AxisFactor> varying;
    for (const auto& factor : groups.varying()) {
        varying.push_back({factor.axis(), std::max<int64_t>(factor.part().pre_size(), 1), factor.part().size()});
    }
    std::vector<int32_t> order;
    for (const int64_t member : mesh.devices()) order.push_back(groupMember(member));
    if (mesh.has_iota()) order = iotaOrder(integersOf(mesh.iota().shape()), integersOf(mesh.iota().permutation()));
    return meshGroups(sizes, std::move(varying), order);
}

ReplicaGroups groupsOfInstruction(const wire::Instruction& instruction) {
    if (instruction.has_iota_groups()) return groupsOfIota(instruction.iota_groups());
    if (instruction.device_list().has_iota()) return groupsOfIota(instruction.device_list().iota());
    if (instruction.has_mesh_groups()) return groupsOfMesh(instruction.mesh_groups());
    if (instruction.has_device_list()) return listedGroups(instruction.device_list().groups());
    ReplicaGroups groups = listedGroups(instruction.replica_groups());
    for (const auto& pair : instruction.pairs()) {
        groups.members.insert(groups.members.end(), {groupMember(pair.source()), groupMember(pair.target())});
        groups.endGroup();
    }
    return groups;
}

/// Equal for instructions that state their groups alike.
std::string groupsKey(const wire::Instruction& instruction) {
    wire::Instruction key;
    *key.mutable_replica_groups() = instruction.replica_groups();
    *key.mutable_pairs() = instruction.pairs();
    if (instruction.has_device_list()) *key.mutable_device_list() = instruction.device_list();
    if (instruction.has_iota_groups()) *key.mutable_iota_groups() = instruction.iota_groups();
    if (instruction.has_mesh_groups()) *key.mutable_mesh_groups() = instruction.mesh_groups();
    return key.SerializeAsString();
}

}  // namespace

TypeId ProtoValues::type(const wire::Shape& shape, int depth) {
    std::string key = shape.SerializeAsString();
    if (const auto known = types_.find(key); known != types_.end()) return known->second;
    if (shape.element_type() == tupleElementType) {
        limits::require(depth + 1, limits::tupleDepth, "levels of tuples");
        std::vector<TypeId> members;
        for (const wire::Shape& member : shape.members()) members.push_back(type(member, depth + 1));
        return types_[std::move(key)] = module_.addTupleType(std::move(members));
    }
    const auto number = size_t(shape.element_type());
    if (number >= elementNames.size() || elementNames[number].empty()) {
        fail("the element type {} is not known", shape.element_type());
    }
    ArrayLayout layout{.minorToMajor = integersOf(shape.layout().minor_to_major()),
                       .elementBits = shape.layout().element_bits(),
                       .memorySpace = shape.layout().memory_space()};
    if (!shape.layout().tiles().empty()) layout.firstTile = integersOf(shape.layout().tiles(0).values());
    return types_[std::move(key)] = module_.addArrayType(elementNames[number], integersOf(shape.dimensions()), layout);
}

GroupsId ProtoValues::groups(const wire::Instruction& instruction) {
    const auto [entry, isNew] = groups_.try_emplace(groupsKey(instruction), none);
    if (isNew) entry->second = module_.addGroups(groupsOfInstruction(instruction));
    return entry->second;
}

std::string_view ProtoValues::sharding(const wire::Sharding& sharding) {
    if (sharding.has_named()) return {};
    if (sharding.type() == Tiled) return text(tiledText(sharding));
    if (sharding.type() == OneDevice && sharding.devices_size() == 1) {
        return text(fmt::format("{{maximal device={}}}", sharding.devices(0)));
    }
    const std::string_view whole = subgroupName(sharding.type());
    return whole.empty() ? whole : text(fmt::format("{{{}}}", whole));
}

std::string_view ProtoValues::text(const std::string& text) {
    const auto known = texts_.find(text);
    return known != texts_.end() ? *known : *texts_.insert(module_.keep(text)).first;
}

}  // namespace shardscope::hlo
