#include <gmock/gmock.h>

#include <cmath>

#include "model/data/run_context.h"
#include "model/paths/name_search.h"
#include "model/viewmodel/array_outline.h"
#include "model/viewmodel/brief_spec.h"
#include "model/viewmodel/device_groups.h"
#include "model/viewmodel/device_measure.h"
#include "model/viewmodel/facets.h"
#include "model/viewmodel/layout_groups.h"
#include "model/viewmodel/memory_grid.h"
#include "tests/support/builders.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(Facets, GiveSpaceOnlyToTheAxesThatAreSplit) {
    const Layout layout(*onMesh(mesh({{"a", 2}, {"b", 4}}), {{"a"}, {}, {"b"}, {}}), {8, 3, 16, 5});
    const Facets sheets(layout);
    EXPECT_EQ(sheets.axes(), (AxisChoice{0, 2}));
    EXPECT_EQ(sheets.size(), 1);
    EXPECT_THAT(sheets.cuts(2), ElementsAre(0, 4, 8, 12, 16));
}

TEST(Facets, IndexAStackedAxisByAnInteger) {
    const Layout layout(*boxes({{0, {{0, 1}, {0, 6}}}, {1, {{1, 2}, {0, 6}}}}, {0}), {2, 6});
    const Facets sheets(layout);
    ASSERT_EQ(sheets.size(), 2);
    EXPECT_EQ(sheets.caption(1), "[1]");
}

TEST(Facets, ShowEveryElementsTileOnItsSheet) {
    Random random(7);
    for (int round = 0; round < 150; ++round) {
        const Shape shape = randomShape(random, between(random, 1, 4));
        if (elementCount(shape) == 0) continue;
        const ShardingPtr sharding = randomSharding(random, shape, {.boxPercent = 50});
        const Layout layout(*sharding, shape);
        const Facets sheets(layout);
        forEachIndex(wholeBox(shape), [&](const std::vector<int64_t>& index) {
            Box element;
            for (const int64_t at : index) element.push_back({at, at + 1});
            const auto own = sheets.sheetsOf(element);
            ASSERT_EQ(own.size(), 1);
            for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
                if (!holdsIndex(layout.box(tile), index)) continue;
                ASSERT_EQ(std::ranges::count(sheets.tiles(own[0]), tile), 1) << "round " << round;
            }
        });
    }
}

TEST(Facets, ListTheDevicesThatHoldNothing) {
    EXPECT_THAT(idleDevices(Layout(*onMesh(mesh({{"a", 4}}), {{"a"}}), {5})), ElementsAre(3));
}

MeasuredCapturePtr layeredModel() {
    const MeshPtr grid = mesh({{"data", 2}, {"model", 2}});
    std::vector<Array> arrays;
    for (int layer = 0; layer < 12; ++layer) {
        const auto sharding = layer == 10 ? onMesh(grid, {}) : onMesh(grid, {{"data"}, {"model"}});
        arrays.push_back(array("params/layer_" + std::to_string(layer) + "/Up", {4, 4}, sharding));
    }
    arrays.push_back(array("step", {}, nullptr, "int32"));
    return measured(arrays, devices(4, 2));
}

TEST(ArrayOutline, FoldsLayersThatAreAlikeSoThatTheOddOneStandsOut) {
    const ArrayOutline outline(layeredModel());
    const auto& params = outline[outline[ArrayOutline::root].children.at(0)];
    ASSERT_EQ(params.children.size(), 2);
    const auto& fold = outline[params.children[0]];
    EXPECT_EQ(fold.name, "layer_{0..9,11}/Up");
    EXPECT_EQ(fold.bytes, 11 * 64);
    EXPECT_EQ(fold.perDevice, 11 * 16);
    EXPECT_EQ(outline[params.children[1]].name, "layer_10/Up");
    EXPECT_EQ(outline[params.children[1]].copies, 4);
    EXPECT_EQ(outline[ArrayOutline::root].perDevice, -1) << "the place of `step` is unknown";
    for (ArrayRow row = 0; row < 13; ++row) EXPECT_EQ(outline[outline.nodeOf(row)].array, row);
}

TEST(ArrayOutline, FiltersByEveryWordAndSortsByCost) {
    const ArrayOutline outline(layeredModel());
    const auto rowsOf = [&](const std::vector<ArrayOutline::NodeId>& nodes) {
        std::vector<int64_t> rows(nodes.size());
        std::ranges::transform(nodes, rows.begin(), [&](auto node) { return outline[node].array; });
        return rows;
    };
    auto found = outline.matching("  LAYER_1*up f32 ");
    EXPECT_THAT(rowsOf(found), ElementsAre(1, 10, 11));
    outline.sort(found, {ArrayOutline::Column::PerDevice, true});
    EXPECT_THAT(rowsOf(found), ElementsAre(10, 1, 11));
    EXPECT_THAT(outline.matching("layer int32"), IsEmpty());
}

TEST(NameSearch, PutsTheExactNameFirst) {
    EXPECT_THAT(searchDevices(*devices(200), "19", 3), ElementsAre(19, ::testing::_, ::testing::_));
    EXPECT_EQ(searchDevices(*devices(200), "Device 199", 3).front(), 199);
    const auto model = measured({array("big/w", {1}, nullptr), array("w", {1}, nullptr), array("x", {1}, nullptr)});
    EXPECT_THAT(searchArrays(*model, "w", 5), ElementsAre(1, 0));
    EXPECT_THAT(arraysMatching(*model, "*/?"), ElementsAre(0));
}

TEST(LayoutGroups, JoinEqualRulesWhateverObjectsHoldThem) {
    const auto groups = groupByLayout(*layeredModel());
    ASSERT_EQ(groups.size(), 2);
    EXPECT_EQ(groups[0].arrays.size(), 11);
    EXPECT_EQ(groups[0].storedBytes, 11 * 64);
    EXPECT_THAT(groups[1].arrays, ElementsAre(10));
}

TEST(LayoutGroups, AreLedByTheLargestAndAmongEqualsByAParameter) {
    const ShardingPtr copied = onMesh(mesh({{"data", 2}}), {});
    std::vector arrays{array("moment", {4}, copied), array("weight", {4}, copied), array("batch", {8}, copied)};
    arrays[1].role = Role::Parameter;
    EXPECT_THAT(groupByLayout(*measured(arrays)).at(0).arrays, ElementsAre(2, 1, 0));
}

TEST(DeviceGroups, PlaceEveryDeviceOnce) {
    std::vector<Device> rows = devices(10, 4)->rows();
    for (Device& device : rows) device.coords = device.id < 9 ? Shape{device.id % 2, device.id / 4} : Shape{};
    const DeviceTable table(rows);
    const MeshPtr part = makeMesh("m", {"a", "b"}, {2, 3}, {5, 4, 3, 2, 1, 0});
    for (const DeviceGroups& grouped : {groupByHost(table), groupByMesh(table, *part), groupByCoordinates(table)}) {
        std::vector<int32_t> cells;
        for (const DeviceGroup& group : grouped.groups)
            std::ranges::remove_copy(group.cells, std::back_inserter(cells), -1);
        EXPECT_THAT(cells, ::testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)) << grouped.description;
    }
    EXPECT_THAT(groupByMesh(table, *part).groups[0].cells, ElementsAre(5, 4, 3, 2, 1, 0));
}

TEST(DeviceMeasure, GivesASharedCounterOnceAndLeavesTheUnknownUnknown) {
    const auto table = std::make_shared<const DeviceTable>(std::vector<Device>{
        {.id = 0, .memoryLimit = 100}, {.id = 1, .memoryLimit = 100, .memoryPool = 0}, {.id = 2}, {.id = 3}});
    MemorySource source(table);
    source.addLog({0, 2}, {{1, 2, 3}, {10, 5, 70, 6, 20, 7}});
    const TimelinePtr timeline = overviewOf(source);
    const auto figures = [&](Measure measure) {
        return measureDevices(*measured({}, table), *timeline, measure).bytes;
    };
    const auto unknown = std::optional<int64_t>();
    EXPECT_THAT(figures(Measure::Peak), ElementsAre(70, unknown, 7, unknown));
    EXPECT_THAT(figures(Measure::InUse), ElementsAre(20, unknown, 7, unknown));
    EXPECT_THAT(figures(Measure::Headroom), ElementsAre(30, unknown, unknown, unknown));
    EXPECT_THAT(figures(Measure::ArrayBytes), ::testing::Each(unknown));
}

TEST(MemoryGrid, KeepsASpikeOfOneSampleAndAGap) {
    SampleBlock samples;
    for (int row = 0; row < 1000; ++row) {
        samples.time.push_back(1 + row);
        samples.current.insert(samples.current.end(), {row == 617 ? 900 : 10, row < 500 ? 20 : -1, 30});
    }
    MemorySource source(devices(3));
    source.addLog({0, 1, 2}, samples);
    const MemoryGrid grid = memoryGrid(source.timeline({1, 1000, 10}, {}));
    EXPECT_THAT(grid.maximum, ElementsAre(30, 30, 30, 30, 30, 30, 900, 30, 30, 30));
    EXPECT_EQ(grid.cells[grid.columns + 2], 20);
    EXPECT_TRUE(std::isnan(grid.cells[grid.columns + 8]));
}

TEST(ArrayOutline, GivesAChainOfSingleChildrenOneRow) {
    const ArrayOutline outline(measured({held("opt/0/mu/dense.kernel", 4, 0), held("opt/0/nu/dense.kernel", 4, 0)}));
    const auto& top = outline[outline[ArrayOutline::root].children.at(0)];
    EXPECT_EQ(top.name, "opt/0");
    EXPECT_EQ(outline[top.children.at(1)].name, "nu/dense.kernel");
    EXPECT_EQ(top.children.at(1), outline.nodeOf(1));

    const ArrayOutline layers(measured({held("layers.0.up", 4, 0), held("layers.1.up", 4, 0), held("head", 8, 0)}));
    const auto& fold = layers[layers[ArrayOutline::root].children.at(1)];
    EXPECT_EQ(fold.name, "layers.{0..1}.up");
    EXPECT_EQ(layers[fold.children.at(1)].name, "1.up");
    EXPECT_TRUE(layers[ArrayOutline::root].perDeviceIsExact) << "all lie on one device";
}

TEST(BriefSpec, LeavesOutMeshAxesOfSizeOne) {
    const MeshPtr grid = mesh({{"stage", 1}, {"dp", 4}, {"cp", 1}, {"tp", 2}});
    EXPECT_EQ(briefSpecText(onMesh(grid, {{"dp", "cp"}, {"stage"}}, Split::Block, {"tp"}).get()), "P(dp) Σ tp");
    const std::string strided = briefSpecText(onMesh(grid, {{"tp", "dp"}}, Split::Nested).get());
    EXPECT_EQ(strided, "dp: _StridedShard(0, sf=2), tp: Shard(0)");
    EXPECT_EQ(withShortPlacements(strided), "dp: _S(0, 2), tp: S(0)");
    EXPECT_EQ(groupByMesh(*devices(8), *grid).description, "rows: dp, columns: tp");
    EXPECT_THAT(placesAlong(*devices(9), *grid, 1), ElementsAre(0, 0, 1, 1, 2, 2, 3, 3, -1));
}

TEST(DeviceMeasure, StaysUnknownWhereTheOnlyOtherArrayIsAnAlias) {
    Array tied = array("head", {4}, nullptr);
    tied.aliasOf = 0;
    const MeasuredCapturePtr capture = measured({array("embed", {4}, nullptr), tied}, devices(1));
    EXPECT_THAT(measureDevices(*capture, {}, Measure::ArrayBytes).bytes, ElementsAre(std::nullopt));
}

}  // namespace
}  // namespace shardscope::test
