#include "widgets/views/collectives/collectives_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/analysis/programs/programs.h"
#include "model/core/text.h"
#include "model/notation/parse.h"
#include "widgets/views/collectives/traffic_chart.h"

namespace shardscope {
namespace {

const Option collectivesProgramOption{"--program", "The program", "its name; by default the one with the highest peak"};
const Option collectiveOption{"--at", {}, "a collective's instruction or index, whose details replace the list"};
const Option meshAxesOption{"--mesh", "Mesh", "the mesh's axes, where the files lack them"};
const Option devicesPerHostOption{"--devices-per-host", "Devices per host",
                                  "how many consecutive device ids each host has"};

/// The list of collectives, kept so that its sorting outlasts a choice.
struct CollectiveRows : Rows {
    explicit CollectiveRows(const TrafficOutline& outline) {
        const ProgramTraffic& traffic = outline.traffic;
        table = collectiveRecords(traffic, outline.listed).table();
        int64_t most = 1;
        for (const Collective& one : outline.listed) most = std::max(most, traffic.sentBytes(one));
        for (const Collective& one : outline.listed) {
            bars.emplace_back(float(std::max<int64_t>(traffic.sentBytes(one), 0)) / float(most), outline.tintOf(one));
            picks.push_back({.options = {{collectiveOption.flag, {traffic.program().originOf(one).instruction}}}});
        }
    }
};

ProgramPtr chooseProgram(ViewRequest& request) {
    const auto programs = request.remember<std::vector<ProgramPtr>>(
        std::to_string(tableSetsOf(request.runInfo(), programKind).size()),
        [&] { return loadPrograms(*request.context().source, {}, request.job()); });
    if (programs->empty()) {
        throw NothingToShow("No compiled program",
                            "Call recorder.program(compiled), or open a folder that --xla_dump_to wrote.");
    }
    std::vector<Alternative> names;
    names.reserve(programs->size());
    for (const ProgramPtr& program : *programs) names.push_back({program->name()});
    const auto communicating =
        std::ranges::find_if(*programs, [](const ProgramPtr& one) { return !one->collectives.empty(); });
    const size_t usual = communicating == programs->end() ? 0 : communicating - programs->begin();
    return (*programs)[request.choose(collectivesProgramOption, std::move(names), usual)];
}

/// Fields are offered only for what the files leave open. In the window, a fault in one is a warning.
MeshHints askForHints(ViewRequest& request, const Program& program, std::vector<std::string>& warnings) {
    const ProgramMesh known = meshOfProgram(program, request.context());
    const auto ask = [&](const Option& option, bool isOpen) {
        return isOpen ? request.text(option) : request.value(option);
    };
    const std::string axes = ask(meshAxesOption, known.axisSizes.empty());
    const std::string perHost = ask(devicesPerHostOption, known.hosts.empty());
    MeshHints hints;
    try {
        if (!perHost.empty()) {
            hints.devicesPerHost = std::max<int64_t>(parseInteger(perHost).value_or(0), 0);
            if (hints.devicesPerHost == 0) fail("'{}' is not a number of devices per host", perHost);
        }
        if (!axes.empty()) hints.mesh = parseMesh(axes);
        if (hints.mesh) requireMeshSize(*hints.mesh, program);
    } catch (const Error& error) {
        if (request.isStrict()) throw;
        warnings.emplace_back(error.what());
    }
    return hints;
}

std::optional<size_t> chosenCollective(ViewRequest& request, const TrafficOutline& outline) {
    const std::string name = request.value(collectiveOption);
    if (name.empty()) return std::nullopt;
    const auto isNamed = [&](const Collective* one) {
        return outline.traffic.program().originOf(*one).instruction == name || parseInteger(name) == one->moment;
    };
    for (size_t row = 0; row < outline.listed.size(); ++row) {
        if (std::ranges::any_of(outline.listed[row].members, isNamed)) return row;
    }
    if (request.isStrict()) fail("no collective has the instruction or the index '{}'", name);
    return std::nullopt;
}

DeviceGroupingPtr groupingOf(const ProgramTraffic& traffic, const Collective& collective) {
    const std::string title =
        fmt::format("{} over {}{}", collectiveName(collective.kind), traffic.spread(collective).label(),
                    traffic.mesh().knowsDevices ? "" : ", if the mesh has the devices in order");
    return std::make_shared<const DeviceGrouping>(DeviceGrouping{title, traffic.connectedDevices(collective)});
}

ViewContent makeCollectives(ViewRequest& request) {
    const ProgramPtr program = chooseProgram(request);
    request.setTopic(program->name());
    if (program->collectives.empty()) {
        const ProgramTraffic none(program, {});
        throw NothingToShow(trafficHeadline(none), fmt::format("{}", fmt::join(none.notes(), " ")));
    }
    ViewContent content;
    const MeshHints hints = askForHints(request, *program, content.warnings);
    const std::string key =
        fmt::format("{}\n{}\n{}", program->name(), request.value(meshAxesOption), hints.devicesPerHost);
    const TrafficOutlinePtr outline = request.remember<TrafficOutline>(key, [&] {
        return TrafficOutline({program, meshOfProgram(*program, request.context(), hints)});
    });
    const std::optional<size_t> chosen = chosenCollective(request, *outline);

    content.list = request.remember<CollectiveRows>(key, [&] { return CollectiveRows(*outline); });
    content.currentRow = chosen.value_or(0);
    content.figureBesideList = chosenCollectiveChart(outline, chosen.value_or(0));
    content.figure = chosen && request.isStrict() ? content.figureBesideList : trafficChart(outline);
    content.table = [outline] {
        return collectiveRecords(outline->traffic, outline->traffic.ranked(CollectiveListing::Each)).table();
    };
    content.deviceGrouping = groupingOf(outline->traffic, outline->listed[chosen.value_or(0)]);
    return content;
}

}  // namespace

ViewSpec collectivesView() {
    return {.id = "collectives",
            .panel = "Collectives",
            .options = {collectivesProgramOption, collectiveOption, meshAxesOption, devicesPerHostOption},
            .make = makeCollectives,
            .isOffered = [](const RunContext& context) { return hasPrograms(context.runInfo()); },
            .isAboutArrays = false};
}

}  // namespace shardscope
