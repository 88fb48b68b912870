#include "model/data/tables.h"
#include "model/sharding/layout.h"
#include "tests/support/builders.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;

TEST(DeviceTable, MergesRowsAndAddsBareIds) {
    const DeviceTable table({{.id = 9, .name = "first"}, {.id = 2}, {.id = 9, .name = "second", .memoryLimit = 64}},
                            {5, 9, 5, 0});
    std::vector<DeviceId> ids;
    for (const Device& device : table) ids.push_back(device.id);
    EXPECT_THAT(ids, ElementsAre(0, 2, 5, 9));
    EXPECT_EQ(table.find(9)->label(), "first");
    EXPECT_EQ(table.find(9)->memoryLimit, 64);
    EXPECT_EQ(table.find(5)->label(), "device 5");
    EXPECT_EQ(table.indexOf(2), 1);
    EXPECT_EQ(table.find(1), nullptr);
    EXPECT_EQ(table.find(-1), nullptr);
}

TEST(Array, LabelsItself) {
    Array weights = array("w", {4, 3}, nullptr, "bfloat16");
    weights.axisNames = "embed,mlp";
    EXPECT_EQ(weights.typeLabel(), "bf16[4,3]");
    EXPECT_EQ(weights.axisName(1), "mlp");
    EXPECT_EQ(weights.axisName(2), "");
    weights.symbolicShape = "2*b,3";
    EXPECT_EQ(weights.shapeLabel(), "[2*b,3]");
    EXPECT_EQ(roleNamed("optimizer"), Role::Optimizer);
    EXPECT_EQ(roleNamed(""), Role::Unknown);
    EXPECT_EQ(roleNamed("cache"), Role::Other);
}

TEST(MeasuredCapture, DeviceBytesAreTheSumOfShardsAndOfHoldings) {
    for (int seed = 0; seed < 60; ++seed) {
        Random random(seed);
        std::vector<Array> arrays;
        std::map<DeviceId, int64_t> want;
        for (int n = 0; n < 8; ++n) {
            const Shape shape = randomShape(random, n % 3);
            Array& one = arrays.emplace_back(
                array(std::to_string(n), shape,
                      n % 2 == 0 ? randomBoxSharding(random, shape) : randomMeshSharding(random, shape.size())));
            if (n == 6) one.aliasOf = 0;
            if (n == 7) one.memoryKind = "pinned_host";
            const Layout layout(*one.sharding, shape);
            for (const Shard& shard : layout.shards())
                want[shard.holder.device] += n < 6 ? 4 * volume(layout.box(shard.tile)) : 0;
        }
        const MeasuredCapturePtr held = measured(arrays);
        ASSERT_EQ(held->devices().size(), want.size());
        for (const auto& [device, bytes] : want) {
            EXPECT_EQ(held->deviceBytes()[held->devices().indexOf(device).value()], bytes) << "seed " << seed;
            const std::vector<Holding> holdings = held->holdings(device);
            int64_t held = 0;
            for (const Holding& holding : holdings) held += holding.bytes;
            EXPECT_EQ(held, bytes) << "seed " << seed;
            EXPECT_TRUE(std::ranges::is_sorted(holdings, std::greater(), &Holding::bytes));
        }
    }
}

TEST(MeasuredCapture, LeavesUnknownUnknown) {
    Array text = array("text", {3}, onOneDevice(0, {3}));
    text.dtype = {"string", 0};
    const MeasuredCapturePtr held = measured({array("loose", {3}, nullptr), text}, devices(1));
    EXPECT_EQ(held->unplacedArrays(), 2);
    EXPECT_EQ(csvText(arraysTable(*held)),
              "path,dtype,shape,spec,bytes,per device,copies\r\n"
              "loose,float32,[3],unspecified,12,,\r\n"
              "text,string,[3],device 0,,,\r\n");
    EXPECT_THAT([&] { held->require("w"); }, failsWith("no array 'w' in the capture 'test'"));
}

TEST(MeasuredCapture, ListsEqualMeshesOnceAndSortsStats) {
    const MeshPtr line = mesh({{"d", 4}});
    Capture capture{.arrays = {array("a", {4}, onMesh(mesh({{"x", 2}}), {})), array("b", {4}, onMesh(line, {})),
                               array("c", {4}, onMesh(mesh({{"d", 4}}), {{"d"}}))},
                    .stats = {{2, 1}, {0, 0}, {2, 0}}};
    const MeasuredCapture held(capture, nullptr);
    ASSERT_EQ(held.meshes().size(), 2);
    EXPECT_EQ(held.meshes().front(), line);
    EXPECT_TRUE(held.stats(1).empty());
    ASSERT_EQ(held.stats(2).size(), 2);
    EXPECT_EQ(held.stats(2).front().device, 0);
}

TEST(Tables, ListShardsAndHoldings) {
    const Array ragged = array("=w", {3}, onMesh(mesh({{"d", 2}}), {{"d"}}));
    EXPECT_EQ(csvText(shardsTable(ragged)), "device,index,shape,bytes\r\n0,[0:2],[2],8\r\n1,[2:3],[1],4\r\n");
    EXPECT_EQ(csvText(holdingsTable(*measured({ragged}), 1)), "path,role,bytes\r\n\"'=w\",,4\r\n");
}

TEST(Source, FindsCapturesByNameAndTime) {
    MemorySource source(devices(2));
    EXPECT_EQ(loadCapture(source, "")->devices().size(), 2);
    EXPECT_EQ(nearestCapture(source.runInfo(), 5), std::nullopt);
    for (const CaptureInfo& info : {CaptureInfo{"untimed"}, {"early", 1, 10}, {"late", 2, 20}})
        source.addCapture({info});
    EXPECT_EQ(loadCapture(source, "")->capture().info.name, "late");
    EXPECT_EQ(loadCapture(source, "early")->capture().info.name, "early");
    EXPECT_THAT([&] { loadCapture(source, "other"); }, failsWith("no capture 'other'"));
    EXPECT_EQ(nearestCapture(source.runInfo(), 0), 1);
    EXPECT_EQ(nearestCapture(source.runInfo(), 16), 2);
}

TEST(Csv, ANegativeNumberStaysANumberAndAFormulaBecomesText) {
    const Table table{{"a", "b", "c", "d", "e"}, {{"-1.5", "-2e-09", "-inf", "-1+A1", "-"}}};
    EXPECT_EQ(csvText(table), "a,b,c,d,e\r\n-1.5,-2e-09,-inf,\"'-1+A1\",\"'-\"\r\n");
}

}  // namespace
}  // namespace shardscope::test
