#include "model/analysis/programs/program_checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/analysis/programs/program_mesh.h"
#include "model/analysis/programs/programs.h"
#include "model/core/error.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

constexpr int64_t leastReportedBytes = 1 << 20;
/// A gather or padding is reported from this fraction of the peak.
constexpr int64_t peakFraction = 10;
constexpr size_t mostNamed = 3;

class ProgramChecker {
public:
    ProgramChecker(const Program& program, const RunContext& context, CheckResults& results)
        : program_(program),
          history_(program.history),
          context_(context),
          peak_(peakOf(liveBytes(history_))),
          results_(results) {}

    void checkFailure(int64_t limit) {
        const int64_t requested = history_.failures.empty() ? -1 : history_.failures.front().requestedBytes;
        std::string wording = "XLA ran out of memory";
        if (requested >= 0) wording += " asking for " + bytesText(requested);
        if (peak_.bytes > requested) {
            wording += fmt::format(": the program needs {}{}", history_.inexact == "rounded" ? "" : "at least ",
                                   bytesText(peak_.bytes));
            if (limit >= 0) wording += " of " + bytesText(limit);
        }
        add(FindingKind::OutOfMemory, requested >= 0 ? requested : peak_.bytes, wording + "." + largestBuffersText(),
            largestSource(&Allocation::bytes));
    }

    void checkLimit(int64_t limit) {
        const int64_t needed = neededBytes(program_);
        if (needed <= limit) return;
        const bool isStated = program_.reservedBytes >= 0;
        add(FindingKind::OverLimit, needed - limit,
            fmt::format("{} needs {}{} on each device, {} over the limit of {}.{}",
                        program_.basis == Program::Basis::Message ? "The program that failed" : program_.name(),
                        bytesText(needed), isStated ? "" : doubt(), bytesText(needed - limit), bytesText(limit),
                        largestBuffersText()),
            largestSource(&Allocation::bytes));
    }

    void checkGathers() {
        std::map<std::string, std::vector<const Collective*>> bySource;
        for (const Collective& gather : program_.collectives) {
            const int64_t least = std::max(leastReportedBytes, ceilDivide(peak_.bytes, peakFraction));
            if (gather.gathersActivation && gather.resultBytes >= least)
                bySource[program_.sourceOf(gather)].push_back(&gather);
        }
        if (bySource.empty()) return;
        const ProgramMesh mesh = meshOfProgram(program_, context_);
        for (const auto& [source, gathers] : bySource) {
            const Collective& gather = **std::ranges::max_element(gathers, {}, &Collective::resultBytes);
            const Origin& origin = program_.originOf(gather);
            const GroupSpread spread =
                gather.groups < 0 ? GroupSpread() : spreadOf(program_.groups[gather.groups], false, mesh);
            add(FindingKind::GatheredActivation, gather.resultBytes,
                fmt::format(
                    "{} gathers an activation over {}: {} takes {} on each device, {} of the peak{} of {}{}. "
                    "The operation there needs all of an axis that is split: keep that axis whole, or split another.",
                    source.empty() ? origin.instruction : source, spread.label(), origin.type,
                    bytesText(gather.resultBytes), shareText(gather.resultBytes), doubt(), program_.name(),
                    gathers.size() > 1 ? fmt::format(", as do {} more", gathers.size() - 1) : ""),
                source, gather.moment);
        }
    }

    void checkDonation() {
        int64_t bytes = 0;
        std::vector<std::string> named;
        for (const UndonatedArgument& argument : program_.undonated) {
            bytes = checkedAdd(bytes, argument.bytes);
            if (named.size() < mostNamed) named.push_back(argument.path);
        }
        if (bytes < leastReportedBytes) return;
        const size_t more = program_.undonated.size() - named.size();
        add(FindingKind::Undonated, bytes,
            fmt::format("{} returns {} on each device in the shape of arguments that it does not donate: {}{}. If the "
                        "caller is done with them, donate_argnums lets the outputs take their memory.",
                        program_.name(), bytesText(bytes), fmt::join(named, ", "),
                        more > 0 ? fmt::format(" and {} more", more) : ""),
            {});
    }

    void checkPadding() {
        const std::vector<const Allocation*> padded = liveByLargest(&Allocation::paddingBytes);
        int64_t bytes = 0;
        for (const Allocation* buffer : padded) bytes += buffer->paddingBytes;
        if (bytes < std::max(leastReportedBytes, ceilDivide(peak_.bytes, peakFraction))) return;
        const Allocation& worst = *padded.front();
        add(FindingKind::Padding, bytes,
            fmt::format("Padding to whole tiles wastes {}, {} of the peak{} of {}. The worst is {}, whose {} of data "
                        "take {}. Make its minor-most axes multiples of the tile, or put longer axes there.",
                        bytesText(bytes), shareText(bytes), doubt(),
                        program_.basis == Program::Basis::Message ? "the program" : program_.name(), nameOf(worst),
                        bytesText(worst.bytes - worst.paddingBytes), bytesText(worst.bytes)),
            largestSource(&Allocation::paddingBytes));
    }

private:
    using Size = int64_t Allocation::*;

    void add(FindingKind kind, int64_t bytes, std::string wording, std::string source, Moment moment = -1) {
        results_.found.push_back({.kind = kind,
                                  .bytes = bytes,
                                  .wording = std::move(wording),
                                  .source = std::move(source),
                                  .history = HistoryPlace{program_.name(), moment < 0 ? peak_.moment : moment}});
    }

    std::string doubt() const { return history_.isExact() ? "" : fmt::format(" ({})", history_.inexact); }

    std::string shareText(int64_t bytes) const {
        return fmt::format("{:.0f}%", 100 * double(bytes) / double(std::max(peak_.bytes, bytes)));
    }

    /// The listed buffers at the peak.
    std::vector<const Allocation*> liveByLargest(Size size) const {
        std::vector<const Allocation*> buffers;
        for (const size_t row : liveAt(history_, peak_.moment)) {
            const Allocation& buffer = history_.allocations[row];
            if (history_.origins[buffer.origin].category != BufferCategory::Unlisted) buffers.push_back(&buffer);
        }
        std::ranges::stable_sort(buffers, std::greater(), size);
        return buffers;
    }

    std::string largestSource(Size size) const {
        const std::vector<const Allocation*> buffers = liveByLargest(size);
        return buffers.empty() ? "" : history_.origins.source(buffers.front()->origin).value_or("");
    }

    /// `f32[8,128] from train.py:12`
    std::string nameOf(const Allocation& buffer) const {
        const Origin& origin = history_.origins[buffer.origin];
        if (const auto source = history_.origins.source(buffer.origin))
            return fmt::format("{} from {}", origin.type, *source);
        const std::string& name = origin.array.empty() ? origin.instruction : origin.array;
        return name.empty() ? origin.type : fmt::format("{} {}", origin.type, name);
    }

    std::string largestBuffersText() const {
        std::vector<std::string> named;
        for (const Allocation* buffer : liveByLargest(&Allocation::bytes)) {
            if (named.size() < mostNamed)
                named.push_back(fmt::format("{} for {}", bytesText(buffer->bytes), nameOf(*buffer)));
        }
        return named.empty() ? "" : fmt::format(" Its largest buffers: {}.", fmt::join(named, "; "));
    }

    const Program& program_;
    const AllocationHistory& history_;
    const RunContext& context_;
    HistoryPeak peak_;
    CheckResults& results_;
};

void checkProgram(const Program& program, const RunContext& context, int64_t limit, CheckResults& results) {
    ProgramChecker checker(program, context, results);
    const auto& events = context.runInfo().events;
    const bool isFailureRecorded = std::ranges::count(events, Event::Kind::OutOfMemory, &Event::kind) > 0;
    if (program.basis == Program::Basis::Message && !isFailureRecorded) {
        checker.checkFailure(limit);
    } else if (limit >= 0) {
        checker.checkLimit(limit);
    }
    // Without the rest of the module, neither the peak nor what an all-gather gathers is known.
    if (program.basis == Program::Basis::CutModule) {
        results.unjudged.push_back(program.name() + " is cut short, so its peak, gathers and padding were not judged.");
    } else {
        checker.checkGathers();
        checker.checkPadding();
    }
    checker.checkDonation();
}

}  // namespace

CheckResults checkPrograms(const RunContext& context, const Thresholds& thresholds, const Job& job) {
    CheckResults results;
    std::vector<ProgramPtr> programs;
    try {
        programs = loadPrograms(*context.source, {}, job);
    } catch (const Error& error) {
        return {.unjudged = {fmt::format("No compiled program was judged: {}.", error.what())}};
    }
    const auto listed = std::ssize(tableSetsOf(context.runInfo(), programKind));
    if (listed > std::ssize(programs)) {
        results.unjudged.push_back(countText(listed - std::ssize(programs), "compiled program") +
                                   " could not be read.");
    }
    bool lacksLimit = false;
    for (const ProgramPtr& program : programs) {
        const int64_t limit = thresholds.limitOr(program->history.program ? program->history.program->limitBytes : -1);
        lacksLimit = lacksLimit || (limit < 0 && program->basis != Program::Basis::Message);
        checkProgram(*program, context, limit, results);
    }
    if (lacksLimit)
        results.unjudged.emplace_back("Whether the compiled programs fit is not known without a memory limit.");
    return results;
}

}  // namespace shardscope
