#include "model/analysis/programs/program_changes.h"

#include <algorithm>
#include <map>

#include "model/analysis/programs/program_traffic.h"
#include "model/analysis/programs/programs.h"
#include "model/core/wording.h"

namespace shardscope {
namespace {

struct ComparedProgram {
    ProgramPtr program;
    const RunContext* context = nullptr;
};

std::string peakFigure(const Program& a, const Program& b) {
    const std::string& doubt = a.history.isExact() ? b.history.inexact : a.history.inexact;
    return doubt.empty() ? "peak" : fmt::format("peak ({})", doubt);
}

void addMemoryChanges(const Program& a, const Program& b, const auto& add) {
    add(peakFigure(a, b), peakOf(liveBytes(a.history)).bytes, peakOf(liveBytes(b.history)).bytes);
    const ProgramTotals before = a.history.program.value_or(ProgramTotals());
    const ProgramTotals after = b.history.program.value_or(ProgramTotals());
    add("arguments", before.argumentBytes, after.argumentBytes);
    add("outputs", before.outputBytes, after.outputBytes);
    add("donated", before.aliasBytes, after.aliasBytes);
    add("temporaries", before.tempBytes, after.tempBytes);
}

/// What the collectives of each key send; -1 for a key where that is unknown for all of them.
template <typename Key>
std::map<Key, int64_t> sentByKey(const ProgramTraffic& traffic, const auto& keyOf) {
    std::map<Key, int64_t> sent;
    for (const Collective& collective : traffic.program().collectives) {
        const int64_t bytes = traffic.sentBytes(collective);
        int64_t& sum = sent.try_emplace(keyOf(traffic, collective), -1).first->second;
        if (bytes >= 0) sum = checkedAdd(std::max<int64_t>(sum, 0), bytes);
    }
    return sent;
}

/// Calls `take(key, before, after)` for each key of either program. One that a program lacks sends nothing there.
template <typename Key>
void compareSent(const ProgramTraffic& a, const ProgramTraffic& b, const auto& keyOf, const auto& take) {
    std::map<Key, std::pair<int64_t, int64_t>> both;
    for (const auto& [key, bytes] : sentByKey<Key>(a, keyOf)) both[key].first = bytes;
    for (const auto& [key, bytes] : sentByKey<Key>(b, keyOf)) both[key].second = bytes;
    for (const auto& [key, bytes] : both) take(key, bytes.first, bytes.second);
}

void addTrafficChanges(const ProgramTraffic& a, const ProgramTraffic& b, const auto& add) {
    const TrafficTotal before = a.total();
    const TrafficTotal after = b.total();
    const auto knownSum = [](const TrafficTotal& total) { return total.isUnknown() ? -1 : total.sentBytes; };
    std::string sent = before.uncounted + after.uncounted > 0 ? "sent (where runs are known)" : "sent";
    if (a.program().basis == Program::Basis::CutModule || b.program().basis == Program::Basis::CutModule)
        sent = "sent (lower bound)";
    add(sent, knownSum(before), knownSum(after));
    add(sent + " across hosts", before.acrossHostsBytes, after.acrossHostsBytes);
    // Groups can be matched by their axes or by their sizes, but not one with the other.
    if (a.mesh().axisSizes.empty() == b.mesh().axisSizes.empty()) {
        compareSent<std::string>(
            a, b, [](const ProgramTraffic& traffic, const Collective& one) { return traffic.spread(one).label(); },
            [&](const std::string& axes, int64_t was, int64_t is) {
                add(fmt::format("{} over {}", sent, axes), was, is);
            });
    }
    compareSent<CollectiveKind>(
        a, b, [](const ProgramTraffic&, const Collective& one) { return one.kind; },
        [&](CollectiveKind kind, int64_t was, int64_t is) {
            add(fmt::format("{} by {}", sent, collectiveName(kind)), was, is);
        });
}

void addChanges(const ComparedProgram& a, const ComparedProgram& b, std::vector<ProgramChange>& changes) {
    const std::string& name = a.program->name();
    const std::string both = name == b.program->name() ? name : name + " → " + b.program->name();
    const auto add = [&](std::string figure, int64_t before, int64_t after) {
        if (before != after && before >= 0 && after >= 0) changes.push_back({both, std::move(figure), before, after});
    };
    addMemoryChanges(*a.program, *b.program, add);
    if (a.program->basis == Program::Basis::Message || b.program->basis == Program::Basis::Message) return;
    addTrafficChanges({a.program, meshOfProgram(*a.program, *a.context)},
                      {b.program, meshOfProgram(*b.program, *b.context)}, add);
}

}  // namespace

std::vector<ProgramChange> programChanges(const RunContext& before, const RunContext& after, const Job& job) {
    if (!hasPrograms(before.runInfo()) || !hasPrograms(after.runInfo())) return {};
    const std::vector<ProgramPtr> older = loadPrograms(*before.source, {}, job);
    std::vector<ProgramPtr> newer = loadPrograms(*after.source, {}, job);
    // The numbers that tell programs of one name apart change from run to run, so those pair up by size.
    const auto plainName = [](const ProgramPtr& program) {
        return program->name().substr(0, program->name().find('('));
    };
    const bool sharesName = std::ranges::find_first_of(older, newer, {}, plainName, plainName) != older.end();
    std::vector<ProgramChange> changes;
    for (const ProgramPtr& program : older) {
        const bool isLargestPair = !sharesName && program == older.front();
        const auto partner = isLargestPair ? newer.begin() : std::ranges::find(newer, plainName(program), plainName);
        if (partner == newer.end()) {
            changes.push_back(
                {program->name(), peakFigure(*program, *program), peakOf(liveBytes(program->history)).bytes, -1});
            continue;
        }
        addChanges({program, &before}, {*partner, &after}, changes);
        newer.erase(partner);
    }
    for (const ProgramPtr& program : newer) {
        changes.push_back(
            {program->name(), peakFigure(*program, *program), -1, peakOf(liveBytes(program->history)).bytes});
    }
    return changes;
}

Records programChangeRecords(std::vector<ProgramChange> changes) {
    using Item = const ProgramChange&;
    const auto change = [](Item item) {
        if (item.before < 0 || item.after < 0) return FieldValue().shownAs(item.before < 0 ? "added" : "removed");
        return FieldValue(item.after - item.before).shownAs(bytesChangeText(item.after - item.before));
    };
    return recordsOf<ProgramChange>(std::move(changes),
                                    {{"program", "program", [](Item item) { return item.program; }},
                                     {"figure", "per device", [](Item item) { return item.figure; }},
                                     {"before_bytes", "before", [](Item item) { return knownBytes(item.before); }},
                                     {"after_bytes", "after", [](Item item) { return knownBytes(item.after); }},
                                     {"change_bytes", "change", change}});
}

}  // namespace shardscope
