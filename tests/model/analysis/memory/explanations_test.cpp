#include "model/analysis/memory/attribution.h"
#include "model/analysis/memory/holding_folds.h"
#include "model/analysis/memory/surplus.h"
#include "model/data/run_context.h"
#include "model/paths/path_pattern.h"
#include "tests/support/builders.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string outline(const HoldingTree& tree, size_t place = 0) {
    const HoldingTree::Node& node = tree.nodes[place];
    std::string text = fmt::format("{}={}", node.name, node.bytes);
    if (node.fold) return text;
    for (const size_t child : node.children)
        text += (child == node.children.front() ? "(" : " ") + outline(tree, child);
    return text + ")";
}

TEST(HoldingTree, FoldsLikeLayersAndKeepsTheOddOneApart) {
    std::vector<Array> arrays;
    for (int layer = 0; layer < 4; ++layer) {
        arrays.push_back(held(fmt::format("model.layers.{}.up.weight", layer), layer == 2 ? 80 : 10, 0));
        arrays.push_back(held(fmt::format("model.layers.{}.down.weight", layer), 5, 0));
    }
    const MeasuredCapturePtr capture = measured(arrays);
    const auto under = [&](std::string_view branch) {
        return outline(holdingTree(*capture, capture->holdings(0), branch));
    };
    EXPECT_EQ(under(""), "model.layers=130(2.up.weight=80 {0..1,3}.up.weight=30 {0..3}.down.weight=20)");
    EXPECT_EQ(under("model.layers.1"), "model.layers.1=15(up.weight=10 down.weight=5)");
    EXPECT_EQ(under("model.layers.{0..3}"), "model.layers.{0..3}.down=20(weight=20)");
    EXPECT_EQ(under("model.lay"), under(""));
}

TEST(Attribution, SplitsTheAllocatorsFigureByPathAndRole) {
    const auto source = std::make_shared<MemorySource>();
    const MeasuredCapturePtr capture =
        source->addCapture({.info = {"step 1", 1, 10.0},
                            .arrays = {held("p/a/w", 30, 0, Role::Parameter), held("p/b", 20, 0, Role::Parameter),
                                       held("p", 40, 0), held("far", 9, 1)}});
    source->addLog({0}, {.time = {10, 12, 14}, .current = {100, 150, 60}});
    const TimelinePtr timeline = overviewOf(*source);

    const Attribution atPeak = attribute({source, capture, timeline}, 0, 12.25);
    EXPECT_EQ(outline(holdingTree(*capture, atPeak.holdings)), "=90(p=50(a/w=30 b=20) p=40)");
    EXPECT_EQ(csvText(attributionTable(atPeak)), "part,bytes\r\nparameter,50\r\nno role,40\r\nunattributed,60\r\n");
    EXPECT_EQ(atPeak.captureOffset, -2.25);
    EXPECT_EQ(atPeak.caveat, "Capture 'step 1' was taken 2.25 s before this moment.");
    EXPECT_EQ(attribute({source, capture, timeline}, 0).unattributed, 10);
    const Attribution later = attribute({source, capture, timeline}, 0, 14);
    EXPECT_EQ(later.unattributed, 0);
    EXPECT_EQ(later.overcounted, 30);
    EXPECT_EQ(attribute({source, capture, timeline}, 1, 12).unattributed, -1);
}

TEST(Attribution, ExplainsTheSampleAtTheMomentAndNotItsBucketsHighest) {
    const auto source = std::make_shared<MemorySource>();
    SampleBlock samples;
    for (int n = 0; n < 20'000; ++n) {
        samples.time.push_back(1000 + n);
        samples.current.push_back(n % 5 == 0 ? 900 + n : 100);
    }
    source->addLog({0}, samples);
    const RunContext context{source, loadCapture(*source, ""), overviewOf(*source)};
    EXPECT_EQ(attribute(context, 0, 6001).measured.value().bytes, 100);
    const Measurement spike = attribute(context, 0, 6000.4).measured.value();
    EXPECT_EQ(std::pair(spike.bytes, spike.time), std::pair(int64_t{5900}, 6000.0));
}

TEST(Attribution, ASharedCounterCoversSeveralDevices) {
    const auto source = std::make_shared<MemorySource>(
        std::make_shared<const DeviceTable>(std::vector<Device>{{.id = 0}, {.id = 1, .memoryPool = 0}, {.id = 2}}));
    const MeasuredCapturePtr capture =
        source->addCapture({.arrays = {held("a", 30, 0), held("b", 20, 1), held("c", 5, 2)}});
    source->addLog({0}, {.time = {1}, .current = {100}});
    const Attribution result = attribute({source, capture, overviewOf(*source)}, 1, 1);
    EXPECT_THAT(result.sharers, ElementsAre(0));
    EXPECT_EQ(std::tuple(result.arrayBytes, result.sharerBytes, result.unattributed), std::tuple(20, 30, 50));
    EXPECT_THAT(result.caveat, HasSubstr("has no time"));
}

TEST(Attribution, TheWorstPeakIsNearestItsLimitEvenBetweenSamples) {
    const auto source = std::make_shared<MemorySource>(std::make_shared<const DeviceTable>(
        std::vector<Device>{{.id = 0, .memoryLimit = 1000}, {.id = 1, .memoryLimit = 100}}));
    EXPECT_FALSE(worstPeak(source->runInfo(), Timeline()));
    source->addLog({0, 1},
                   {.time = {1, 2, 3}, .current = {500, 10, 500, 10, 500, 10}, .peak = {500, 10, 500, 80, 500, 80}});
    const TimelinePtr timeline = overviewOf(*source);
    const Peak peak = worstPeak(source->runInfo(), *timeline).value();
    EXPECT_EQ(std::tuple(peak.device, peak.time, peak.bytes), std::tuple(1, 2.0, 80));
    const Measurement measured =
        attribute({source, loadCapture(*source, ""), timeline}, peak.device, peak.time).measured.value();
    EXPECT_EQ(measured.bytes, 80);
    EXPECT_TRUE(measured.betweenSamples);
    source->editRunInfo().devices = std::make_shared<const DeviceTable>();
    EXPECT_EQ(worstPeak(source->runInfo(), *timeline).value().device, 0);
}

TEST(Surplus, IsWhatAnOutlierHoldsBeyondTheMedianDevice) {
    const MeasuredCapturePtr capture = measured({array("even", {12}, onMesh(mesh({{"d", 3}}), {{"d"}})),
                                                 held("leak/0", 50, 2), held("leak/1", 60, 2), held("small", 5, 0)});
    ASSERT_EQ(medianDevice(*capture), 0);
    EXPECT_EQ(csvText(surplusTable(surplusOver(*capture, 2, 0), "here", "median")),
              "path,here,median,difference\r\nleak/1,60,0,60\r\nleak/0,50,0,50\r\nsmall,0,5,-5\r\n");
    EXPECT_EQ(surplusText(*capture, 2), "The largest part is leak/{0..1}, with 110 B.");
}

TEST(Surplus, IsWhatGrewBetweenCaptures) {
    const MeasuredCapturePtr before = measured({held("gone", 7, 0), held("cache", 10, 0), held("moved", 3, 0)});
    const MeasuredCapturePtr after = measured({held("moved", 3, 1), held("new", 4, 0), held("cache", 30, 0)});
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

}  // namespace
}  // namespace shardscope::test
