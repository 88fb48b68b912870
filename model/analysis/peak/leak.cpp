#include "model/analysis/peak/leak.h"

#include <fmt/format.h>

#include <map>

#include "model/analysis/peak/breakdown.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr size_t mostRoundsLookedAt = 64;
/// One buffer that is replaced by a larger one, as by `torch.cat`, must grow this often in a row.
constexpr size_t fewestRoundsOfSwelling = 6;

std::vector<Moment> annotatedRounds(const AllocationHistory& history) {
    std::map<std::string_view, std::vector<Moment>> byKind;
    for (const Annotation& annotation : history.annotations) {
        const std::string& name = annotation.name;
        if (annotation.moments.stop == history.steps && !history.failures.empty()) continue;
        if (name.starts_with("ProfilerStep") || name.starts_with("step ")) {
            byKind["step"].push_back(annotation.moments.stop - 1);
        } else if (name.starts_with("Optimizer.step")) {
            byKind[name].push_back(annotation.moments.stop - 1);
        }
    }
    std::vector<Moment> rounds;
    for (auto& [kind, moments] : byKind) {
        if (moments.size() > rounds.size()) rounds = std::move(moments);
    }
    std::ranges::sort(rounds);
    rounds.erase(std::unique(rounds.begin(), rounds.end()), rounds.end());
    return rounds;
}

/// The call that the user's outermost code made: the frames outside the first one of the framework.
struct OuterCalls {
    explicit OuterCalls(const Origins& origins) {
        std::map<std::vector<int32_t>, size_t> known{{{}, 0}};
        for (const Origin& origin : origins.rows) {
            std::vector<int32_t> outer;
            bool entersModule = false;
            bool isInside = false;
            for (auto row = origin.stack.rbegin(); row != origin.stack.rend(); ++row) {
                const StackFrame& frame = origins.frame(*row);
                // A launcher or a decorator may put the framework's frames around all of the user's.
                const bool isModuleCall = frame.function == "_call_impl" || frame.function == "forward";
                entersModule |= isModuleCall;
                isInside |= isModuleCall || origin.phase == Phase::Backward;
                if (!isInside && frame.kind() == StackFrame::Kind::Own) outer.push_back(*row);
            }
            ofOrigin.push_back(known.try_emplace(std::move(outer), known.size()).first->second);
            inModule.push_back(entersModule);
        }
        count = known.size();
    }

    std::vector<size_t> ofOrigin;  ///< 0 for an origin without such frames.
    std::vector<bool> inModule;
    size_t count = 0;
};

/// In a loop that makes one call only, a round is marked by the rarest stack that recurs. Within a model that must be
/// rarer than its layers' stacks, and the very first stack must recur too, or one forward pass would look like a loop.
std::vector<Moment> roundsOfOneCall(const std::vector<const Allocation*>& made, const Origins& origins, bool inModule) {
    std::map<std::vector<int32_t>, std::vector<Moment>> byStack;
    for (const Allocation* allocation : made) {
        byStack[origins[allocation->origin].stack].push_back(allocation->life.start - 1);
    }
    if (byStack[origins[made.front()->origin].stack].size() <= fewestRounds) return {};
    const std::vector<Moment>* rarest = nullptr;
    size_t most = 0;
    for (const auto& [stack, moments] : byStack) {
        most = std::max(most, moments.size());
        if (moments.size() > fewestRounds && (!rarest || moments.size() < rarest->size())) rarest = &moments;
    }
    return !inModule || most >= 2 * rarest->size() ? *rarest : std::vector<Moment>();
}

/// A round begins whenever the busiest outer call is made anew.
std::vector<Moment> roundsFromStacks(const AllocationHistory& history) {
    const OuterCalls calls(history.origins);
    const auto callOf = [&](const Allocation& allocation) {
        return calls.ofOrigin[static_cast<size_t>(allocation.origin)];
    };
    const auto counts = [&](const Allocation& allocation) {
        const BufferCategory category = history.origins[allocation.origin].category;
        return allocation.life.start >= 0 && category != BufferCategory::Communication &&
               category != BufferCategory::Parameter && category != BufferCategory::Optimizer;
    };
    std::vector<int64_t> activity(calls.count);
    for (const Allocation& allocation : history.allocations) {
        const bool isCall = callOf(allocation) != 0 && history.origins[allocation.origin].phase != Phase::Optimizer;
        activity[callOf(allocation)] += isCall && counts(allocation) ? 1 : 0;
    }
    const auto busiest = static_cast<size_t>(std::ranges::max_element(activity) - activity.begin());
    if (activity[busiest] == 0) return {};

    std::vector<Moment> rounds;
    std::vector<const Allocation*> made;
    bool wasBusiest = history.lostBeginning;
    for (const Allocation& allocation : history.allocations) {
        if (!counts(allocation)) continue;
        const bool isBusiest = callOf(allocation) == busiest;
        if (isBusiest && !wasBusiest) rounds.push_back(allocation.life.start - 1);
        if (isBusiest) made.push_back(&allocation);
        wasBusiest = isBusiest;
    }
    if (rounds.size() > 1) return rounds;
    return roundsOfOneCall(made, history.origins, calls.inModule[static_cast<size_t>(made.front()->origin)]);
}

/// What one source line holds each time that the loop comes round: the floor under its rises and falls.
struct LineFloor {
    bool keepsGrowing() const {
        size_t rises = 0;
        size_t falls = 0;
        for (size_t round = 1; round < counts.size(); ++round) {
            rises += counts[round] > counts[round - 1] ? 1 : 0;
            falls += counts[round] < counts[round - 1] ? 1 : 0;
        }
        const size_t lately = counts.size() - 1 - std::max<size_t>(1, counts.size() / 3);
        if (rises >= fewestRounds && rises > 2 * falls && counts.back() > counts[lately]) return grown() > 0;
        return bytes.size() > fewestRoundsOfSwelling &&
               std::ranges::adjacent_find(bytes, std::greater_equal()) == bytes.end();
    }
    int64_t grown() const { return bytes.back() - bytes.front(); }

    std::vector<int64_t> counts;
    std::vector<int64_t> bytes;
    const Allocation* newest = nullptr;
};

std::map<size_t, LineFloor> floorsOf(const AllocationHistory& history, const std::vector<Moment>& rounds) {
    const OriginGroups lines = groupOrigins(history.origins, Grouping::Line);
    std::map<size_t, LineFloor> floors;
    for (const Allocation& allocation : history.allocations) {
        auto round = std::ranges::lower_bound(rounds, allocation.life.start);
        for (; round != rounds.end() && *round < allocation.life.stop; ++round) {
            LineFloor& floor = floors[lines.of(allocation)];
            floor.counts.resize(rounds.size());
            floor.bytes.resize(rounds.size());
            ++floor.counts[static_cast<size_t>(round - rounds.begin())];
            floor.bytes[static_cast<size_t>(round - rounds.begin())] += allocation.bytes;
            floor.newest = &allocation;
        }
    }
    return floors;
}

}  // namespace

std::vector<Moment> roundsOf(const AllocationHistory& history) {
    std::vector<Moment> annotated = annotatedRounds(history);
    if (annotated.size() > fewestRounds) return annotated;
    std::vector<Moment> fromStacks = roundsFromStacks(history);
    // Between two of an optimizer's steps, several forward passes may rightly be alive at once.
    return annotated.size() > 1 && fromStacks.size() > annotated.size() + 2 ? annotated : fromStacks;
}

std::optional<Leak> findLeak(const AllocationHistory& history, int64_t leastBytes) {
    if (history.kind == AllocationHistory::Kind::Program) return std::nullopt;
    const std::vector<Moment> all = roundsOf(history);
    if (all.size() <= fewestRounds) return std::nullopt;
    std::vector<Moment> rounds;
    const size_t count = std::min(all.size(), mostRoundsLookedAt);
    rounds.reserve(count);
    for (size_t round = 0; round < count; ++round) rounds.push_back(all[round * (all.size() - 1) / (count - 1)]);

    Leak leak{.rounds = std::ssize(all) - 1, .moment = all.back()};
    int64_t mostGrown = 0;
    int64_t netGrowth = 0;
    const Allocation* lastKept = nullptr;
    for (const auto& [line, floor] : floorsOf(history, rounds)) {
        netGrowth += floor.grown();
        if (!floor.keepsGrowing()) continue;
        ++leak.lineCount;
        leak.grownBytes += floor.grown();
        leak.heldBytes += floor.bytes.back();
        if (floor.grown() > mostGrown) leak.origin = floor.newest->origin;
        mostGrown = std::max(mostGrown, floor.grown());
        if (!lastKept || floor.newest > lastKept) lastKept = floor.newest;
    }
    // A bounded queue seems to grow while it drops buffers that are older than the trace, whose lines are unknown.
    if (!lastKept || leak.grownBytes < leastBytes || netGrowth < leak.grownBytes / 2) return std::nullopt;
    leak.lastKept = lastKept->origin;
    return leak;
}

std::string leakText(const AllocationHistory& history, const Leak& leak) {
    const std::string line = history.origins.label(leak.origin);
    const bool isAlone = leak.lineCount == 1;
    std::string text =
        fmt::format("{} {} allocating: {} more is left behind in each of {}, and {} is held by now.",
                    isAlone ? line : fmt::format("{} and {}", line, countText(leak.lineCount - 1, "other line")),
                    isAlone ? "keeps" : "keep", bytesText(leak.grownBytes / leak.rounds),
                    countText(leak.rounds, "step"), bytesText(leak.heldBytes));
    if (!isAlone) {
        text += fmt::format(
            " The last result that each step keeps comes from {}; if it is stored with its graph, detach it or take "
            "its item().",
            history.origins.label(leak.lastKept));
    }
    return text;
}

}  // namespace shardscope
