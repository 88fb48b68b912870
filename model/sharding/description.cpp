#include "model/sharding/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/core/wording.h"

namespace shardscope {
namespace {

std::string meshAxisText(const Mesh& mesh, size_t axis) {
    return fmt::format("{}={}", mesh.axisNames[axis], mesh.axisSizes[axis]);
}

std::string meshSpecText(const MeshSharding& form) {
    std::vector<std::string> entries;
    for (const auto& axes : form.spec) {
        std::vector<std::string_view> names;
        names.reserve(axes.size());
        for (const int axis : axes) names.emplace_back(form.mesh->axisNames[axis]);
        if (names.size() > 1) {
            entries.push_back(fmt::format("({})", fmt::join(names, ", ")));
        } else {
            entries.emplace_back(names.empty() ? "None" : names.front());
        }
    }
    while (!entries.empty() && form.spec[entries.size() - 1].empty()) entries.pop_back();
    std::string text = fmt::format("P({})", fmt::join(entries, ", "));
    for (const PartialAxis& axis : form.partial) {
        text += fmt::format(" {} {}", axis.reduction == Reduction::Sum ? "Σ" : reductionName(axis.reduction),
                            form.mesh->axisNames[axis.meshAxis]);
    }
    for (const int axis : form.manualAxes) text += " manual " + form.mesh->axisNames[axis];
    return text;
}

/// A placement for each mesh axis, as a DTensor has them.
std::string placementsText(const MeshSharding& form) {
    const Mesh& mesh = *form.mesh;
    std::vector<std::string> placements(mesh.axisSizes.size(), "Replicate()");
    if (placements.empty()) return "Replicate()";
    for (const PartialAxis& axis : form.partial)
        placements[axis.meshAxis] = fmt::format("Partial({})", reductionName(axis.reduction));
    for (size_t dim = 0; dim < form.spec.size(); ++dim) {
        const std::vector<int>& axes = form.spec[dim];
        for (size_t turn = 0; turn < axes.size(); ++turn) {
            const int64_t factor = splitFactor(form, dim, turn);
            placements[axes[turn]] =
                factor == 1 ? fmt::format("Shard({})", dim) : fmt::format("_StridedShard({}, sf={})", dim, factor);
        }
    }
    for (size_t axis = 0; axis < placements.size(); ++axis) placements[axis].insert(0, mesh.axisNames[axis] + ": ");
    return fmt::format("{}", fmt::join(placements, ", "));
}

std::string boxSpecText(const BoxSharding& form) {
    const int64_t rows = std::ssize(form.devices);
    if (!form.stackedAxes.empty()) {
        return fmt::format("stacked on {} {}", form.stackedAxes.size() == 1 ? "axis" : "axes",
                           fmt::join(form.stackedAxes, ", "));
    }
    if (rows == 1) return fmt::format("device {}", form.devices.front());
    return rows > 0 && form.pending.empty() && form.areCopies() ? "devices " + idsText(form.devices, 2)
                                                                : countText(rows, "box", "boxes");
}

}  // namespace

std::string meshText(const Mesh& mesh) {
    std::vector<std::string> axes;
    axes.reserve(mesh.axisNames.size());
    for (size_t axis = 0; axis < mesh.axisNames.size(); ++axis) axes.push_back(meshAxisText(mesh, axis));
    return fmt::format("{}", fmt::join(axes, ", "));
}

std::string splitText(const MeshSharding& sharding, size_t arrayAxis) {
    if (arrayAxis >= sharding.spec.size()) return {};
    std::vector<std::string> axes;
    for (const int axis : sharding.spec[arrayAxis]) {
        if (sharding.mesh->axisSizes[axis] > 1) axes.push_back(meshAxisText(*sharding.mesh, axis));
    }
    return fmt::format("{}", fmt::join(axes, " × "));
}

int64_t splitFactor(const MeshSharding& form, size_t arrayAxis, size_t turn) {
    const std::vector<int>& axes = form.spec[arrayAxis];
    int64_t factor = 1;
    for (size_t earlier = 0; earlier < turn; ++earlier)
        factor *= axes[earlier] > axes[turn] ? form.mesh->axisSizes[axes[earlier]] : 1;
    return factor;
}

bool isOfPyTorch(const Sharding& sharding) {
    return sharding.onMesh() && sharding.onMesh()->split == Split::Nested;
}

std::string partitionSpecText(const Sharding& sharding) {
    return sharding.onMesh() ? meshSpecText(*sharding.onMesh()) : boxSpecText(*sharding.boxes());
}

std::string specText(const Sharding* sharding) {
    if (!sharding) return "unspecified";
    return isOfPyTorch(*sharding) ? placementsText(*sharding->onMesh()) : partitionSpecText(*sharding);
}

std::string placementText(const Sharding* sharding) {
    const MeshSharding* form = sharding ? sharding->onMesh() : nullptr;
    return specText(sharding) + (form ? " on " + meshText(*form->mesh) : "");
}

std::string indexText(const Layout& layout, size_t tile) {
    std::vector<std::string> entries;
    for (size_t axis = 0; axis < layout.rank(); ++axis) {
        const Range range = layout.box(tile)[axis];
        entries.push_back(layout.isStacked(axis) ? std::to_string(range.start)
                                                 : fmt::format("{}:{}", range.start, range.stop));
    }
    return fmt::format("[{}]", fmt::join(entries, ", "));
}

std::string boxText(BoxView box) {
    std::vector<std::string> entries;
    for (const Range range : box) entries.push_back(fmt::format("{}:{}", range.start, range.stop));
    return fmt::format("[{}]", fmt::join(entries, ", "));
}

}  // namespace shardscope
