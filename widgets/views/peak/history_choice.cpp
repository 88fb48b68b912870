#include "widgets/views/peak/history_choice.h"

#include "model/analysis/peak/histories.h"
#include "model/analysis/programs/programs.h"
#include "model/core/text.h"

namespace shardscope {
namespace {

/// A history that can be chosen. Programs are loaded to be listed; devices' histories only once they are chosen.
struct HistoryEntry {
    std::string name;
    const Source* source = nullptr;
    const TableSetInfo* info = nullptr;
    HistoryPtr program;

    HistoryPtr load(const Job& job) const { return program ? program : loadHistory(*source, *info, job); }
};

/// The memo keeps one value of each type, so each use has a type of its own.
struct OwnPrograms {
    std::vector<HistoryPtr> histories;
};
struct OtherPrograms {
    std::vector<HistoryPtr> histories;
};
struct BaseHistory {
    HistoryPtr history;
    HistoryPeak peak;
};

template <typename Programs>
std::vector<HistoryEntry> entriesOf(ViewRequest& request, const Source& source, const std::string& prefix) {
    std::vector<HistoryEntry> entries;
    std::map<std::string, int> uses;
    const auto add = [&](HistoryEntry entry) {
        if (const int count = ++uses[entry.name]; count > 1) entry.name += fmt::format(" ({})", count);
        entries.push_back(std::move(entry));
    };
    for (const TableSetInfo* info : recordedHistories(source.runInfo())) add({prefix + info->name, &source, info});
    if (!hasPrograms(source.runInfo())) return entries;
    const auto programs = request.remember<Programs>(std::to_string(source.runInfo().tableSets.size()), [&] {
        return Programs{programHistories(source, {}, request.job())};
    });
    for (const HistoryPtr& program : programs->histories) add({prefix + program->name, &source, nullptr, program});
    return entries;
}

std::vector<Alternative> alternativesOf(const std::vector<HistoryEntry>& entries) {
    std::vector<Alternative> alternatives;
    alternatives.reserve(entries.size());
    for (const HistoryEntry& entry : entries) alternatives.push_back({entry.name, shortened(entry.name, 40)});
    return alternatives;
}

size_t usualEntry(ViewRequest& request, const std::vector<HistoryEntry>& entries) {
    if (const std::optional<DeviceId> device = request.chosenDevice()) {
        const auto isOfDevice = [&](const HistoryEntry& entry) { return entry.info && entry.info->device == device; };
        const auto found = std::find_if(entries.rbegin(), entries.rend(), isOfDevice);
        if (found != entries.rend()) return static_cast<size_t>(entries.rend() - found - 1);
        if (request.isStrict() && !entries.back().program) fail("device {} has no allocation history", *device);
    }
    const auto failed = std::ranges::find_if(
        entries, [](const HistoryEntry& entry) { return entry.program && !entry.program->failures.empty(); });
    if (!entries.front().info) return failed == entries.end() ? 0 : static_cast<size_t>(failed - entries.begin());
    const bool isAlone = entries.size() == 1 || !entries[1].info;
    return isAlone ? 0 : worstHistory(request.contextWithTimeline()).value_or(0);
}

/// Offers a spin box, and gives the option's value where it has one that the history has.
Moment momentControl(ViewRequest& request, const Option& option, const AllocationHistory& history, Moment usual,
                     std::string prefix) {
    const std::optional<int64_t> given = parseInteger(request.value(option));
    const bool applies = given && history.moments().contains(*given);
    if (request.isStrict() && request.has(option) && !applies) {
        fail("{}: {} has no index '{}'; they run from -1 to {}", option.flag, history.name, request.value(option),
             history.steps - 1);
    }
    const Moment moment = applies ? *given : usual;
    if (history.steps > 1)
        request.offer({option, Control::Indices{{{std::move(prefix), moment, history.steps - 1}}, "the start"}});
    return moment;
}

/// As far into the round before as `moment` is into its own; the start if there is no such round.
Moment aRoundEarlier(const std::vector<Moment>& rounds, Moment moment) {
    const auto next = std::ranges::lower_bound(rounds, moment);
    if (next - rounds.begin() < 2) return -1;
    return std::min(next[-2] + (moment - next[-1]), next[-1]);
}

}  // namespace

AnalysedHistory::AnalysedHistory(HistoryPtr loaded)
    : history(std::move(loaded)), peak(peakOf(liveBytes(*history))), leak(findLeak(*history)) {
    if (history->kind != AllocationHistory::Kind::Program) rounds = roundsOf(*history);
    if (!history->failures.empty()) failure = explainFailure(*history, history->failures.back(), leak);
}

std::shared_ptr<const AnalysedHistory> chosenHistory(ViewRequest& request) {
    request.runInfo();
    const std::vector<HistoryEntry> entries = entriesOf<OwnPrograms>(request, *request.context().source, "");
    if (entries.empty()) {
        throw NothingToShow(
            "No allocation history and no compiled program",
            "Use recorder.allocations() or recorder.program() in the job, or open a snapshot of PyTorch's "
            "allocator or an XLA dump.");
    }
    const bool needsChoice = entries.size() > 1 || request.isStrict();
    const HistoryEntry& entry =
        entries[needsChoice ? request.choose(historyOption, alternativesOf(entries), usualEntry(request, entries)) : 0];
    return request.remember<AnalysedHistory>(entry.name, [&] {
        AnalysedHistory analysed(entry.load(request.job()));
        analysed.key = entry.name;
        return analysed;
    });
}

Moment chosenMoment(ViewRequest& request, const AnalysedHistory& analysed) {
    const std::vector<double>& times = analysed.history->stepTimes;
    Moment usual = analysed.usualMoment();
    const std::optional<double> time = request.moment();
    // Neighbouring entries often have one time, so the usual moment stays if it has the selected one.
    if (time && !times.empty() && *time >= times.front() && *time <= times.back() &&
        *time != times[static_cast<size_t>(std::max<Moment>(usual, 0))]) {
        usual = std::ranges::upper_bound(times, *time) - times.begin() - 1;
    }
    return momentControl(request, atOption, *analysed.history, usual, "at ");
}

ComparisonBase chosenBase(ViewRequest& request, const AnalysedHistory& analysed, Moment moment) {
    std::vector<HistoryEntry> entries = entriesOf<OwnPrograms>(request, *request.context().source, "");
    const auto placeOf = [&](const std::string& name) {
        return static_cast<size_t>(std::ranges::find(entries, name, &HistoryEntry::name) - entries.begin());
    };
    size_t usual = placeOf(analysed.key);
    if (const SourcePtr& other = request.other()) {
        const size_t first = entries.size();
        std::ranges::move(entriesOf<OtherPrograms>(request, *other, "other "), std::back_inserter(entries));
        const size_t like = placeOf("other " + analysed.key);
        if (first < entries.size()) usual = like < entries.size() ? like : first;
    }
    std::vector<Alternative> alternatives = alternativesOf(entries);
    for (Alternative& alternative : alternatives) alternative.label = "from " + alternative.label;
    const bool needsChoice = entries.size() > 1 || request.isStrict();
    const HistoryEntry& entry = entries[needsChoice ? request.choose(baseOption, std::move(alternatives), usual) : 0];
    if (entry.name == analysed.key) {
        return {
            analysed.history, "",
            momentControl(request, baseAtOption, *analysed.history, aRoundEarlier(analysed.rounds, moment), "from ")};
    }
    const auto base = request.remember<BaseHistory>(entry.name, [&] {
        const HistoryPtr history = entry.load(request.job());
        return BaseHistory{history, peakOf(liveBytes(*history))};
    });
    return {base->history, entry.name,
            momentControl(request, baseAtOption, *base->history, base->peak.moment, "from ")};
}

}  // namespace shardscope
