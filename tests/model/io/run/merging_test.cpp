#include <set>

#include "tests/model/io/run/fake_run.h"

namespace shardscope::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Merging : public FakeRun {
protected:
    void writePart(const std::string& name, Capture part) {
        part.info.name = "state";
        write(name, {}, {std::move(part)});
    }
};

Array onDevice(std::string path, DeviceId device) {
    return array(std::move(path), {4}, onOneDevice(device, {4}));
}

TEST_F(Merging, DevicesMergeById) {
    write("a.h5", {.devices = {{.id = 5, .name = "first"}}, .namedDevices = {2, 9}});
    write("b.h5", {.devices = {{.id = 5, .name = "second", .host = "h"}, {.id = 2, .name = "two"}}});
    EXPECT_THAT(open()->runInfo().devices->rows(),
                ElementsAre(Device{2, "two"}, Device{5, "first", "", "h"}, Device{9}));
}

TEST_F(Merging, CapturesAreOrderedByStepThenTimeThenAppearance) {
    write("file10.h5", {}, {{.info = {"bare b"}}, {.info = {"late", 1, 9.0}}, {.info = {"timed", {}, 3.0}}});
    write("file2.h5", {},
          {{.info = {"last", 2, 1.0}}, {.info = {"bare a"}}, {.info = {"late"}}, {.info = {"untimed", 1}}});
    EXPECT_THAT(captureNames(open()), ElementsAre("bare a", "bare b", "timed", "untimed", "late", "last"));
}

TEST_F(Merging, AMixOfRunsIsRefusedByName) {
    write("a.h5", {.run = "monday"});
    write("b.h5", {.run = "tuesday"});
    EXPECT_THAT([&] { open(); }, AllOf(failsWith("'monday' in " + folder / "a.h5"), failsWith("'tuesday'")));
}

TEST_F(Merging, MissingProcessesAreReported) {
    write("a.h5", {.processes = {2}, .processCount = 3});
    write("a-log.h5", {.processes = {2}, .processCount = 3});
    write("b.h5", {.processes = {0}, .processCount = 3});
    EXPECT_THAT(open()->runInfo().warnings, ElementsAre(HasSubstr("only 2 of 3")));
    write("c.h5", {.processes = {1}, .processCount = 3});
    EXPECT_TRUE(open()->runInfo().warnings.empty());
}

TEST_F(Merging, ARestartedJobsLogsFollowEachOtherInTime) {
    const auto logOf = [](double time, int64_t bytes) { return logOfSamples({}, {0}, {{time}, {bytes}}); };
    write("a.h5", {.logs = {logOf(20, 7)}, .events = {{20}, {15}}});
    write("b.h5", {.logs = {logOf(10, 9)}, .events = {{10}, {15}}});
    const MemoryTotals totals = open()->timeline({}, {}).devices().at(0).totals;
    EXPECT_EQ(std::tuple(totals.samples, totals.current, totals.peak), std::tuple(2, 7, 9));
    EXPECT_THAT(open()->runInfo().events, ElementsAre(Event{10}, Event{15}, Event{20}));
}

TEST_F(Merging, RowsThatAreReferredToFollowTheirArrays) {
    writePart("a.h5", {.arrays = {onDevice("x", 0), onDevice("w", 0)}, .stats = {{1, 0}}, .optimizers = {{"adam"}}});
    Array state = onDevice("mu", 1);
    state.owner = 0;
    writePart("b.h5",
              {.arrays = {onDevice("w", 1), state}, .stats = {{0, 0}, {0, 1}}, .optimizers = {{"adam"}, {"sgd"}}});
    const MeasuredCapturePtr measured = merged();
    ASSERT_EQ(measured->find("w"), 1);
    ASSERT_EQ(measured->find("mu"), 2);
    EXPECT_EQ(measured->arrays()[2].owner, 1);
    EXPECT_EQ(measured->stats(0).size(), 0);
    EXPECT_EQ(measured->stats(1).size(), 2);
    EXPECT_EQ(measured->capture().optimizers.size(), 2);
}

TEST_F(Merging, TiedArraysCountOnceWhicheverEachFileCallsTheAlias) {
    Array head = onDevice("head", 0);
    Array embed = onDevice("embed", 1);
    head.aliasOf = embed.aliasOf = 0;
    writePart("a.h5", {.arrays = {onDevice("embed", 0), head}});
    writePart("b.h5", {.arrays = {onDevice("head", 1), embed}});
    EXPECT_THAT(merged()->deviceBytes(), ElementsAre(16, 16));
}

TEST_F(Merging, ADifferingShapeOrTypeNamesTheArrayAndBothFiles) {
    writePart("a.h5", {.arrays = {array("torn", {4}, nullptr)}});
    writePart("b.h5", {.arrays = {array("torn", {5}, nullptr)}});
    EXPECT_THAT([&] { merged(); }, failsWith("b.h5: array 'torn' is f32[5], but f32[4] in " + folder / "a.h5"));
    writePart("b.h5", {.arrays = {array("torn", {4}, nullptr, "int32")}});
    EXPECT_THAT([&] { merged(); }, failsWith("is s32[4], but f32[4]"));
}

using ShardSet = std::set<std::pair<DeviceId, Box>>;

void addShards(const Array& array, ShardSet& shards) {
    const ShardList list = shardListOf(array);
    shards.insert(list.begin(), list.end());
}

TEST_F(Merging, ShardsAreTheUnionOfEveryFilesShards) {
    Random random(7);
    for (int round = 0; round < 25; ++round) {
        const std::vector<Shape> shapes{randomShape(random, 2), randomShape(random, 2)};
        const std::vector<ShardingPtr> rules{randomMeshSharding(random, 2, false), randomMeshSharding(random, 2, false),
                                             nullptr};
        std::map<std::string, ShardSet> expected;
        for (const char* name : {"a.h5", "b.h5", "c.h5", "d.h5"}) {
            Capture part;
            for (int64_t n = 0; n < 12; n += between(random, 1, 2)) {
                const Shape& shape = shapes[n % 2];
                const int64_t choice = between(random, 0, 3);
                part.arrays.push_back(
                    array(std::to_string(n), shape, choice < 3 ? rules[choice] : randomBoxSharding(random, shape)));
                addShards(part.arrays.back(), expected[std::to_string(n)]);
            }
            std::ranges::shuffle(part.arrays, random);
            writePart(name, part);
        }
        std::map<std::string, ShardSet> united;
        const MeasuredCapturePtr measured = merged();
        for (const Array& array : measured->arrays()) addShards(array, united[array.path]);
        ASSERT_EQ(united, expected) << "round " << round;
    }
}

TEST_F(Merging, OneRuleOnEachProcessGroupsMeshStaysSymbolicAndShared) {
    for (const DeviceId first : {0, 2}) {
        const ShardingPtr rule = onMesh(makeMesh("tp", {"x"}, {2}, {DeviceId(first), DeviceId(first + 1)}), {{"x"}});
        writePart(fmt::format("{}.h5", first), {.arrays = {array("a", {4}, rule), array("b", {6}, rule)}});
    }
    const MeasuredCapturePtr measured = merged();
    EXPECT_NE(measured->arrays()[0].sharding->onMesh(), nullptr);
    EXPECT_EQ(measured->arrays()[0].sharding, measured->arrays()[1].sharding);
    EXPECT_THAT(measured->deviceBytes(), ElementsAre(20, 20, 20, 20));
}

TEST_F(Merging, OrdinaryFilesAreACaptureEachAndStayOutOfARun) {
    write("a.h5", {.devices = {{0, "a.h5"}}, .standsAlone = true}, {{.info = {"weights"}}});
    write("b.h5", {.devices = {{0, "b.h5"}}, .standsAlone = true}, {{.info = {"weights"}}});
    EXPECT_THAT(captureNames(open()), ElementsAre("weights", "weights in " + folder / "b.h5"));
    EXPECT_THAT(open()->runInfo().devices->rows(), ElementsAre(Device{0}));
    write("c.h5", {.run = "r"}, {{.info = {"state"}}});
    EXPECT_THAT(captureNames(open()), ElementsAre("state"));
    EXPECT_THAT(open()->runInfo().warnings, ElementsAre(HasSubstr("a.h5: it is not a snapshot"), HasSubstr("b.h5")));
    const SourcePtr named = openSource({folder / "a.h5", folder / "c.h5"}, reader);
    EXPECT_THAT(captureNames(named), ::testing::UnorderedElementsAre("weights", "state"));
}

TEST_F(Merging, OfMixedFormatsEachIsACaptureWithItsOwnDevicesAndTheRecordingLeads) {
    const std::vector<std::string> paths{dataPath("checkpoints/dcp"), dataPath("torch_fsdp"),
                                         dataPath("checkpoints/dtensors"), dataPath("checkpoints/training.pt")};
    const SourcePtr mixed = openSource(paths, directReader());
    for (const std::string& path : paths) {
        const MeasuredCapturePtr alone = loadCapture(*openSource({path}, directReader()), "");
        const MeasuredCapturePtr along = loadCapture(*mixed, path == paths[1] ? "" : alone->capture().info.name);
        EXPECT_EQ(along->devices().rows(), alone->devices().rows()) << path;
        EXPECT_EQ(along->deviceBytes(), alone->deviceBytes()) << path;
        EXPECT_EQ(along->capture().processCount, alone->capture().processCount) << path;
    }
    EXPECT_THAT(mixed->runInfo().warnings, ::testing::IsEmpty());
}

TEST_F(Merging, AFolderNamesTheFilesThatItLeavesOut) {
    std::filesystem::copy(dataPath("checkpoints/hugging_face"), folder.path());
    std::filesystem::copy(dataPath("checkpoints/training.pt"), folder / "optimizer.pt");
    EXPECT_THAT(openSource({folder.path()}, directReader())->runInfo().warnings,
                ElementsAre(HasSubstr("left out (optimizer.pt)")));
    const SourcePtr both = openSource({folder.path(), folder / "optimizer.pt"}, directReader());
    EXPECT_THAT(both->runInfo().warnings, ::testing::IsEmpty());
    EXPECT_THAT(captureNames(both), ElementsAre("optimizer", "model"));
}

TEST(RecordedRun, EveryRanksValuesAreFound) {
    const SourcePtr source = openSource({dataPath("torch_dtensor")}, isolatedReader(programPath()));
    EXPECT_THAT(source->runInfo().processes, ElementsAre(0, 1, 2, 3, 4, 5));
    const MeasuredCapturePtr measured = loadCapture(*source, "");
    int recorded = 0;
    for (const Array& array : measured->arrays()) {
        if (array.values.empty()) continue;
        ++recorded;
        ShardSet shards;
        addShards(array, shards);
        for (const Buffer& buffer : source->buffers(array, {})) {
            EXPECT_EQ(shards.erase({buffer.device, buffer.box}), 1) << array.path;
            EXPECT_EQ(source->read(array, buffer, buffer.box, {}).bytes.size(),
                      byteCount(volume(buffer.box), array.dtype.bits));
        }
        for (const auto& [device, box] : shards) EXPECT_TRUE(isEmpty(box)) << array.path << " on " << device;
    }
    EXPECT_GT(recorded, 0);
}

TEST_F(Merging, KeepsEachProcesssLookupOfOneName) {
    writePart("a.h5", {.arrays = {onDevice("t", 0)}, .lookups = {{"clicks", "t"}}, .processes = {0}});
    writePart("b.h5", {.lookups = {{"clicks", "t"}, {"views", "t"}}, .processes = {3}});
    writePart("c.h5", {.lookups = {{"clicks", "t"}}, .processes = {3}});
    const MeasuredCapturePtr capture = merged();
    std::vector<std::string> names;
    for (const Lookup& lookup : capture->capture().lookups) names.push_back(lookup.name);
    EXPECT_THAT(names, ElementsAre("clicks", "clicks@3", "views"));
}

}  // namespace
}  // namespace shardscope::test
