#include "model/analysis/programs/programs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/core/error.h"
#include "model/core/parallel.h"
#include "model/core/wording.h"
#include "model/programs/program_tables.h"

namespace shardscope {
namespace {

constexpr size_t mostNamesInMessage = 8;

/// 0 is no match, and higher is closer.
int closeness(std::string_view name, std::string_view wanted) {
    if (name == wanted) return 3;
    const std::string_view plain = name.substr(0, name.find('('));
    if (plain == wanted || (plain.starts_with("jit_") && plain.substr(4) == wanted)) return 2;
    return name.find(wanted) != std::string_view::npos ? 1 : 0;
}

std::vector<const TableSetInfo*> programsNamed(const RunInfo& runInfo, std::string_view wanted) {
    std::vector<const TableSetInfo*> sets = tableSetsOf(runInfo, programKind);
    if (wanted.empty()) return sets;
    int best = 0;
    std::vector<std::string_view> names;
    for (const TableSetInfo* set : sets) {
        best = std::max(best, closeness(set->name, wanted));
        if (names.size() < mostNamesInMessage) names.emplace_back(set->name);
    }
    if (sets.empty()) fail("{} has no compiled program", runInfo.title);
    if (best == 0) {
        fail("no program is called '{}'; there {} {}{}", wanted, sets.size() == 1 ? "is" : "are",
             fmt::join(names, ", "),
             sets.size() > names.size() ? fmt::format(" and {} more", sets.size() - names.size()) : "");
    }
    std::erase_if(sets, [&](const TableSetInfo* set) { return closeness(set->name, wanted) < best; });
    return sets;
}

bool runsOn(const Program& program, DeviceId device) {
    return program.devices.empty() || std::ranges::find(program.devices, device) != program.devices.end();
}

/// The lowest among the devices that the program may run on; -1 if none is known.
int64_t recordedLimit(const Program& program, const DeviceTable& devices) {
    std::vector<DeviceId> own = program.devices;
    std::ranges::sort(own);
    int64_t limit = -1;
    for (const Device& device : devices) {
        if (device.memoryLimit < 0 || (!own.empty() && !std::ranges::binary_search(own, device.id))) continue;
        limit = limit < 0 ? device.memoryLimit : std::min(limit, device.memoryLimit);
    }
    return limit;
}

int64_t peakBytesOf(const Program& program) {
    return peakOf(liveBytes(program.history)).bytes;
}

}  // namespace

bool hasPrograms(const RunInfo& runInfo) {
    return !tableSetsOf(runInfo, programKind).empty();
}

std::vector<ProgramPtr> loadPrograms(const Source& source, std::string_view name, const Job& job) {
    struct Loaded {
        std::shared_ptr<Program> program;
        int64_t peakBytes = -1;
        std::string fault;
    };
    const std::vector<const TableSetInfo*> sets = programsNamed(source.runInfo(), name);
    std::vector<Loaded> loaded(sets.size());
    forEachAtOnce(sets.size(), readingThreads, job, [&](size_t index, const Job& part) {
        try {
            auto program = std::make_shared<Program>(programOfTables(source.tableSet(*sets[index], part)));
            program->history.name = sets[index]->name;
            ProgramTotals& totals = program->history.program.value();
            if (totals.limitBytes < 0) totals.limitBytes = recordedLimit(*program, *source.runInfo().devices);
            loaded[index] = {program, peakBytesOf(*program)};
        } catch (const Error& error) {
            loaded[index].fault =
                sets.size() > 1 ? fmt::format("{}: {}", sets[index]->name, error.what()) : error.what();
        }
    });
    std::ranges::stable_sort(loaded, std::greater(), &Loaded::peakBytes);
    if (const int64_t unread = std::ranges::count(loaded, -1, &Loaded::peakBytes); unread > 0) {
        if (unread == std::ssize(loaded)) throw Error(loaded.front().fault);
        loaded.front().program->history.notes.push_back(
            fmt::format("{} could not be read: {}.", countText(unread, "other program"), loaded.back().fault));
    }
    std::vector<ProgramPtr> programs;
    for (const Loaded& one : loaded) {
        if (one.program) programs.push_back(one.program);
    }
    return programs;
}

std::vector<HistoryPtr> programHistories(const Source& source, std::string_view name, const Job& job) {
    std::vector<HistoryPtr> histories;
    for (const ProgramPtr& program : loadPrograms(source, name, job))
        histories.emplace_back(program, &program->history);
    return histories;
}

int64_t neededBytes(const Program& program) {
    if (program.reservedBytes < 0) return peakBytesOf(program);
    // XLA's sum leaves out the constants, which an exact peak has.
    return program.history.isExact() ? std::max(program.reservedBytes, peakBytesOf(program)) : program.reservedBytes;
}

std::optional<ProgramShare> largestProgramShare(const std::vector<ProgramPtr>& programs, DeviceId device) {
    std::optional<ProgramShare> largest;
    for (const ProgramPtr& program : programs) {
        const int64_t arguments = program->history.program ? program->history.program->argumentBytes : -1;
        if (program->basis == Program::Basis::Message || arguments < 0 || !runsOn(*program, device)) continue;
        const int64_t bytes = neededBytes(*program) - arguments;
        if (bytes <= (largest ? largest->bytes : 0)) continue;
        largest = {program->name(), bytes, program->reservedBytes < 0 ? program->history.inexact : ""};
    }
    return largest;
}

}  // namespace shardscope
