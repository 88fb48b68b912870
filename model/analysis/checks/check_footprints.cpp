#include <fmt/format.h>

#include "model/analysis/checks/checks.h"
#include "model/analysis/optimizer/optimizer_state.h"
#include "model/core/large_vector.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"
#include "model/sharding/pieces.h"
#include "model/sharding/unite.h"

namespace shardscope {
namespace {

/// Finds, once per sharding in the boxes form, the elements of the largest shard that has copies.
class CopiedShards {
public:
    int64_t largestBytes(const Array& array, const Footprint& footprint) {
        if (array.sharding->onMesh() || footprint.largestShard == footprint.smallestShard)
            return footprint.largestShard;
        const auto [entry, isNew] = elements_.try_emplace(array.sharding.get(), 0);
        if (isNew) {
            const Layout layout(*array.sharding, array.shape);
            for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
                if (layout.copies(tile) > 1) entry->second = std::max(entry->second, volume(layout.box(tile)));
            }
        }
        return byteCount(entry->second, array.dtype.bits);
    }

private:
    std::unordered_map<const Sharding*, int64_t> elements_;
};

/// What the fullest device would hold of some state if it lay like its parameter.
int64_t bytesLikeParameter(const MeasuredCapture& measured, const Array& state) {
    return byteCount(measured.footprint(ArrayRow(state.owner)).mostElements, state.dtype.bits);
}

Occurrence mismatchOf(const MeasuredCapture& measured, ArrayRow row) {
    const Array& state = measured.arrays()[row];
    const Footprint& footprint = measured.footprint(row);
    const int64_t ownerStored = measured.footprint(ArrayRow(state.owner)).storedBytes;
    const int ownerBits = measured.arrays()[state.owner].dtype.bits;
    const double storedAlike = static_cast<double>(ownerStored) / ownerBits * state.dtype.bits;
    const double extraStored = std::max(0.0, static_cast<double>(footprint.storedBytes) - storedAlike);
    const int64_t extraOnDevice = footprint.mostOnDevice - bytesLikeParameter(measured, state);
    Occurrence mismatch{.kind = FindingKind::OptimizerMismatch,
                        .array = row,
                        .bytes = std::max(extraOnDevice, static_cast<int64_t>(std::min(extraStored, 0x1p62)))};
    if (footprint.devices == 1) mismatch.device = state.sharding->devices().front();
    return mismatch;
}

/// Per array, the bytes on a device of its optimizer state that is copied just as it is.
std::vector<int64_t> stateCopiedAlike(const MeasuredCapture& measured) {
    std::vector<int64_t> bytes(measured.arrays().size());
    for (ArrayRow row = 0; row < bytes.size(); ++row) {
        const Array& state = measured.arrays()[row];
        if (!isStateOfParameter(state) || !state.takesDeviceMemory()) continue;
        const Footprint& own = measured.footprint(row);
        const Footprint& owner = measured.footprint(ArrayRow(state.owner));
        if (own.copies > 1 && own.copies == owner.copies && own.mostElements == owner.mostElements) {
            bytes[state.owner] += own.mostOnDevice;
        }
    }
    return bytes;
}

/// A way to turn copies into shards.
struct SuggestedFix {
    std::string text = "splitting it over them";
    int64_t before = 1;  ///< A device's share as it is, in any unit.
    int64_t after = 1;   ///< A device's share once it is fixed, in the same unit.

    int64_t freed(int64_t bytes) const {
        const double kept = static_cast<double>(after) / static_cast<double>(before);
        return static_cast<int64_t>(static_cast<double>(bytes) * (1 - kept));
    }
};

/// The longest copying mesh axis, on the longest array axis that it divides, or else on the longest.
SuggestedFix fixForCopies(const Array& array, const Footprint& footprint) {
    SuggestedFix fix{.before = footprint.mostElements, .after = ceilDivide(footprint.mostElements, footprint.copies)};
    const MeshSharding* form = array.sharding->onMesh();
    if (!form || array.shape.empty()) return fix;
    const Mesh& mesh = *form->mesh;
    const int meshAxis = std::ranges::max(form->copyingAxes(), {}, [&](int axis) { return mesh.axisSizes[axis]; });
    if (mesh.axisNames[meshAxis] == groupAxisName) return fix;
    const int64_t ways = mesh.axisSizes[meshAxis];
    const Shape shard = shapeOf(boxAt(*form, array.shape, Shape(mesh.axisSizes.size())));
    const auto best =
        std::ranges::max_element(shard, {}, [&](int64_t size) { return std::pair(size % ways == 0, size); });
    fix.before = *best;
    fix.after = ceilDivide(*best, ways);
    fix.text = fmt::format("splitting axis {} over `{}`", best - shard.begin(), mesh.axisNames[meshAxis]);
    return fix;
}

SuggestedFix fixLikeSibling(const MeasuredCapture& measured, ArrayRow row, const Footprint& footprint) {
    const Array& sibling = measured.arrays()[row];
    return {fmt::format("laying it out as `{}`, like {},", specText(sibling.sharding.get()), sibling.path),
            footprint.mostElements, measured.footprint(row).mostElements};
}

/// For each array, the nearest sibling of which a device holds less, if it has one.
std::unordered_map<ArrayRow, ArrayRow> leanerSiblings(const CheckContext& checks) {
    const auto elements = [&](ArrayRow row) { return checks.measured.footprint(row).mostElements; };
    std::unordered_map<ArrayRow, ArrayRow> leaner;
    for (const SiblingSet& set : checks.siblings) {
        const ArrayRow leanest = std::ranges::min(set.rows, {}, elements);
        for (const ArrayRow row : set.rows) {
            if (elements(row) > elements(leanest)) leaner.try_emplace(row, leanest);
        }
    }
    return leaner;
}

std::string replicatedMessage(const MeasuredCapture& measured, const Occurrence& occurrence, const Array& array,
                              const Footprint& footprint) {
    const bool isWhole = footprint.copies == footprint.devices && footprint.smallestShard == footprint.bytes;
    const std::string fault =
        isWhole ? fmt::format("is copied on {} devices",
                              footprint.copies == 2 ? "both its" : "all " + countText(footprint.copies))
                : fmt::format("has {} copies of {} shard", countText(footprint.copies),
                              array.sharding->onMesh() ? "each" : "a");
    const std::string start = fmt::format("{} {}, {}{} on each device{}", array.path, fault,
                                          footprint.largestShard == footprint.smallestShard ? "" : "up to ",
                                          bytesText(footprint.mostOnDevice), array.isOffloaded() ? "'s host" : "");
    if (!isWhole && !array.sharding->onMesh() && !occurrence.sibling) {
        return fmt::format("{}; keeping one copy frees {} in all.", start, bytesText(occurrence.bytes));
    }
    const SuggestedFix fix =
        occurrence.sibling ? fixLikeSibling(measured, *occurrence.sibling, footprint) : fixForCopies(array, footprint);
    const std::string withState =
        occurrence.stateBytes == 0 ? ""
                                   : fmt::format(", {} with its optimizer state",
                                                 bytesText(fix.freed(footprint.mostOnDevice + occurrence.stateBytes)));
    return fmt::format("{}; {} frees {} on each{}.", start, fix.text, bytesText(fix.freed(footprint.mostOnDevice)),
                       withState);
}

std::string mismatchMessage(const MeasuredCapture& measured, const Array& state, const Footprint& footprint) {
    const Array& parameter = measured.arrays()[state.owner];
    return fmt::format(
        "{} is laid out unlike its parameter {}, `{}` against `{}`, so a device holds {} of it; laying it out like the "
        "parameter frees {} there.",
        state.path, parameter.path, specText(state.sharding.get()), specText(parameter.sharding.get()),
        bytesText(footprint.mostOnDevice), bytesText(footprint.mostOnDevice - bytesLikeParameter(measured, state)));
}

std::string unevenMessage(const Array& array, const Footprint& footprint) {
    std::string fix = "equal boxes would even them out";
    if (const MeshSharding* form = array.sharding->onMesh()) {
        const Shape counts = tileCounts(*form, array.shape.size());
        size_t axis = 0;
        while (axis + 1 < counts.size() && array.shape[axis] % counts[axis] == 0) ++axis;
        fix = fmt::format("padding axis {} from {} to a multiple of {} would even it out", axis,
                          countText(array.shape[axis]), countText(counts[axis]));
    }
    const std::string smallest = bytesText(footprint.smallestShard);
    const std::string largest = bytesText(footprint.largestShard);
    const std::string sizes = smallest != largest
                                  ? fmt::format("{} to {}", smallest, largest)
                                  : fmt::format("about {} that differ by {}", largest,
                                                bytesText(footprint.largestShard - footprint.smallestShard));
    return fmt::format("{} has shards of {}, so some devices wait for others; {}.", array.path, sizes, fix);
}

}  // namespace

void checkFootprints(CheckContext& checks) {
    const MeasuredCapture& measured = checks.measured;
    const std::vector<int64_t> stateBytes = stateCopiedAlike(measured);
    const auto leaner = leanerSiblings(checks);
    CopiedShards copied;
    // An array may be both copied and uneven. Room that stays unused costs nothing.
    reserveLarge(checks.found, 2 * measured.arrays().size());
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        const Footprint& footprint = measured.footprint(row);
        // An alias has no shards of its own, so whatever is wrong with them is said of the original.
        if (footprint.storedBytes <= 0 || array.aliasOf >= 0 || array.isTransient()) continue;
        if (outgrowsItsParameter(measured, row)) checks.found.push_back(mismatchOf(measured, row));
        if (footprint.extraCopyBytes > 0 &&
            copied.largestBytes(array, footprint) >= checks.thresholds.replicatedBytes) {
            const auto sibling = leaner.find(row);
            checks.found.push_back(
                {.kind = FindingKind::Replicated,
                 .array = row,
                 .bytes = footprint.extraCopyBytes,
                 .stateBytes = stateBytes[row],
                 .sibling = sibling == leaner.end() ? std::nullopt : std::optional(sibling->second)});
        }
        if (footprint.largestShard != footprint.smallestShard) {
            checks.found.push_back(
                {.kind = FindingKind::Uneven, .array = row, .bytes = footprint.largestShard - footprint.smallestShard});
        }
    }
    if (measured.unplacedArrays() > 0) {
        checks.unjudged.push_back(fmt::format("Layouts are not judged for {} of unknown sharding or size.",
                                              countText(measured.unplacedArrays(), "array")));
    }
}

std::string footprintMessage(const Occurrence& occurrence, const MeasuredCapture& measured) {
    const ArrayRow row = occurrence.array.value();
    const Array& array = measured.arrays()[row];
    const Footprint& footprint = measured.footprint(row);
    if (occurrence.kind == FindingKind::Replicated) return replicatedMessage(measured, occurrence, array, footprint);
    if (occurrence.kind == FindingKind::OptimizerMismatch) return mismatchMessage(measured, array, footprint);
    return unevenMessage(array, footprint);
}

}  // namespace shardscope
