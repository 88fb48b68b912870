#include "model/analysis/peak/peak_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/core/error.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

using Object = FieldValue::Object;

/// Explaining a failure walks the whole history, and a search for a batch size can fail thousands of times.
constexpr size_t mostExplainedFailures = 256;

Object bufferFields(const AllocationHistory& history, const Allocation& allocation) {
    const Origin& origin = history.origins[allocation.origin];
    return {{"bytes", allocation.bytes},
            {"source", history.origins.source(allocation.origin)},
            {"category", knownText(categoryName(origin.category))},
            {"phase", knownText(phaseName(origin.phase))},
            {"module", knownText(origin.module)},
            {"array", knownText(origin.array)},
            {"type", knownText(origin.type)},
            {"operation", knownText(origin.operation)},
            {"padding_bytes", allocation.paddingBytes},
            {"first_index", allocation.life.start}};
}

std::vector<Object> failureFields(const AllocationHistory& history, const std::optional<Leak>& leak) {
    std::vector<Object> list;
    for (const AllocationFailure& failure : history.failures) {
        std::optional<FailureExplanation> why;
        if (history.failures.size() - list.size() <= mostExplainedFailures)
            why = explainFailure(history, failure, leak);
        const int64_t reserved =
            history.allocator ? history.allocator->reserved[static_cast<size_t>(failure.moment + 1)] : -1;
        list.push_back({{"index", failure.moment},
                        {"requested_bytes", knownBytes(failure.requestedBytes)},
                        {"reserved_bytes", knownBytes(reserved)},
                        {"largest_free_bytes", knownBytes(why ? why->largestFreeBytes : -1)},
                        {"unused_bytes", knownBytes(why ? why->unusedBytes : -1)},
                        {"device_free_bytes", knownBytes(failure.deviceFreeBytes)},
                        {"source", history.origins.source(failure.origin)},
                        {"cause", knownText(why ? causeName(why->cause) : "")}});
    }
    return list;
}

void addTraceFigures(const AllocationHistory& history, PeakSummary& summary) {
    const std::optional<AllocatorState>& allocator = history.allocator;
    const std::vector<int64_t> allocated = allocatedBytes(history);
    const int64_t mostAllocated = peakOf(allocated).bytes;
    const int64_t mostReserved = allocator ? peakOf(allocator->reserved).bytes : -1;
    const AllocatorState::Totals atEnd =
        allocator ? allocator->atEnd : AllocatorState::Totals{-1, allocated.back(), -1};
    summary.fields.insert(summary.fields.end(),
                          {{"entries", history.steps},
                           {"lost_beginning", history.lostBeginning},
                           {"peak_allocated_bytes", mostAllocated},
                           {"peak_reserved_bytes", knownBytes(mostReserved)},
                           {"at_end", Object{{"reserved_bytes", knownBytes(atEnd.reservedBytes)},
                                             {"allocated_bytes", atEnd.allocatedBytes},
                                             {"largest_free_bytes", knownBytes(atEnd.largestFreeBytes)}}}});
    if (allocator) {
        summary.sentences.push_back(fmt::format("The allocator counted at most {} as allocated, and {} as reserved.",
                                                bytesText(mostAllocated), bytesText(mostReserved)));
    }
}

void addProgramFigures(const ProgramTotals& totals, PeakSummary& summary) {
    std::vector<Object> spaces;
    spaces.reserve(totals.otherSpaces.size());
    for (const auto& space : totals.otherSpaces) spaces.push_back({{"name", space.name}, {"bytes", space.bytes}});
    summary.fields.insert(summary.fields.end(), {{"argument_bytes", knownBytes(totals.argumentBytes)},
                                                 {"output_bytes", knownBytes(totals.outputBytes)},
                                                 {"alias_bytes", knownBytes(totals.aliasBytes)},
                                                 {"temp_bytes", knownBytes(totals.tempBytes)},
                                                 {"other_spaces", spaces}});
    const std::vector<std::string> facts = programFacts(totals);
    if (!facts.empty()) summary.sentences.push_back(fmt::format("For each device: {}.", fmt::join(facts, ", ")));
}

void addVerdicts(const AllocationHistory& history, PeakSummary& summary) {
    const std::optional<Leak> leak = findLeak(history);
    summary.fields.emplace_back("oom", failureFields(history, leak));
    summary.fields.emplace_back("growth", !leak ? FieldValue()
                                                : FieldValue(Object{{"source", history.origins.source(leak->origin)},
                                                                    {"bytes_per_step", leak->grownBytes / leak->rounds},
                                                                    {"held_bytes", leak->heldBytes}}));
    if (leak) summary.line = history.origins.label(leak->origin) + " keeps allocating";
    bool namesLeak = false;
    if (summary.failed) {
        const FailureExplanation why = explainFailure(history, history.failures.back(), leak);
        summary.line = fmt::format("out of memory ({})", causeName(why.cause));
        summary.sentences.push_back(
            fmt::format("Out of memory at {}: {}", momentText(history, why.failure.moment), why.text()));
        namesLeak = why.cause == FailureExplanation::Cause::Growth;
    }
    if (leak && !namesLeak) summary.sentences.push_back(leakText(history, *leak));
}

}  // namespace

std::string momentText(const AllocationHistory& history, Moment moment) {
    if (moment < 0) return history.steps == 0 ? "the dump" : "the start";
    if (history.kind != AllocationHistory::Kind::Program) return "entry " + countText(moment);
    if (history.steps == 1 && !history.failures.empty()) return "the failure";
    const auto step = static_cast<size_t>(moment);
    const bool hasName = step < history.stepNames.size() && !history.stepNames[step].empty();
    return fmt::format("instruction {}{}", countText(moment), hasName ? " (" + history.stepNames[step] + ")" : "");
}

std::string labelledBytes(const AllocationHistory& history, int64_t bytes) {
    return history.isExact() ? bytesText(bytes) : fmt::format("{} ({})", bytesText(bytes), history.inexact);
}

std::vector<std::string> notesOf(const AllocationHistory& history) {
    std::vector<std::string> notes = history.notes;
    if (history.inferredCategories) notes.emplace_back("Categories are inferred from stacks and lifetimes.");
    return notes;
}

std::vector<std::string> programFacts(const ProgramTotals& totals) {
    std::vector<std::string> facts;
    const auto add = [&](std::string_view name, int64_t bytes) {
        if (bytes >= 0) facts.push_back(fmt::format("{} {}", name, bytesText(bytes)));
    };
    add("arguments", totals.argumentBytes);
    add("outputs", totals.outputBytes);
    add("donated", totals.aliasBytes);
    add("temporaries", totals.tempBytes);
    for (const auto& space : totals.otherSpaces) add(space.name + " (not counted)", space.bytes);
    return facts;
}

PeakSummary summarisePeak(const HistoryPtr& loaded, size_t top, std::optional<Moment> moment) {
    const AllocationHistory& history = *loaded;
    if (moment && !history.moments().contains(*moment)) {
        fail("{} has no index {}: they run from -1 to {}", history.name, *moment, history.steps - 1);
    }
    const std::vector<int64_t> live = liveBytes(history);
    PeakSummary summary{history.name, history.inexact, peakOf(live), !history.failures.empty()};
    const Moment shown = moment.value_or(summary.peak.moment);
    const int64_t shownBytes = live[static_cast<size_t>(shown + 1)];
    const int64_t peakBuffers = std::ssize(largestBuffers(history, summary.peak.moment, SIZE_MAX));
    const std::vector<HeldPart> parts = heldParts(history, shown);

    std::vector<Object> largest;
    for (const size_t row : largestBuffers(history, shown, top))
        largest.push_back(bufferFields(history, history.allocations[row]));
    std::vector<Object> categories;
    categories.reserve(parts.size());
    for (const HeldPart& part : parts)
        categories.push_back({{"category", knownText(categoryName(part.category))}, {"bytes", part.bytes}});
    summary.fields = {{"name", history.name},
                      {"device", history.device},
                      {"exact", history.isExact()},
                      {"inexact", knownText(history.inexact)},
                      {"peak_bytes", summary.peak.bytes},
                      {"peak_index", summary.peak.moment},
                      {"peak_buffers", peakBuffers},
                      {"index", shown},
                      {"live_bytes", shownBytes},
                      {"categories", categories},
                      {"largest", largest}};

    // An out-of-memory message does not say how many buffers it leaves out.
    const bool listsAll = peakBuffers == std::ssize(liveAt(history, summary.peak.moment));
    summary.sentences.push_back(fmt::format(
        "{} {}{}, at {}.", history.steps == 0 ? "It holds" : "The peak is", labelledBytes(history, summary.peak.bytes),
        listsAll ? " in " + countText(peakBuffers, "buffer") : "", momentText(history, summary.peak.moment)));
    if (!parts.empty()) {
        summary.line = fmt::format("{} {}", categoryLabel(parts.front().category), bytesText(parts.front().bytes));
        const std::string when =
            moment ? fmt::format("At {}, {} is live", momentText(history, shown), labelledBytes(history, shownBytes))
                   : "It is made of";
        summary.sentences.push_back(fmt::format("{}: {}.", when, partsText(parts)));
    }
    if (history.kind == AllocationHistory::Kind::Program) {
        addProgramFigures(history.program.value_or(ProgramTotals()), summary);
    } else {
        addTraceFigures(history, summary);
    }
    addVerdicts(history, summary);
    const std::vector<std::string> notes = notesOf(history);
    summary.sentences.insert(summary.sentences.end(), notes.begin(), notes.end());
    summary.fields.emplace_back("notes", notes);

    std::vector<BufferFold> folds = foldBuffers(history, shown);
    folds.resize(std::min(folds.size(), top));
    summary.buffers = foldRecords(loaded, std::move(folds)).table();
    return summary;
}

}  // namespace shardscope
