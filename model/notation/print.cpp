#include "model/notation/print.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "model/core/wording.h"
#include "model/notation/restate.h"
#include "model/notation/tiling.h"
#include "model/sharding/pieces.h"

namespace shardscope {
namespace {

using Words = std::vector<std::string>;

std::string commaList(const Words& words) {
    return fmt::format("{}", fmt::join(words, ", "));
}

std::string pythonTuple(const Words& words) {
    return fmt::format("({}{})", commaList(words), words.size() == 1 ? "," : "");
}

std::string inQuotes(std::string_view name, char quote) {
    std::string text(1, quote);
    for (const char c : name) {
        if (c == quote || c == '\\') text += '\\';
        text += c;
    }
    return text + quote;
}

Words quotedAxes(const Mesh& mesh, const std::vector<int>& axes, char quote) {
    Words names;
    for (const int axis : axes) names.push_back(inQuotes(mesh.axisNames[axis], quote));
    return names;
}

std::vector<int> everyAxis(const Mesh& mesh) {
    std::vector<int> axes(mesh.axisSizes.size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

bool usesFirstIds(const Mesh& mesh) {
    return std::ranges::max(mesh.devices) < std::ssize(mesh.devices);
}

bool countsFromZero(const Mesh& mesh) {
    return usesFirstIds(mesh) && std::ranges::is_sorted(mesh.devices);
}

std::string nestedIds(std::span<const DeviceId> ids, std::span<const int64_t> sizes) {
    if (sizes.empty()) return std::to_string(ids.front());
    const size_t inner = ids.size() / static_cast<size_t>(sizes.front());
    Words rows;
    for (size_t start = 0; start < ids.size(); start += inner)
        rows.push_back(nestedIds(ids.subspan(start, inner), sizes.subspan(1)));
    return fmt::format("[{}]", commaList(rows));
}

/// `'data': 2, 'model': 4`
std::string sizedAxes(const Mesh& mesh, char quote, std::string_view between) {
    Words axes = quotedAxes(mesh, everyAxis(mesh), quote);
    for (size_t axis = 0; axis < axes.size(); ++axis) axes[axis] += fmt::format("{}{}", between, mesh.axisSizes[axis]);
    return commaList(axes);
}

std::string jaxMesh(const Mesh& mesh) {
    if (countsFromZero(mesh)) return fmt::format("Mesh({})", sizedAxes(mesh, '\'', ": "));
    return fmt::format("Mesh(device_ids=array({}), axis_names={})", nestedIds(mesh.devices, mesh.axisSizes),
                       pythonTuple(quotedAxes(mesh, everyAxis(mesh), '\'')));
}

/// `<=[2,4]T(1,0)` where the order allows, and else the ids.
std::string hloDeviceOrder(const std::vector<DeviceId>& devices) {
    const auto digits = idStrides(devices, {std::ssize(devices)});
    if (!digits) return fmt::format("{}", fmt::join(devices, ","));
    if (digits->front().size() <= 1) return fmt::format("<=[{}]", devices.size());
    Shape sizes(digits->front().size());
    Shape permutation;
    for (const IdStride digit : digits->front()) {
        permutation.push_back(
            std::ranges::count_if(digits->front(), [&](IdStride other) { return other.stride > digit.stride; }));
        sizes[permutation.back()] = digit.size;
    }
    return fmt::format("<={}T({})", shapeText(sizes), fmt::join(permutation, ","));
}

std::string hloText(const MeshSharding& form, size_t rank) {
    const Mesh& mesh = *form.mesh;
    Shape counts = tileCounts(form, rank);
    const int64_t tiles = elementCount(counts);
    std::vector<int> order = form.splittingAxes();
    Words subgroups;
    const auto addSubgroup = [&](std::string_view name, const std::vector<int>& axes) {
        int64_t count = 1;
        for (const int axis : axes) count *= mesh.axisSizes[axis];
        order.insert(order.end(), axes.begin(), axes.end());
        if (count == 1) return;
        counts.push_back(count);
        subgroups.emplace_back(name);
    };
    addSubgroup("manual", form.manualAxes);
    addSubgroup("unreduced", form.partialAxes());
    std::vector<int> others = everyAxis(mesh);
    std::erase_if(others, [&](int axis) { return std::ranges::count(order, axis) > 0; });
    addSubgroup("replicated", others);
    const bool onlyCopies = subgroups.empty() || subgroups == Words{"replicated"};
    if (tiles == 1 && usesFirstIds(mesh) && onlyCopies) return "{replicated}";
    if (tiles == 1 && usesFirstIds(mesh) && subgroups == Words{"manual"}) return "{manual}";

    std::vector<DeviceId> devices(mesh.devices.size());
    const std::vector<int64_t> places = indexAlong(mesh, order);
    for (size_t position = 0; position < devices.size(); ++position) devices[places[position]] = mesh.devices[position];
    std::string ending = onlyCopies ? " last_tile_dim_replicate" : " last_tile_dims={" + commaList(subgroups) + "}";
    if (subgroups.empty()) ending.clear();
    return fmt::format("{{devices={}{}{}}}", shapeText(counts), hloDeviceOrder(devices), ending);
}

std::string shardyText(const MeshSharding& form, size_t rank) {
    const Mesh& mesh = *form.mesh;
    const auto axisSet = [&](const std::vector<int>& axes) {
        return "{" + commaList(quotedAxes(mesh, axes, '"')) + "}";
    };
    Words dimensions(rank, "{}");
    for (size_t axis = 0; axis < form.spec.size(); ++axis) dimensions[axis] = axisSet(form.spec[axis]);
    const std::string ids = countsFromZero(mesh) ? "" : fmt::format(", device_ids=[{}]", fmt::join(mesh.devices, ", "));
    return fmt::format("sdy.mesh @mesh = <[{}]{}>\n#sdy.sharding<@mesh, [{}]{}>", sizedAxes(mesh, '"', "="), ids,
                       commaList(dimensions), form.partial.empty() ? "" : ", unreduced=" + axisSet(form.partialAxes()));
}

Spelled torchText(const MeshSharding& form, const Shape& shape) {
    const Mesh& mesh = *form.mesh;
    Spelled spelled{.mesh = fmt::format("DeviceMesh('cuda', {}, mesh_dim_names={})",
                                        nestedIds(mesh.devices, mesh.axisSizes),
                                        pythonTuple(quotedAxes(mesh, everyAxis(mesh), '\'')))};
    Words placements(mesh.axisSizes.size(), "Replicate()");
    for (const PartialAxis& axis : form.partial)
        placements[axis.meshAxis] = fmt::format("Partial('{}')", reductionName(axis.reduction));
    for (size_t dim = 0; dim < form.spec.size(); ++dim) {
        const std::vector<int>& axes = form.spec[dim];
        for (size_t turn = 0; turn < axes.size(); ++turn) {
            // Placements cut in the mesh's order, unless a split factor says that later axes went first.
            int64_t factor = 1;
            for (size_t earlier = 0; earlier < turn; ++earlier)
                factor *= axes[earlier] > axes[turn] ? mesh.axisSizes[axes[earlier]] : 1;
            placements[axes[turn]] = factor == 1 ? fmt::format("Shard(dim={})", dim)
                                                 : fmt::format("_StridedShard(dim={}, split_factor={})", dim, factor);
            if (factor > 1 && shape[dim] % elementCount(form.factors(dim)) != 0) {
                spelled.caveat = "PyTorch cuts some strided sizes that do not divide evenly in another way";
            }
        }
    }
    spelled.text = pythonTuple(placements);
    return spelled;
}

std::string whyNotOnMesh(const MeshSharding& form, const Shape& shape, Spelling spelling) {
    const bool isTorch = spelling == Spelling::DTensor;
    if (!form.manualAxes.empty() && spelling != Spelling::Hlo)
        return "it is manual along a mesh axis, so its devices hold different data, which only HLO can state";
    if (const auto axis = axisWhereSplitsDiffer(form, shape); axis && isTorch != (form.split == Split::Nested)) {
        return fmt::format("axis {} does not divide evenly and is cut {}, which gives other shards than {} does", *axis,
                           isTorch ? "once over all its mesh axes" : "by each mesh axis in turn",
                           isTorch ? "PyTorch" : "XLA");
    }
    for (const PartialAxis& axis : form.partial) {
        if (isTorch || axis.reduction == Reduction::Sum) continue;
        return fmt::format("its pending reduction is '{}', and this spelling has only sums",
                           reductionName(axis.reduction));
    }
    return {};
}

std::string jaxCaveat(const MeshSharding& form, const Shape& shape) {
    const Shape counts = tileCounts(form, shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] % counts[axis] != 0)
            return fmt::format("JAX refuses it, since axis {} does not divide evenly", axis);
    }
    return {};
}

Spelled spellOnMesh(const MeshSharding& form, const Shape& shape, Spelling spelling) {
    if (std::string reason = whyNotOnMesh(form, shape, spelling); !reason.empty()) return {.reason = std::move(reason)};
    const std::string xlaCaveat =
        usesFirstIds(*form.mesh) ? "" : "the ids are the run's, but XLA numbers a program's devices from 0";
    switch (spelling) {
        case Spelling::PartitionSpec:
            return {.text = pythonSpec(form), .mesh = jaxMesh(*form.mesh), .caveat = jaxCaveat(form, shape)};
        case Spelling::NamedSharding:
            return {.text = fmt::format("NamedSharding(mesh={}, spec={})", jaxMesh(*form.mesh), pythonSpec(form)),
                    .caveat = jaxCaveat(form, shape)};
        case Spelling::Hlo: {
            std::string text = hloText(form, shape.size());
            std::string mesh = !text.starts_with("{devices") ? jaxMesh(*form.mesh) : "";
            return {.text = std::move(text), .mesh = std::move(mesh), .caveat = xlaCaveat};
        }
        case Spelling::Shardy:
            return {.text = shardyText(form, shape.size()), .caveat = xlaCaveat};
        case Spelling::DTensor:
            break;
    }
    return torchText(form, shape);
}

Spelled spellOnOneDevice(DeviceId device, const Shape& shape, Spelling spelling) {
    if (spelling == Spelling::Hlo) return {.text = fmt::format("{{maximal device={}}}", device)};
    if (spelling == Spelling::Shardy) {
        return {.text = fmt::format("sdy.mesh @mesh = <[], device_ids=[{}]>\n#sdy.sharding<@mesh, []>", device)};
    }
    return spellOnMesh({.mesh = makeMesh("mesh", {"axis0"}, {1}, {device})}, shape, spelling);
}

constexpr auto spellingNames =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"spec", "PartitionSpec"},
                                                                  {"named", "NamedSharding"},
                                                                  {"hlo", "HLO sharding"},
                                                                  {"shardy", "Shardy"},
                                                                  {"dtensor", "DTensor placements"}});

}  // namespace

std::string pythonSpec(const MeshSharding& form) {
    Words entries;
    for (const auto& axes : form.spec) {
        const Words names = quotedAxes(*form.mesh, axes, '\'');
        if (names.size() > 1) {
            entries.push_back(pythonTuple(names));
        } else {
            entries.push_back(names.empty() ? "None" : names.front());
        }
    }
    if (!form.partial.empty()) {
        entries.push_back(fmt::format("unreduced={{{}}}", commaList(quotedAxes(*form.mesh, form.partialAxes(), '\''))));
    }
    return fmt::format("P({})", commaList(entries));
}

std::string pythonString(std::string_view name) {
    return inQuotes(name, '\'');
}

std::string_view spellingKey(Spelling spelling) {
    return spellingNames.at(static_cast<size_t>(spelling)).first;
}

std::string_view spellingTitle(Spelling spelling) {
    return spellingNames.at(static_cast<size_t>(spelling)).second;
}

Spelled spell(const Array& array, Spelling spelling) {
    if (!array.sharding || !array.hasShape) return {.reason = "its sharding is unspecified"};
    const BoxSharding* boxes = array.sharding->boxes();
    if (boxes && !boxes->stackedAxes.empty()) {
        return {.reason =
                    "its shards are stacked along an axis that they lack, as with pmap, and this spelling only "
                    "concatenates"};
    }
    if (boxes && !boxes->pending.empty())
        return {.reason = "it has a pending reduction but no mesh for it to run along"};
    const auto form = boxes ? restateBoxes(*array.sharding, array.shape) : *array.sharding->onMesh();
    if (!form)
        return {.reason = "its boxes are not a regular grid with one box to a device and as many copies of each"};
    if (form->mesh->axisSizes.empty()) return spellOnOneDevice(form->mesh->devices.front(), array.shape, spelling);
    return spellOnMesh(*form, array.shape, spelling);
}

}  // namespace shardscope
