#include "model/analysis/peak/flame.h"

#include <map>

#include "model/analysis/peak/breakdown.h"
#include "model/paths/levels.h"
#include "model/paths/path_pattern.h"

namespace shardscope {
namespace {

/// Deeper levels are not told apart, which bounds the recursion.
constexpr size_t deepestFlame = 64;

struct FlameLevel {
    std::string name;
    std::string key;  ///< Equal for levels that are joined.
    std::string place;
    bool isFramework = false;
};

struct FlamePath {
    std::vector<FlameLevel> levels;
    int32_t origin = 0;
    int64_t bytes = 0;
    int64_t count = 0;
};

FlameLevel plainLevel(std::string_view name) {
    return {std::string(name), std::string(name)};
}

FlameLevel frameLevel(const StackFrame& frame) {
    return {frame.label(), frame.place(), frame.place(), frame.kind() != StackFrame::Kind::Own};
}

void addPathLevels(std::string_view path, std::vector<FlameLevel>& levels) {
    for (const std::string_view level : levelsOf(path)) {
        levels.push_back(plainLevel(level));
        writePathPattern(level, levels.back().key);
    }
}

std::vector<FlameLevel> stackLevels(const Origins& origins, int32_t row) {
    const Origin& origin = origins[row];
    std::vector<FlameLevel> levels;
    if (origin.phase == Phase::Backward) levels.push_back(plainLevel("backward pass"));
    const StackFrame* innermost = nullptr;
    for (auto index = origin.stack.rbegin(); index != origin.stack.rend(); ++index) {
        const StackFrame& frame = origins.frame(*index);
        const StackFrame::Kind kind = frame.kind();
        if (kind == StackFrame::Kind::Own) levels.push_back(frameLevel(frame));
        if (kind != StackFrame::Kind::Native) innermost = &frame;
    }
    if (!innermost && !origin.array.empty()) {
        levels.push_back(plainLevel(categoryLabel(origin.category)));
        addPathLevels(origin.array, levels);
        return levels;
    }
    if (!origin.operation.empty()) {
        levels.push_back(plainLevel(origin.operation.substr(origin.operation.rfind('/') + 1)));
        levels.back().isFramework = innermost != nullptr;
    } else if (innermost && innermost->kind() == StackFrame::Kind::Framework) {
        levels.push_back(frameLevel(*innermost));
    }
    if (levels.empty()) levels.push_back(plainLevel(origins.label(row)));
    return levels;
}

std::vector<FlameLevel> moduleLevels(const Origins& origins, int32_t row) {
    const Origin& origin = origins[row];
    std::vector<FlameLevel> levels;
    const std::string name = moduleName(origins, row);
    if (name == origin.module || name == origin.array) {
        addPathLevels(name, levels);
    } else {
        levels.push_back(plainLevel(name));
    }
    if (const StackFrame* frame = origins.namingFrame(row)) levels.push_back(frameLevel(*frame));
    return levels;
}

/// Merges a frame into the one frame that it calls, where both hold the same bytes, which saves a row of the graph.
void skipIfOnlyACaller(FlameNode& node) {
    if (node.place.empty() || node.children.size() != 1) return;
    FlameNode& only = node.children.front();
    if (only.bytes != node.bytes || only.place.empty() || only.isFramework) return;
    FlameNode callee = std::move(only);
    callee.callers.insert(callee.callers.begin(), std::move(node.name));
    node = std::move(callee);
}

/// `paths` agree in their first `depth` levels.
FlameNode flameOf(const std::vector<const FlamePath*>& paths, size_t depth) {
    FlameNode node;
    std::map<std::string_view, std::vector<const FlamePath*>> below;
    for (const FlamePath* path : paths) {
        node.bytes += path->bytes;
        node.count += path->count;
        node.origins.push_back(path->origin);
        if (depth < std::min(path->levels.size(), deepestFlame)) below[path->levels[depth].key].push_back(path);
    }
    for (const auto& [key, members] : below) {
        FlameNode& child = node.children.emplace_back(flameOf(members, depth + 1));
        const FlameLevel& level = members.front()->levels[depth];
        std::vector<std::string_view> names;
        for (const FlamePath* member : members) names.push_back(member->levels[depth].name);
        child.name = level.place.empty() ? foldedPath(names) : level.name;
        child.place = level.place;
        child.isFramework = level.isFramework;
        skipIfOnlyACaller(child);
    }
    std::ranges::stable_sort(node.children, std::greater(), &FlameNode::bytes);
    return node;
}

}  // namespace

FlameNode flameAt(const AllocationHistory& history, Moment moment, FlameKind kind) {
    std::map<int32_t, FlamePath> byOrigin;
    for (const size_t row : liveAt(history, moment)) {
        const Allocation& allocation = history.allocations[row];
        FlamePath& path = byOrigin[allocation.origin];
        path.bytes += allocation.bytes;
        ++path.count;
    }
    std::vector<const FlamePath*> paths;
    for (auto& [origin, path] : byOrigin) {
        path.origin = origin;
        path.levels = (kind == FlameKind::Stack ? stackLevels : moduleLevels)(history.origins, origin);
        if (path.bytes > 0) paths.push_back(&path);
    }
    return flameOf(paths, 0);
}

}  // namespace shardscope
