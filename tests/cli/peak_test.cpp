#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace shardscope::test {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

std::string allocatorSample(const std::string& name) {
    return dataPath("allocator/" + name);
}

json historiesOf(const std::string& path) {
    return json::parse(runProgram({"peak", path, "--json"}).out)["histories"];
}

TEST(Peak, AgreesWithTheAllocatorsOwnCounters) {
    const json samples = json::parse(readFile(allocatorSample("counters.json")));
    for (const auto& [name, counted] : samples.items()) {
        SCOPED_TRACE(name);
        const json history = historiesOf(allocatorSample(name)).at(0);
        EXPECT_EQ(history["device"], counted["device"]);
        EXPECT_EQ(history["entries"], counted["trace_entries"]);
        EXPECT_EQ(history["lost_beginning"], counted["entries_lost"] > 0);
        EXPECT_EQ(history["peak_bytes"], counted["peak"]["bytes"]);
        EXPECT_EQ(history["peak_index"], counted["peak"]["index"]);
        EXPECT_EQ(history["peak_buffers"], counted["peak"]["live_blocks"]);
        EXPECT_EQ(history["peak_allocated_bytes"], counted["peak_allocated"]["bytes"]);
        EXPECT_EQ(history["peak_reserved_bytes"], counted["peak_reserved"]["bytes"]);
        EXPECT_EQ(history["at_end"]["allocated_bytes"], counted["allocated"]);
        EXPECT_EQ(history["oom"].size(), counted["oom"].size());
    }
}

TEST(Peak, OfAProfileAgreesWithTheProfilersTimelineAndNamesLines) {
    const json counted = json::parse(readFile(allocatorSample("profiled.json")));
    const json history = historiesOf(allocatorSample("profiled.pickle.gz")).at(0);
    EXPECT_EQ(history["peak_bytes"], counted["peak_bytes"]);
    EXPECT_THAT(history["categories"].get<std::vector<json>>(),
                ::testing::Contains(json{{"category", "parameter"}, {"bytes", counted["parameter_bytes"]}}));
    EXPECT_EQ(history["largest"][0]["source"], "make_profiled.py:17");
    EXPECT_EQ(history.at("peak_reserved_bytes"), nullptr);
}

TEST(Peak, CheckSaysWhyAndLeavesASteadyJobAlone) {
    const Outcome leak = runProgram({"check", allocatorSample("leak.pickle.gz")});
    EXPECT_EQ(leak.status, 1);
    EXPECT_THAT(leak.out, HasSubstr("train.py:97"));
    EXPECT_EQ(historiesOf(allocatorSample("leak.pickle.gz"))[0]["oom"][0]["cause"], "growth");
    EXPECT_EQ(json::parse(runProgram({"check", allocatorSample("late_start.pickle.gz"), "--json"}).out)["findings"],
              json::array());
}

TEST(Peak, AFolderOfRanksIsOneRunThatSurvivesPacking) {
    const TemporaryFolder folder;
    EXPECT_THAT(runProgram({"peak", allocatorSample("ranks")}).out, HasSubstr("rank 2 is the worst"));
    ASSERT_EQ(runProgram({"pack", allocatorSample("ranks"), "-o", folder / "packed.h5"}).status, 0);
    EXPECT_EQ(historiesOf(folder / "packed.h5"), historiesOf(allocatorSample("ranks")));
    const json devices = json::parse(runProgram({"memory", allocatorSample("ranks"), "--json"}).out)["devices"];
    EXPECT_EQ(devices.at(1)["peak"], historiesOf(allocatorSample("ranks")).at(1)["peak_allocated_bytes"]);
}

TEST(Peak, TakesEachRanksLatestFileFromTorchtitansFolders) {
    const TemporaryFolder folder;
    const auto put = [&](const std::string& sample, const std::string& iteration, const std::string& rank) {
        const std::filesystem::path place = folder.path() / "memory_snapshot" / iteration;
        std::filesystem::create_directories(place);
        std::filesystem::copy_file(allocatorSample(sample), place / (rank + "_memory_snapshot.pickle"));
        return (place / (rank + "_memory_snapshot.pickle")).string();
    };
    put("late_start.pickle.gz", "iteration_9", "rank8");
    put("late_start.pickle.gz", "iteration_9", "rank11");
    const std::string failed = put("leak.pickle.gz", "iteration_10_exit", "rank11");
    const json histories = historiesOf(folder.path());
    ASSERT_EQ(histories.size(), 2);
    EXPECT_EQ(histories[1]["device"], 11);
    EXPECT_EQ(histories[1]["oom"].size(), 1);
    EXPECT_EQ(historiesOf(failed).at(0)["device"], 0);
}

TEST(Peak, NamesWhatIsWrongWithItsInput) {
    const TemporaryFolder folder;
    const auto errorFor = [&](const std::string& bytes) {
        std::ofstream(folder / "a.pickle", std::ios::binary) << bytes;
        return runProgram({"peak", folder / "a.pickle"}).err;
    };
    EXPECT_THAT(errorFor(readFile(allocatorSample("leak.pickle.gz")).substr(0, 3000)), HasSubstr("cut short"));
    EXPECT_THAT(errorFor("\x80\x04}."), HasSubstr("no allocator snapshot"));
    EXPECT_THAT(runProgram({"peak", allocatorSample("ranks"), "--device", "7"}).err, HasSubstr("device 7 has no"));
    EXPECT_THAT(runProgram({"peak", allocatorSample("leak.pickle.gz"), "--at", "2000"}).err, HasSubstr("to 1999"));
}

}  // namespace
}  // namespace shardscope::test
