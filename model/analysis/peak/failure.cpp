#include "model/analysis/peak/failure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "model/allocations/segments.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr size_t mostNamedParts = 4;
constexpr std::string_view expandableSetting = "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True";

/// A program that fails to fit has only asked for its buffers.
bool isProgram(const AllocationHistory& history) {
    return history.kind == AllocationHistory::Kind::Program;
}

std::string requesterOf(const AllocationHistory& history, int32_t origin) {
    const Origin& row = history.origins[origin];
    if (const StackFrame* frame = history.origins.namingFrame(origin)) return frame->label();
    if (row.phase != Phase::Backward) return row.operation;
    return row.operation.empty() ? "the backward pass" : fmt::format("the backward pass ({})", row.operation);
}

std::string requestText(const AllocationHistory& history, const FailureExplanation& why) {
    const std::string requester = requesterOf(history, why.failure.origin);
    const int64_t requested = why.failure.requestedBytes;
    const std::string amount = requested < 0 ? "more" : bytesText(requested);
    return fmt::format("{} with {} {}",
                       requester.empty() ? fmt::format("a request for {} failed", amount)
                                         : fmt::format("{} asked for {}", requester, amount),
                       bytesText(why.liveBytes), isProgram(history) ? "needed" : "in use");
}

/// The most that the failing stack was given before; 0 if it never asked.
int64_t largestEarlierRequest(const AllocationHistory& history, const AllocationFailure& failure) {
    if (history.origins[failure.origin].stack.empty()) return 0;
    std::vector<bool> isSame;
    isSame.reserve(history.origins.rows.size());
    for (const Origin& origin : history.origins.rows)
        isSame.push_back(origin.stack == history.origins[failure.origin].stack);
    int64_t largest = 0;
    for (const Allocation& allocation : history.allocations) {
        if (allocation.life.start > failure.moment) break;
        if (isSame[static_cast<size_t>(allocation.origin)]) largest = std::max(largest, allocation.bytes);
    }
    return largest;
}

/// What the leaking lines held at a moment, taking their growth as steady; 0 while they had not yet shown any.
int64_t leakedBy(const AllocationHistory& history, const Leak& leak, Moment moment) {
    if (moment >= leak.moment) return leak.heldBytes;
    const std::vector<Moment> rounds = roundsOf(history);
    const int64_t roundsToCome = rounds.end() - std::ranges::upper_bound(rounds, moment);
    if (leak.rounds - roundsToCome < static_cast<int64_t>(fewestRounds)) return 0;
    return leak.heldBytes - leak.grownBytes / leak.rounds * roundsToCome;
}

/// Whether the device's free memory and the cache's gaps would have held the request only if they had been joined.
bool needsJoining(const AllocationHistory& history, const FailureExplanation& why) {
    const AllocationFailure& failure = why.failure;
    return history.allocator && !history.allocator->expandable && failure.deviceFreeBytes >= 0 &&
           failure.deviceFreeBytes < failure.requestedBytes &&
           failure.requestedBytes <= failure.deviceFreeBytes + why.unusedBytes;
}

std::string roomText(const AllocationHistory& history, const FailureExplanation& why) {
    const AllocationFailure& failure = why.failure;
    if (why.unusedBytes < 0 || failure.requestedBytes < 0) return "The step needs more memory than the device has.";
    if (failure.deviceFreeBytes < 0) {
        return fmt::format("Only {} of the reserved memory was unused.", bytesText(why.unusedBytes));
    }
    const int64_t shortage = failure.requestedBytes - why.unusedBytes - failure.deviceFreeBytes;
    const std::string room = fmt::format("The device had {} free and the cache {} unused",
                                         bytesText(failure.deviceFreeBytes), bytesText(why.unusedBytes));
    if (shortage > 0) return fmt::format("{}, which is {} short.", room, bytesText(shortage));
    if (failure.requestedBytes <= failure.deviceFreeBytes) {
        return room + ". A cap on this process, or the rounding of a new segment, may have stood in the way.";
    }
    if (history.allocator->expandable) return room + ", but not in whole pages.";
    return fmt::format("{}: enough together, but not in one piece. Expandable segments would help: set {}.", room,
                       expandableSetting);
}

}  // namespace

std::string_view causeName(FailureExplanation::Cause cause) {
    return std::array{"size", "fragmentation", "growth"}[static_cast<size_t>(cause)];
}

std::string FailureExplanation::text() const {
    return fmt::format("{}. The cause is {}. {}{}{}", request, causeName(cause), reason, holders.empty() ? "" : " ",
                       holders);
}

std::string partsText(const std::vector<HeldPart>& parts) {
    std::vector<std::string> named;
    int64_t rest = 0;
    for (const HeldPart& part : parts) {
        if (named.size() == mostNamedParts) {
            rest += part.bytes;
            continue;
        }
        // The lines that made weights and their state are of no help.
        const bool namesLine = !part.mainLine.empty() && part.category > BufferCategory::Optimizer;
        named.push_back(fmt::format("{} {}{}", categoryLabel(part.category), bytesText(part.bytes),
                                    namesLine ? fmt::format(" (most from {})", part.mainLine) : ""));
    }
    if (rest > 0) named.push_back(fmt::format("the rest {}", bytesText(rest)));
    return fmt::to_string(fmt::join(named, ", "));
}

std::string fragmentationText(const AllocationHistory& history, const FailureExplanation& explanation) {
    const bool isElsewhere = explanation.largestFreeBytes >= explanation.failure.requestedBytes;
    const std::string gaps = fmt::format(
        "{} was reserved and unused, but {}.", bytesText(explanation.unusedBytes),
        isElsewhere ? fmt::format("its largest free block, of {}, was kept for another stream, pool or size class",
                                  bytesText(explanation.largestFreeBytes))
                    : fmt::format("its largest free block had only {}", bytesText(explanation.largestFreeBytes)));
    if (history.allocator->expandable) return gaps + " Expandable segments are on already, so they are no remedy.";
    return fmt::format("{} Expandable segments {} help: set {}.", gaps, isElsewhere ? "may" : "would",
                       expandableSetting);
}

FailureExplanation explainFailure(const AllocationHistory& history, const AllocationFailure& failure,
                                  const std::optional<Leak>& leak) {
    FailureExplanation why{.failure = failure, .parts = heldParts(history, failure.moment)};
    for (const HeldPart& part : why.parts) why.liveBytes += part.bytes;
    if (history.allocator) {
        const SegmentMap map = segmentMapAt(history, failure.moment);
        why.reservedBytes = history.allocator->reserved[static_cast<size_t>(failure.moment + 1)];
        why.unusedBytes = map.unusedBytes;
        why.largestFreeBytes = map.largestFree.bytes;
    }
    why.request = requestText(history, why);
    if (!why.parts.empty())
        why.holders = fmt::format("{} were: {}.", isProgram(history) ? "Needed" : "In use", partsText(why.parts));

    const int64_t leaked = leak ? leakedBy(history, *leak, failure.moment) : 0;
    const bool leakMatters =
        leaked >= why.liveBytes / 10 || (failure.requestedBytes > 0 && leaked >= failure.requestedBytes);
    if (leak && leaked > 0 && leakMatters) {
        why.cause = FailureExplanation::Cause::Growth;
        why.reason = leakText(history, *leak);
        return why;
    }
    if (why.isFragmented() || needsJoining(history, why)) why.cause = FailureExplanation::Cause::Fragmentation;
    why.reason = why.isFragmented() ? fragmentationText(history, why) : roomText(history, why);
    const int64_t earlier = largestEarlierRequest(history, failure);
    if (earlier > 0 && failure.requestedBytes > earlier + earlier / 10 && roundsOf(history).size() > 1) {
        why.reason +=
            fmt::format(" No request from there had been over {}, so the input may have grown.", bytesText(earlier));
    }
    return why;
}

}  // namespace shardscope
