#include "model/analysis/programs/programs.h"

#include <gmock/gmock.h>

#include "model/analysis/programs/program_changes.h"
#include "model/analysis/programs/program_checks.h"
#include "model/analysis/programs/program_traffic.h"
#include "model/core/error.h"
#include "model/io/formats/xla/dump_files.h"
#include "model/io/formats/xla/memory_message.h"
#include "model/programs/program_tables.h"
#include "tests/support/builders.h"
#include "tests/support/files.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Optional;

Program dumped(size_t index) {
    return decodeProgram(storeDumpedModule(modulesInFolder(dataPath("programs/dump_jax0.10.2")).at(index)));
}

Program accelerator() {
    return decodeProgram(storeDumpedModule(moduleOfFile(dataPath("programs/accelerator.hlo"))));
}

/// On eight devices, four to a host.
RunContext runOf(const std::vector<Program>& programs) {
    const auto source = std::make_shared<MemorySource>(devices(8, 4));
    for (const Program& program : programs) {
        source->addTableSet({.kind = std::string(programKind), .name = program.name()}, tablesOfProgram(program));
    }
    return {source};
}

ProgramTraffic trafficOf(const Program& program, const MeshHints& hints) {
    return {std::make_shared<const Program>(program), meshOfProgram(program, runOf({}), hints)};
}

std::map<FindingKind, Occurrence> findingsIn(const Program& program, int64_t limit = -1) {
    std::map<FindingKind, Occurrence> byKind;
    for (const Occurrence& one : checkPrograms(runOf({program}), {.memoryLimit = limit}, {}).found)
        byKind[one.kind] = one;
    return byKind;
}

TEST(Programs, ComeHighestPeakFirstAndAreChosenByName) {
    const RunContext run = runOf({dumped(0), dumped(1)});
    const auto names = [&](std::string_view wanted) {
        std::vector<std::string> found;
        for (const HistoryPtr& history : programHistories(*run.source, wanted)) found.push_back(history->name);
        return found;
    };
    EXPECT_THAT(names(""), ElementsAre("jit_mistake", "jit_train"));
    EXPECT_THAT(names("train"), ElementsAre("jit_train"));
    EXPECT_THAT([&] { names("eval"); }, ::testing::ThrowsMessage<Error>(HasSubstr("jit_train, jit_mistake")));
}

TEST(Programs, AddTheirOutputsAndTemporariesToADevice) {
    const Program program = dumped(1);
    const ProgramTotals totals = program.history.program.value_or(ProgramTotals());
    const auto programs = loadPrograms(*runOf({dumped(0), program}).source);
    const ProgramShare share = largestProgramShare(programs, 3).value_or(ProgramShare());
    EXPECT_EQ(share.name, "jit_mistake");
    EXPECT_NEAR(share.bytes, totals.outputBytes + totals.tempBytes, 64);
    EXPECT_FALSE(largestProgramShare(programs, 8));
}

TEST(GroupSpread, NamesWholeAxesAndPartsOfThem) {
    const ProgramMesh mesh{{"data", "one", "model"}, {2, 1, 4}, firstDeviceIds(8), true, {0, 0, 0, 0, 1, 1, 1, 1}};
    const GroupSpread data = spreadOf({{4, 0, 1, 5, 2, 6, 3, 7}, {2, 4, 6, 8}}, false, mesh);
    EXPECT_THAT(data.axes(), Optional(ElementsAre("data")));
    EXPECT_EQ(data.crossesHosts, true);
    const GroupSpread half = spreadOf({{0, 2, 1, 3, 4, 6, 5, 7}, {2, 4, 6, 8}}, false, mesh);
    EXPECT_EQ(half.axes(), std::nullopt);
    EXPECT_EQ(half.label(), "part of model");
    EXPECT_EQ(half.crossesHosts, false);
    EXPECT_EQ(spreadOf({{3, 4}, {2}}, true, mesh).label(), "data × model");
}

TEST(ProgramTraffic, SumsWhatARingSendsByAxisAndHost) {
    const ProgramTraffic traffic = trafficOf(accelerator(), {makeMesh("", {"data", "model"}, {2, 4}), 4});
    std::map<std::string, std::pair<int64_t, int64_t>> totals;
    for (const TrafficTotal& total : traffic.totalsByAxis())
        totals[total.label] = {total.withinHostBytes, total.acrossHostsBytes};
    constexpr int64_t half = 16'384 * 4 * 4;
    // Four gathers of which a device lacks three quarters, and a permute; a scatter of two halves; a gather of two.
    EXPECT_EQ(totals, (decltype(totals){{"model", {4 * 256 * 256 * 2 * 3 / 4 + half, 0}},
                                        {"data", {0, half}},
                                        {"part of model", {half, 0}}}));
}

TEST(ProgramTraffic, GivesGroupsAsTheDevicesOfAPermutedMesh) {
    const ProgramTraffic traffic = trafficOf(dumped(0), {});
    const Collective& first = traffic.program().collectives.at(0);
    EXPECT_THAT(traffic.deviceGroups(first), ElementsAre(ElementsAre(3, 1, 6, 4), ElementsAre(0, 2, 7, 5)));
    // By their positions these groups would each stay on a host.
    EXPECT_EQ(traffic.spread(first).crossesHosts, true);
}

TEST(ProgramTraffic, FoldsLikeCollectivesAndAddsTheirRuns) {
    Program program = accelerator();
    program.collectives.push_back(program.collectives.at(0));
    const ProgramTraffic traffic = trafficOf(program, {});
    EXPECT_EQ(traffic.ranked(CollectiveListing::Each).size(), 5);
    const std::vector<ListedCollective> folded = traffic.ranked(CollectiveListing::Folded);
    ASSERT_EQ(folded.size(), 4);
    EXPECT_EQ(std::pair(std::ssize(folded[0].members), folded[0].runs), std::pair(2L, 8L));
}

TEST(ProgramTraffic, JoinsAPermutesPairsIntoChains) {
    const ProgramTraffic traffic = trafficOf(accelerator(), {});
    EXPECT_THAT(traffic.connectedDevices(traffic.program().collectives.at(2)), ElementsAre(ElementsAre(0, 1, 2, 3)));
}

TEST(ProgramTraffic, NeverCountsUnknownRunsOrHostsAsZero) {
    Program program = accelerator();
    program.collectives.at(0).runs = -1;
    const ProgramTraffic traffic = trafficOf(program, {});
    EXPECT_EQ(traffic.total().uncounted, 1);
    EXPECT_EQ(traffic.total().acrossHostsBytes, -1);
    EXPECT_THAT(trafficHeadline(traffic), HasSubstr("at least"));
}

TEST(ProgramChecks, NameTheLineThatGathersAndWhatIsNotDonated) {
    const Program program = dumped(1);
    const auto found = findingsIn(program, 1 << 20);
    const std::string line = program.sourceOf(program.collectives.at(0));
    EXPECT_THAT(found.at(FindingKind::GatheredActivation).wording, AllOf(HasSubstr(line), HasSubstr("over data")));
    EXPECT_THAT(found.at(FindingKind::Undonated).wording, HasSubstr("params/w"));
    EXPECT_THAT(found.at(FindingKind::OverLimit).wording, HasSubstr(line));
    EXPECT_FALSE(findingsIn(program, 1 << 30).contains(FindingKind::OverLimit));
    EXPECT_THAT(findingsIn(dumped(0), 1 << 30), IsEmpty());
}

TEST(ProgramChecks, FindPaddingAndLabelAnEstimate) {
    const auto found = findingsIn(accelerator(), 1 << 20);
    EXPECT_THAT(found.at(FindingKind::Padding).wording, HasSubstr("f32[32768,4]"));
    EXPECT_THAT(found.at(FindingKind::OverLimit).wording, HasSubstr("(estimate)"));
}

TEST(ProgramChecks, ReportAMessageAsAFailure) {
    const auto found = findingsIn(programOfMemoryMessage(readFile(dataPath("programs/tpu_failure.log"))));
    EXPECT_THAT(found.at(FindingKind::OutOfMemory).wording,
                AllOf(HasSubstr("18 GiB of 15.8 GiB"), HasSubstr("net.py:41")));
    EXPECT_TRUE(found.contains(FindingKind::Padding));
}

TEST(ProgramChecks, SayThatFittingWasNotJudgedWithoutALimit) {
    EXPECT_THAT(checkPrograms(runOf({dumped(0)}), {}, {}).unjudged, Contains(HasSubstr("limit")));
}

TEST(ProgramChanges, TellApartProgramsOfEqualMemory) {
    const Program before = dumped(0);
    Program after = before;
    after.collectives.at(0).runs *= 2;
    EXPECT_THAT(programChanges(runOf({before}), runOf({before})), IsEmpty());
    std::map<std::string, int64_t> growth;
    for (const ProgramChange& change : programChanges(runOf({before}), runOf({after}))) {
        growth[change.figure] = change.after - change.before;
    }
    constexpr int64_t sent = 5 * 2 * 128 * 32 * 4 * 3 / 4;
    EXPECT_EQ(
        growth,
        (decltype(growth){
            {"sent", sent}, {"sent across hosts", sent}, {"sent over model", sent}, {"sent by all-reduce", sent}}));
}

TEST(ProgramChanges, DoNotTakeUnknownTrafficForNone) {
    const Program before = dumped(0);
    Program after = before;
    for (Collective& collective : after.collectives) collective.runs = -1;
    EXPECT_THAT(programChanges(runOf({before}), runOf({after})), IsEmpty());
    const ProgramTraffic unknown = trafficOf(after, {});
    EXPECT_EQ(unknown.total().acrossHostsBytes, -1);
    EXPECT_EQ(unknown.totalsByAxis().at(0).withinHostBytes, -1);
}

TEST(ProgramChanges, LabelTheTrafficOfAModuleThatIsCutShort) {
    const Program whole = dumped(0);
    Program cut = whole;
    cut.basis = Program::Basis::CutModule;
    cut.collectives.pop_back();
    EXPECT_EQ(programChanges(runOf({whole}), runOf({cut})).at(0).figure, "sent (lower bound)");
    EXPECT_THAT(trafficHeadline(trafficOf(cut, {})), HasSubstr("at least"));
}

}  // namespace
}  // namespace shardscope::test
