#include "model/analysis/programs/program_traffic.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <set>
#include <tuple>

#include "model/core/text.h"
#include "model/core/wording.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace {

std::pair<int32_t, bool> spreadKey(const Collective& collective) {
    return {collective.groups, collective.kind == CollectiveKind::Permute};
}

void forgetHostsIfUncounted(TrafficTotal& total) {
    if (total.isUnknown()) total.withinHostBytes = total.acrossHostsBytes = -1;
}

FieldValue runsValue(const Collective& collective) {
    if (collective.runs < 0) return FieldValue().shownAs("unknown");
    FieldValue runs(collective.runs);
    return collective.isConditional ? std::move(runs).shownAs("≤ " + countText(collective.runs)) : runs;
}

}  // namespace

ProgramTraffic::ProgramTraffic(ProgramPtr program, ProgramMesh mesh)
    : program_(std::move(program)), mesh_(std::move(mesh)) {
    for (const Collective& collective : program_->collectives) {
        const auto [entry, isNew] = spreads_.try_emplace(spreadKey(collective));
        const auto [row, arePairs] = entry->first;
        if (isNew && row >= 0) entry->second = spreadOf(program_->groups[row], arePairs, mesh_);
    }
}

const GroupSpread& ProgramTraffic::spread(const Collective& collective) const {
    return spreads_.at(spreadKey(collective));
}

int64_t ProgramTraffic::sentBytesPerRun(const Collective& collective) const {
    const int64_t members = spread(collective).largestGroup;
    if (members == 0) return -1;
    const auto allButOwnPart = [&](int64_t bytes) { return bytes - bytes / members; };
    switch (collective.kind) {
        case CollectiveKind::AllReduce:
            return sumIfKnown(allButOwnPart(collective.resultBytes), allButOwnPart(collective.resultBytes));
        case CollectiveKind::ReduceScatter:
            return allButOwnPart(collective.operandBytes);
        case CollectiveKind::Permute:
        case CollectiveKind::Broadcast:
            return members > 1 ? collective.resultBytes : 0;
        default:
            return allButOwnPart(collective.resultBytes);
    }
}

int64_t ProgramTraffic::sentBytes(const Collective& collective) const {
    const int64_t each = sentBytesPerRun(collective);
    int64_t all = 0;
    return each < 0 || collective.runs < 0 || __builtin_mul_overflow(each, collective.runs, &all) ? -1 : all;
}

std::vector<std::vector<DeviceId>> ProgramTraffic::deviceGroups(const Collective& collective) const {
    if (collective.groups < 0) return {};
    const ReplicaGroups& groups = program_->groups[collective.groups];
    std::vector<std::vector<DeviceId>> devices(groups.size());
    for (size_t group = 0; group < groups.size(); ++group) {
        for (const int32_t member : groups[group]) devices[group].push_back(mesh_.devices[member]);
    }
    return devices;
}

std::vector<std::vector<DeviceId>> ProgramTraffic::connectedDevices(const Collective& collective) const {
    if (collective.kind != CollectiveKind::Permute || collective.groups < 0) return deviceGroups(collective);
    const ReplicaGroups& pairs = program_->groups[collective.groups];
    boost::disjoint_sets_with_storage<> rings(mesh_.devices.size());
    for (size_t pair = 0; pair < pairs.size(); ++pair) {
        for (const int32_t member : pairs[pair]) rings.union_set(pairs[pair].front(), member);
    }
    std::map<size_t, std::vector<DeviceId>> byRing;
    for (const int32_t member : std::set(pairs.members.begin(), pairs.members.end())) {
        byRing[rings.find_set(member)].push_back(mesh_.devices[member]);
    }
    std::vector<std::vector<DeviceId>> connected;
    connected.reserve(byRing.size());
    for (auto& [ring, devices] : byRing) connected.push_back(std::move(devices));
    return connected;
}

std::vector<ListedCollective> ProgramTraffic::ranked(CollectiveListing listing) const {
    std::vector<ListedCollective> listed;
    std::map<std::tuple<CollectiveKind, int32_t, std::string, std::string, Phase, bool, bool>, size_t> places;
    for (const Collective& collective : program_->collectives) {
        const Origin& origin = program_->originOf(collective);
        const size_t place =
            listing == CollectiveListing::Each
                ? listed.size()
                : places
                      .try_emplace({collective.kind, collective.groups, program_->sourceOf(collective), origin.type,
                                    origin.phase, collective.isConditional, collective.runs < 0},
                                   listed.size())
                      .first->second;
        if (place == listed.size()) {
            listed.push_back({collective, {&collective}});
        } else {
            listed[place].runs = sumIfKnown(listed[place].runs, collective.runs);
            listed[place].members.push_back(&collective);
        }
    }
    std::ranges::stable_sort(listed, std::greater(), [&](const Collective& collective) {
        return collective.runs < 0 ? sentBytesPerRun(collective) : sentBytes(collective);
    });
    return listed;
}

void ProgramTraffic::addTo(TrafficTotal& total, const Collective& collective) const {
    if (mesh_.hosts.empty()) total.withinHostBytes = total.acrossHostsBytes = -1;
    ++total.collectives;
    const int64_t bytes = sentBytes(collective);
    if (bytes < 0) {
        ++total.uncounted;
        return;
    }
    total.sentBytes = checkedAdd(total.sentBytes, bytes);
    if (const auto crosses = spread(collective).crossesHosts) {
        (*crosses ? total.acrossHostsBytes : total.withinHostBytes) += bytes;
    }
}

std::vector<TrafficTotal> ProgramTraffic::totalsByAxis() const {
    std::map<std::string, TrafficTotal> byLabel;
    for (const Collective& collective : program_->collectives) addTo(byLabel[spread(collective).label()], collective);
    std::vector<TrafficTotal> totals;
    for (auto& [label, total] : byLabel) {
        total.label = label;
        forgetHostsIfUncounted(total);
        totals.push_back(std::move(total));
    }
    std::ranges::stable_sort(totals, std::greater(), &TrafficTotal::sentBytes);
    return totals;
}

TrafficTotal ProgramTraffic::total() const {
    TrafficTotal total{.label = "all"};
    for (const Collective& collective : program_->collectives) addTo(total, collective);
    forgetHostsIfUncounted(total);
    return total;
}

std::vector<std::string> ProgramTraffic::notes() const {
    std::vector<std::string> notes;
    if (program_->basis == Program::Basis::CutModule) {
        notes.emplace_back("The module is cut short, so collectives are missing and runs may be unknown.");
    }
    if (program_->collectives.empty()) return notes;
    if (const int64_t uncounted = total().uncounted; uncounted > 0) {
        notes.push_back(fmt::format("The totals leave out {} whose runs or groups are unknown.",
                                    countText(uncounted, "collective")));
    }
    if (std::ranges::any_of(program_->collectives, &Collective::isConditional)) {
        notes.emplace_back("The totals count every branch of a conditional as taken.");
    }
    if (!mesh_.knowsDevices && !mesh_.hosts.empty()) {
        notes.emplace_back("The text of a module has no device ids, so the mesh is taken to have them in order.");
    }
    if (program_->platform == "cpu") {
        notes.emplace_back(
            "Compiled for a CPU. An accelerator may send bfloat16 where it sends float32, and use reduce-scatter where "
            "it uses all-reduce.");
    }
    return notes;
}

Records collectiveRecords(const ProgramTraffic& traffic, std::vector<ListedCollective> listed) {
    const Program& program = traffic.program();
    using Item = const ListedCollective&;
    const auto instruction = [&](Item item) {
        const std::string& name = program.originOf(item).instruction;
        return item.members.size() == 1 ? name
                                        : fmt::format("{} and {} more", name, countText(std::ssize(item.members) - 1));
    };
    const auto partOfAxes = [&](Item item) {
        return traffic.spread(item).coversAxes ? FieldValue() : FieldValue(traffic.spread(item).varyingAxes);
    };
    return recordsOf<ListedCollective>(
        std::move(listed),
        {{"kind", "kind", [](Item item) { return collectiveName(item.kind); }},
         {"axes", "axes",
          [&](Item item) { return FieldValue(traffic.spread(item).axes()).shownAs(traffic.spread(item).label()); }},
         {"part_of_axes", "", partOfAxes, true},
         {"result_bytes", "result", [](Item item) { return Bytes{item.resultBytes}; }},
         {"operand_bytes", "", [](Item item) { return Bytes{item.operandBytes}; }},
         {"runs", "runs", runsValue},
         {"conditional", "", [](Item item) { return item.isConditional; }},
         {"sent_bytes", "sent", [&](Item item) { return knownBytes(traffic.sentBytes(item)); }},
         {"source", "source", [&](Item item) { return knownText(program.sourceOf(item)); }},
         {"phase", "phase", [&](Item item) { return knownText(phaseName(program.originOf(item).phase)); }},
         {"shape", "shape",
          [&](Item item) {
              return FieldValue(program.originOf(item).type).shownAs(shortened(program.originOf(item).type, 40));
          }},
         {"name", "instruction", instruction},
         {"op_name", "", [&](Item item) { return knownText(program.originOf(item).operation); }},
         {"group_size", "",
          [&](Item item) { return item.groups < 0 ? FieldValue() : FieldValue(traffic.spread(item).largestGroup); }},
         {"crosses_hosts", "", [&](Item item) { return traffic.spread(item).crossesHosts; }},
         {"gathers_activation", "", [](Item item) { return item.gathersActivation; }},
         {"index", "", [](Item item) { return knownCount(item.moment); }}});
}

Records trafficTotalRecords(std::vector<TrafficTotal> totals) {
    using Item = const TrafficTotal&;
    const bool knowsHosts = std::ranges::any_of(totals, [](Item item) { return item.withinHostBytes >= 0; });
    const auto sent = [](Item item) {
        if (item.isUnknown()) return FieldValue();
        FieldValue bytes(Bytes{item.sentBytes});
        return item.uncounted > 0 ? std::move(bytes).shownAs("≥ " + bytesText(item.sentBytes)) : bytes;
    };
    return recordsOf<TrafficTotal>(std::move(totals),
                                   {{"axes", "axes", [](Item item) { return item.label; }},
                                    {"collectives", "collectives", [](Item item) { return item.collectives; }},
                                    {"sent_bytes", "sent", sent},
                                    {"within_host_bytes", knowsHosts ? "within a host" : "",
                                     [](Item item) { return knownBytes(item.withinHostBytes); }},
                                    {"across_hosts_bytes", knowsHosts ? "across hosts" : "",
                                     [](Item item) { return knownBytes(item.acrossHostsBytes); }},
                                    {"uncounted", "", [](Item item) { return item.uncounted; }}});
}

std::string trafficHeadline(const ProgramTraffic& traffic) {
    const Program& program = traffic.program();
    if (program.basis == Program::Basis::Message) return program.name() + ": a message does not list collectives";
    const TrafficTotal total = traffic.total();
    if (total.collectives == 0) return program.name() + ": no collectives";
    const ProgramMesh& mesh = traffic.mesh();
    const std::string where = mesh.axisSizes.empty()
                                  ? countText(program.deviceCount, "device")
                                  : meshText({.axisNames = mesh.axisNames, .axisSizes = mesh.axisSizes});
    std::string headline =
        fmt::format("{}: {} on {}", program.name(), countText(total.collectives, "collective"), where);
    if (total.isUnknown()) return headline;
    const bool isPartial = total.uncounted > 0 || program.basis == Program::Basis::CutModule;
    return fmt::format("{}; each device sends {}{} in a call", headline, isPartial ? "at least " : "",
                       bytesText(total.sentBytes));
}

}  // namespace shardscope
