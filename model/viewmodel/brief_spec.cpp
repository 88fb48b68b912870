#include "model/viewmodel/brief_spec.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "model/sharding/description.h"

namespace shardscope {

Mesh withoutUnitAxes(const Mesh& mesh) {
    Mesh brief{.name = mesh.name, .devices = mesh.devices};
    for (size_t axis = 0; axis < mesh.axisSizes.size(); ++axis) {
        if (mesh.axisSizes[axis] == 1) continue;
        brief.axisNames.push_back(mesh.axisNames[axis]);
        brief.axisSizes.push_back(mesh.axisSizes[axis]);
    }
    return brief;
}

std::string briefSpecText(const Sharding* sharding) {
    const MeshSharding* form = sharding ? sharding->onMesh() : nullptr;
    if (!form || std::ranges::count(form->mesh->axisSizes, 1) == 0) return specText(sharding);
    const Shape& sizes = form->mesh->axisSizes;
    const auto newNumber = [&](int axis) {
        return axis - static_cast<int>(std::count(sizes.begin(), sizes.begin() + axis, 1));
    };
    const auto kept = [&](std::vector<int> axes) {
        std::erase_if(axes, [&](int axis) { return sizes[axis] == 1; });
        std::ranges::transform(axes, axes.begin(), newNumber);
        return axes;
    };
    MeshSharding brief{.mesh = std::make_shared<const Mesh>(withoutUnitAxes(*form->mesh)),
                       .split = form->split,
                       .manualAxes = kept(form->manualAxes)};
    for (const std::vector<int>& axes : form->spec) brief.spec.push_back(kept(axes));
    for (const PartialAxis& axis : form->partial) {
        if (sizes[axis.meshAxis] > 1) brief.partial.push_back({newNumber(axis.meshAxis), axis.reduction});
    }
    const Sharding shown{std::move(brief)};
    return specText(&shown);
}

std::string withShortPlacements(std::string spec) {
    for (const auto& [name, brief] : {std::pair{": _StridedShard(", ": _S("},
                                      {", sf=", ", "},
                                      {": Shard(", ": S("},
                                      {": Replicate()", ": R"},
                                      {": Partial(", ": P("}})
        boost::replace_all(spec, name, brief);
    return spec;
}

}  // namespace shardscope
