#include "model/analysis/attribution.h"
#include "model/analysis/optimizer_state.h"
#include "model/analysis/path_pattern.h"
#include "model/analysis/surplus.h"
#include "tests/support/builders.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Array held(std::string path, int64_t bytes, DeviceId device, Role role = Role::Unknown) {
    Array one = array(std::move(path), {bytes}, onOneDevice(device, {bytes}), "int8");
    one.role = role;
    return one;
}

std::string outline(const PathTree& tree, size_t node = 0) {
    std::string text = fmt::format("{}={}", tree[node].name, tree[node].bytes);
    if (tree[node].array) return text;
    for (const size_t child : tree[node].children)
        text += (child == tree[node].children.front() ? "(" : " ") + outline(tree, child);
    return text + ")";
}

Timeline wholeTimeline(const MemorySource& source) {
    return source.timeline(overviewQuery(source.snapshot().logs), {});
}

TEST(Attribution, SplitsTheAllocatorsFigureByPathAndRole) {
    MemorySource source;
    const InventoryPtr capture =
        source.addCapture({.info = {"step 1", 1, 10.0},
                           .arrays = {held("p/a/w", 30, 0, Role::Parameter), held("p/b", 20, 0, Role::Parameter),
                                      held("p", 40, 0), held("far", 9, 1)}});
    source.addLog({0}, {.time = {10, 12, 14}, .current = {100, 150, 60}});
    const Timeline timeline = wholeTimeline(source);

    const Attribution atPeak = attribute(*capture, timeline, 0, 12.25);
    EXPECT_EQ(outline(atPeak.tree), "=90(p=50(a=30(w=30) b=20) p=40)");
    EXPECT_EQ(csvText(attributionTable(atPeak)), "part,bytes\r\nparameter,50\r\nno role,40\r\nunattributed,60\r\n");
    EXPECT_EQ(atPeak.captureOffset, -2.25);
    EXPECT_EQ(atPeak.caveat, "Capture 'step 1' was taken 2.25 s before this moment.");
    EXPECT_EQ(attribute(*capture, timeline, 0).unattributed, 10);
    const Attribution later = attribute(*capture, timeline, 0, 14);
    EXPECT_EQ(later.unattributed, 0);
    EXPECT_EQ(later.overcounted, 30);
    EXPECT_EQ(attribute(*capture, timeline, 1, 12).unattributed, -1);
}

TEST(Attribution, ASharedCounterCoversSeveralDevices) {
    MemorySource source(
        std::make_shared<const DeviceTable>(std::vector<Device>{{.id = 0}, {.id = 1, .memoryPool = 0}, {.id = 2}}));
    const InventoryPtr capture = source.addCapture({.arrays = {held("a", 30, 0), held("b", 20, 1), held("c", 5, 2)}});
    source.addLog({0}, {.time = {1}, .current = {100}});
    const Attribution result = attribute(*capture, wholeTimeline(source), 1, 1);
    EXPECT_THAT(result.sharers, ElementsAre(0));
    EXPECT_EQ(std::tuple(result.arrayBytes, result.sharerBytes, result.unattributed), std::tuple(20, 30, 50));
    EXPECT_THAT(result.caveat, HasSubstr("has no time"));
}

TEST(Attribution, TheWorstPeakIsNearestItsLimitEvenBetweenSamples) {
    MemorySource source(std::make_shared<const DeviceTable>(
        std::vector<Device>{{.id = 0, .memoryLimit = 1000}, {.id = 1, .memoryLimit = 100}}));
    EXPECT_FALSE(worstPeak(*source.snapshot().devices, Timeline()));
    source.addLog({0, 1},
                  {.time = {1, 2, 3}, .current = {500, 10, 500, 10, 500, 10}, .peak = {500, 10, 500, 80, 500, 80}});
    const Timeline timeline = wholeTimeline(source);
    const Peak peak = worstPeak(*source.snapshot().devices, timeline).value();
    EXPECT_EQ(std::tuple(peak.device, peak.time, peak.bytes), std::tuple(1, 2.0, 80));
    const Measurement measured = attribute(*loadCapture(source, ""), timeline, peak.device, peak.time).measured.value();
    EXPECT_EQ(measured.bytes, 80);
    EXPECT_TRUE(measured.betweenSamples);
    EXPECT_EQ(worstPeak(DeviceTable(), timeline).value().device, 0);
}

TEST(Surplus, IsWhatAnOutlierHoldsBeyondTheMedianDevice) {
    const InventoryPtr capture = inventory({array("even", {12}, onMesh(mesh({{"d", 3}}), {{"d"}})),
                                            held("leak/0", 50, 2), held("leak/1", 60, 2), held("small", 5, 0)});
    ASSERT_EQ(medianDevice(*capture), 0);
    EXPECT_EQ(csvText(surplusTable(surplusOver(*capture, 2, 0), "here", "median")),
              "path,here,median,difference\r\nleak/1,60,0,60\r\nleak/0,50,0,50\r\nsmall,0,5,-5\r\n");
    EXPECT_EQ(surplusText(*capture, 2), "The largest part is leak/{0..1}, with 110 B.");
}

TEST(Surplus, IsWhatGrewBetweenCaptures) {
    const InventoryPtr before = inventory({held("gone", 7, 0), held("cache", 10, 0), held("moved", 3, 0)});
    const InventoryPtr after = inventory({held("moved", 3, 1), held("new", 4, 0), held("cache", 30, 0)});
    const Surpluses overAll = growthSince(*after, *before);
    EXPECT_EQ(csvText(surplusTable(overAll, "now", "then")),
              "path,now,then,difference\r\ncache,30,10,20\r\nnew,4,0,4\r\ngone,0,7,-7\r\n");
    EXPECT_EQ(std::pair(overAll.bytes, overAll.otherBytes), std::pair(int64_t{37}, int64_t{20}));
    EXPECT_EQ(overAll.arrays.front().array, 2);
    EXPECT_EQ(overAll.arrays.back().array, std::nullopt);
    EXPECT_EQ(growthSince(*after, *before, 1).arrays.at(0).path, "moved");
}

TEST(PathPattern, FoldsNumbersThatDiffer) {
    const auto folded = [](std::vector<std::string_view> paths) { return foldedPath(paths); };
    EXPECT_EQ(folded({"s/0/l_9/w1", "s/0/l_10/w1", "s/0/l_8/w1"}), "s/0/l_{8..10}/w1");
    EXPECT_EQ(folded({"0.w", "2.w"}), "{0,2}.w");
    EXPECT_EQ(folded({"a1", "a99999999999999999999999"}), "a{1,99999999999999999999999}");
    EXPECT_EQ(folded({"plain"}), "plain");
}

Array slotOf(int64_t owner, const std::string& slot, Array state) {
    state.role = Role::Optimizer;
    state.owner = owner;
    state.slot = slot;
    return state;
}

Capture trainState() {
    const MeshPtr line = mesh({{"d", 2}});
    Array weights = array("w", {8}, onMesh(line, {{"d"}}));
    weights.role = Role::Parameter;
    Array gradient = slotOf(0, "grad", array("grad/w", {8}, weights.sharding));
    gradient.role = Role::Gradient;
    Array offloaded = slotOf(1, "mu", held("mu/b", 3, 1));
    offloaded.memoryKind = "pinned_host";
    return {.arrays = {weights, held("b", 3, 1, Role::Parameter), held("frozen", 1, 0, Role::Parameter), gradient,
                       slotOf(0, "nu", array("nu/w", {8}, onMesh(line, {}))),
                       slotOf(0, "mu", array("mu/w", {8}, weights.sharding)), offloaded,
                       held("count", 4, 0, Role::Optimizer)}};
}

OptimizerReport reportOfGroups(const std::string& groups) {
    Capture capture = trainState();
    capture.optimizers = {{"adam", "Adam", groups}};
    return optimizerReport(Inventory(capture, nullptr));
}

TEST(OptimizerState, JoinsGroupsToSlots) {
    const OptimizerReport report = reportOfGroups(
        R"([{"lr": 0.1, "clip": Infinity, "note": "NaN \"[", "params": ["w", "absent"]}, {"params": ["frozen", "b"]}])");
    ASSERT_EQ(report.optimizers.size(), 1);
    const ParameterGroup& group = report.optimizers[0].groups.at(0);
    EXPECT_EQ(group.settingsText(), R"(lr=0.1, clip="inf", note="NaN \"[")");
    EXPECT_EQ(csvText(groupTable(group, Inventory(trainState(), nullptr))),
              "parameter,type,spec,state,slots\r\n"
              "w,f32[8],P(d),96,\"mu, nu as P() (mismatch)\"\r\n"
              "absent,,,0,(not in the capture)\r\n");
    EXPECT_THAT(report.stateless, ElementsAre(2));
    EXPECT_THAT(report.sharedState, ElementsAre(7));
    EXPECT_THAT(report.deviceBytes, ElementsAre(16 + 32 + 4, 16 + 32));
}

TEST(OptimizerState, NeedsNoRecordedOptimizer) {
    Capture capture = trainState();
    capture.arrays[6].sharding = nullptr;
    const Inventory measured(capture, nullptr);
    const OptimizerReport report = optimizerReport(measured);
    ASSERT_EQ(report.optimizers.size(), 1);
    EXPECT_FALSE(report.optimizers[0].recorded);
    const std::vector<ParameterState>& parameters = report.optimizers[0].groups.at(0).parameters;
    ASSERT_EQ(parameters.size(), 2);
    EXPECT_EQ(parameters[0].stateBytes, 96);
    EXPECT_EQ(parameters[1].stateBytes, -1);
    // Three slots, the frozen parameter and the count.
    EXPECT_EQ(optimizerTable(report, measured).rows.size(), 5);
}

TEST(OptimizerState, RefusesGroupsThatAreNotTheFormats) {
    EXPECT_THAT([] { reportOfGroups("[{"); }, failsWith("optimizer 'adam': param_groups: it is not a JSON list"));
    EXPECT_THAT([] { reportOfGroups("[3]"); }, failsWith("not a JSON object"));
    EXPECT_THAT([] { reportOfGroups("[{}]"); }, failsWith("no list 'params'"));
    EXPECT_THAT([] { reportOfGroups(R"([{"params": [0]}])"); }, failsWith("holds a number"));
    EXPECT_THAT([] { reportOfGroups(std::string(100'000, '[')); }, failsWith("limit"));
}

}  // namespace
}  // namespace shardscope::test
