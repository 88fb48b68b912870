#include "model/io/run/capture_merger.h"

#include "model/core/limits.h"
#include "model/core/sorted.h"
#include "model/sharding/unite.h"

namespace shardscope {

size_t CaptureMerger::extended(size_t list, const ShardingPtr& sharding) {
    if (!sharding || lists_[list].sharding == sharding) return list;
    const auto [entry, isNew] = extensions_.try_emplace({list, sharding.get()}, lists_.size());
    if (isNew) lists_.push_back({list, sharding});
    return entry->second;
}

size_t CaptureMerger::rowFor(const Array& array, size_t rowInPart, int64_t stage) {
    // Processes mostly list the same arrays in the same order.
    if (rowInPart < merged_.arrays.size() && merged_.arrays[rowInPart].path == array.path &&
        stageOfRow_[rowInPart] == stage)
        return rowInPart;
    const auto [entry, isNew] = rowOfPath_[stage].try_emplace(array.path, merged_.arrays.size());
    if (isNew) {
        limits::require(std::ssize(merged_.arrays) + 1, limits::arrays, "arrays");
        merged_.arrays.push_back({.path = array.path,
                                  .dtype = array.dtype,
                                  .shape = array.shape,
                                  .hasShape = array.hasShape,
                                  .local = array.local});
        stageOfRow_.push_back(stage);
        fileOfRow_.push_back(files_.size() - 1);
        listOfRow_.push_back(0);
    }
    return entry->second;
}

void CaptureMerger::mergeArray(size_t row, Array array) {
    Array& known = merged_.arrays[row];
    if (known.shape != array.shape || known.dtype != array.dtype) {
        const auto describe = [&](const Array& one) {
            const bool sameName = known.dtype.name == array.dtype.name && known.shape == array.shape;
            return sameName ? fmt::format("{} bits wide", one.dtype.bits) : one.typeLabel();
        };
        fail("{}: array '{}' is {}, but {} in {}", files_.back(), array.path, describe(array), describe(known),
             files_[fileOfRow_[row]]);
    }
    listOfRow_[row] = extended(listOfRow_[row], shardings_.first(array.sharding));
    for (ValueStore& store : array.values) {
        store.sharding = shardings_.first(store.sharding);
        known.values.push_back(std::move(store));
    }
    if (known.role == Role::Unknown) known.role = array.role;
    for (const auto text :
         {&Array::axisNames, &Array::memoryKind, &Array::symbolicShape, &Array::slot, &Array::problem}) {
        if ((known.*text).empty()) known.*text = std::move(array.*text);
    }
    if (known.requiresGrad < 0) known.requiresGrad = array.requiresGrad;
    if (known.owner < 0) known.owner = array.owner;
    // Processes may disagree on which of two tied arrays is the alias, and one of the two must stay counted.
    if (known.aliasOf < 0 && array.aliasOf >= 0) {
        int64_t counted = array.aliasOf;
        while (merged_.arrays[counted].aliasOf >= 0) counted = merged_.arrays[counted].aliasOf;
        if (counted != static_cast<int64_t>(row)) known.aliasOf = counted;
    }
}

void CaptureMerger::mergeRest(Capture part, const std::vector<size_t>& rows) {
    for (ShardStats& stats : part.stats) {
        stats.array = ArrayRow(rows[stats.array]);
        merged_.stats.push_back(stats);
    }
    limits::require(std::ssize(merged_.stats), limits::tableRows, "rows of statistics");
    for (Optimizer& optimizer : part.optimizers) optimizers_.add(std::move(optimizer), part.stage);
    const int64_t process = part.processes.empty() ? std::ssize(files_) - 1 : part.processes.front();
    for (Lookup& lookup : part.lookups) {
        // Each process looks up its own batch under the same name.
        const int64_t first = processOfLookup_.try_emplace(lookup.name, process).first->second;
        if (first != process) lookup.name += fmt::format("@{}", process);
        if (!lookupNames_.insert(lookup.name).second) continue;
        merged_.lookups.push_back(std::move(lookup));
        stageOfLookup_.push_back(part.stage);
    }
    std::ranges::copy(part.processes, std::back_inserter(merged_.processes));
    std::ranges::move(part.unread, std::back_inserter(merged_.unread));
    if (!merged_.function) merged_.function = std::move(part.function);
    merged_.bindings.merge(part.bindings);
    std::ranges::move(part.warnings, std::back_inserter(merged_.warnings));
}

void CaptureMerger::add(Capture part, const std::string& file) {
    files_.push_back(file);
    std::vector<size_t> rows(part.arrays.size());
    for (size_t n = 0; n < rows.size(); ++n)
        rows[n] = rowFor(part.arrays[n], n, part.arrays[n].local ? -1 : part.stage);
    for (size_t n = 0; n < rows.size(); ++n) {
        Array& array = part.arrays[n];
        for (int64_t* reference : {&array.aliasOf, &array.owner}) {
            if (*reference >= 0) *reference = static_cast<int64_t>(rows[*reference]);
        }
        mergeArray(rows[n], std::move(array));
    }
    shardings_.releaseTwins();
    mergeRest(std::move(part), rows);
}

void CaptureMerger::uniteShardings() {
    // A union that stays on a mesh is good for any shape.
    std::vector<ShardingPtr> onMesh(lists_.size());
    std::map<std::pair<size_t, Shape>, ShardingPtr> asBoxes;
    for (size_t row = 0; row < merged_.arrays.size(); ++row) {
        Array& array = merged_.arrays[row];
        const size_t list = listOfRow_[row];
        array.sharding = lists_[list].before == 0 ? lists_[list].sharding : onMesh[list];
        if (array.sharding || list == 0) continue;
        ShardingPtr& united = asBoxes[{list, array.shape}];
        if (!united) {
            std::vector<ShardingPtr> parts;
            for (size_t n = list; n != 0; n = lists_[n].before) parts.push_back(lists_[n].sharding);
            std::ranges::reverse(parts);
            united = within(fmt::format("{}: array '{}'", files_[fileOfRow_[row]], array.path),
                            [&] { return unite(parts, array.shape); });
        }
        if (united->onMesh()) onMesh[list] = united;
        array.sharding = united;
    }
}

void CaptureMerger::tellStagesApart() {
    // Each stage of a pipeline may number its own layers from 0.
    std::unordered_map<std::string_view, int> stagesOfPath;
    std::map<int64_t, std::map<std::string, std::string>> newPaths;
    if (rowOfPath_.size() > 1) {
        for (const auto& [stage, rows] : rowOfPath_) {
            for (const auto& [path, row] : rows) ++stagesOfPath[path];
        }
        for (size_t row = 0; row < merged_.arrays.size(); ++row) {
            std::string& path = merged_.arrays[row].path;
            if (stageOfRow_[row] < 0 || stagesOfPath.at(path) == 1) continue;
            std::string& newPath = newPaths[stageOfRow_[row]][path];
            path = newPath = fmt::format("{}@{}", path, stageOfRow_[row]);
        }
    }
    for (size_t n = 0; n < merged_.lookups.size(); ++n) {
        const auto& paths = newPaths[stageOfLookup_[n]];
        if (const auto found = paths.find(merged_.lookups[n].table); found != paths.end()) {
            merged_.lookups[n].table = found->second;
        }
    }
    merged_.optimizers = std::move(optimizers_).finish(newPaths);
}

Capture CaptureMerger::finish() && {
    uniteShardings();
    tellStagesApart();
    for (Array& array : merged_.arrays) {
        while (array.aliasOf >= 0 && merged_.arrays[array.aliasOf].aliasOf >= 0) {
            array.aliasOf = merged_.arrays[array.aliasOf].aliasOf;
        }
    }
    const auto key = [](const ShardStats& row) { return std::pair(row.array, row.device); };
    sortAndKeepFirsts(merged_.stats, key);
    return std::move(merged_);
}

}  // namespace shardscope
