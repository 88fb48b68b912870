#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/files.h"
#include "tests/support/program.h"

namespace shardscope::test {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

/// Runs the program in the folder of the sample files. Spaces separate the arguments.
Outcome run(const std::string& arguments) {
    std::istringstream words(arguments);
    return runProgram({std::istream_iterator<std::string>(words), std::istream_iterator<std::string>()},
                      [] { std::filesystem::current_path(dataPath("")); });
}

json answer(const std::string& arguments) {
    return json::parse(run(arguments + " --json").out);
}

std::vector<std::string> subjects(const std::string& arguments) {
    std::vector<std::string> found;
    const json all = answer("check " + arguments);
    for (const json& group : all["groups"])
        found.push_back(group["kind"].get<std::string>() + " " + group["subject"].get<std::string>());
    return found;
}

TEST(Check, FindsThePlantedMistakesAndNothingElse) {
    EXPECT_THAT(subjects("jax_training.h5"),
                ::testing::ElementsAre("replicated params/embedding", "imbalance device 4", "memory_growth device 4",
                                       "optimizer_mismatch opt_state/0/nu/layer_1/up", "near_limit device 4"));
    const json first = answer("check jax_training.h5")["findings"][0];
    EXPECT_EQ(first["array"], "params/embedding");
    EXPECT_EQ(first["bytes"], 7 * 9216 * 256 * 4);
    EXPECT_THAT(
        subjects("jax_training.h5 --replicated-mib 9.5 --imbalance-ratio 2 --growth-mib 21 --near-limit-percent 96"),
        ::testing::ElementsAre("optimizer_mismatch opt_state/0/nu/layer_1/up"));
}

TEST(Check, ExitsAsFailOnSays) {
    EXPECT_EQ(run("check faults.h5").status, 1);
    EXPECT_EQ(run("check faults.h5 --fail-on never").status, 0);
    EXPECT_EQ(run("check jax_training.h5").status, 0);
    EXPECT_EQ(run("check jax_training.h5 --fail-on warning --csv").status, 1);
    EXPECT_EQ(run("check healthy.h5 --fail-on warning").status, 0);
    EXPECT_EQ(run("check healthy.h5 --fail-on note").status, 1);
    EXPECT_THAT(run("check clean.h5 --fail-on note").out, ::testing::StartsWith("No findings"));
}

TEST(Check, HoldsARunToALimitAndToIntendedShardings) {
    EXPECT_EQ(subjects("jax_training.h5 --limit 1MiB").front(), "over_limit devices 0–7");
    EXPECT_EQ(run("check jax_training.h5 --expect ^params/.*up$=P('data','model')").status, 0);
    const TemporaryFolder folder;
    std::ofstream(folder / "rules") << "# as intended\r\n^params/embedding$=P('model')\r\n";
    EXPECT_EQ(subjects("jax_training.h5 --expect " + folder / "rules").front(), "unexpected_sharding params/embedding");
    EXPECT_EQ(run("check jax_training.h5 --expect " + folder / "rules").status, 1);
}

TEST(Summary, FitsAScreenAndAgreesWithCheck) {
    for (const std::string path : {"jax_training.h5", "torch_dtensor", "memory_gaps.h5"}) {
        const Outcome outcome = run("summary " + path);
        EXPECT_EQ(outcome.status, 0);
        EXPECT_LE(std::ranges::count(outcome.out, '\n'), 40);
        EXPECT_EQ(answer("summary " + path)["groups"], answer("check " + path)["groups"]);
    }
    EXPECT_THAT(run("summary jax_training.h5").out, HasSubstr("params/layer_{0..2}/down"));
}

TEST(Diff, SaysWhatItMatchedUnderAnotherName) {
    const json swapped = answer("diff jax_training.h5 jax_training.h5 --rename ^params/=module.params.");
    EXPECT_THAT(swapped["arrays"], ::testing::IsEmpty());
    EXPECT_THAT(swapped["renamed"], ::testing::IsEmpty()) << "each is matched with the array of its own path";
    EXPECT_THAT(run("diff jax_training.h5 jax_training.h5 --rename ^params/layer_0=params/layer_X --rename "
                    "^params/layer_1=params/layer_0")
                    .out,
                HasSubstr("matched under another name, such as params/layer_1/"));
}

TEST(Commands, RefuseBadFlagsWithStatus2) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"check clean.h5 --growth-mib -1", "--growth-mib"},
        {"check clean.h5 --imbalance-ratio nan", "--imbalance-ratio"},
        {"check clean.h5 --limit lots", "--limit"},
        {"check clean.h5 --expect (=P()", "regular expression"},
        {"diff clean.h5 clean.h5 --rename a", "--rename"},
        {"optimizer clean.h5 --json --csv", "not both"},
        {"lookup torch_embedding", "'bag0'"},
        {"lookup torch_embedding --name bag0 --bag 5", "has 5 bags"},
        {"inspect clean.h5 --spread", "needs --values"},
        {"inspect clean.h5 --values --device 99", "no device 99"}};
    for (const auto& [arguments, words] : cases) {
        const Outcome outcome = run(arguments);
        EXPECT_EQ(outcome.status, 2) << arguments;
        EXPECT_THAT(outcome.err, HasSubstr(words));
        EXPECT_EQ(outcome.out, "");
    }
}

TEST(Optimizer, ListsTheStateOfARealRun) {
    const json groups = answer("optimizer torch_fsdp")["optimizers"][0]["param_groups"];
    EXPECT_EQ(groups[0]["settings"]["betas"], json::parse("[0.9, 0.999]"));
    EXPECT_EQ(groups[0]["params"][0]["slots"], json::parse(R"(["exp_avg", "exp_avg_sq", "step"])"));
    // Two moments of f32[30,10], and a scalar step on each of the six ranks.
    EXPECT_EQ(groups[0]["params"][0]["state_bytes"], (2 * 30 * 10 + 6) * 4);
    EXPECT_THAT(run("optimizer torch_fsdp").out, HasSubstr("Parameters without state"));
    EXPECT_THAT(run("optimizer healthy.h5 --csv").out,
                HasSubstr("adam,0,w,P(),mu,\"f32[256,256]\",P(d),262144,65536\r\n"));
}

void expectLookup(const json& got, const json& want) {
    ASSERT_EQ(got["output"].size(), want["output"].size());
    for (size_t bag = 0; bag < want["output"].size(); ++bag) {
        EXPECT_THAT(got["output"][bag].get<std::vector<double>>(),
                    ::testing::Pointwise(::testing::DoubleNear(1e-5), want["output"][bag].get<std::vector<double>>()));
    }
    ASSERT_EQ(got["devices"].size(), want["devices"].size());
    for (size_t n = 0; n < want["devices"].size(); ++n)
        EXPECT_EQ(got["devices"][n]["rows_read"], want["devices"][n]["rows_read"]);
}

TEST(Lookup, GivesPyTorchsOutputs) {
    const json cases = json::parse(readFile(dataPath("torch_embedding.json")))["cases"];
    ASSERT_EQ(cases.size(), 14);
    for (const json& one : cases) {
        const std::string name = one["args"][3];
        SCOPED_TRACE(name);
        expectLookup(answer("lookup torch_embedding --name " + name), one["expect"]);
    }
}

TEST(Values, AreNullWhereAProcessIsMissing) {
    EXPECT_EQ(answer("inspect torch_dtensor --array empty_tail --values")["arrays"][0]["values"][13], 13);
    const json values = answer("inspect torch_dtensor/rank0.h5 --array empty_tail --values")["arrays"][0]["values"];
    EXPECT_EQ(values[0], 0);
    EXPECT_TRUE(values[13].is_null());
}

TEST(CheckValues, NamesTheShardWithNanAndTheChunkThatIsLost) {
    const TemporaryFolder folder;
    std::filesystem::copy(dataPath("formats/orbax_values_zarr2"), folder.path(),
                          std::filesystem::copy_options::recursive);
    std::filesystem::remove(folder / "zeros/0");
    const Outcome outcome = runProgram({"check", folder.path(), dataPath("checkpoints/views.pt"), "--values"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, ::testing::HasSubstr("2 elements on devices 1, 3, first in the shard [0:4, 3:6]"));
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex("error +gap .* the chunk zeros/0: it is missing"));
    EXPECT_THAT(outcome.out, ::testing::HasSubstr("The other capture, 'views', is not judged"));
}

TEST(CheckValues, ACheckpointCopiedWithoutThemStillPassesAndPacks) {
    const TemporaryFolder folder;
    const std::string checkpoint = dataPath("formats/orbax_plain_zarr3");
    EXPECT_EQ(runProgram({"check", checkpoint}).status, 0);
    const Outcome packed = runProgram({"pack", checkpoint, "-o", folder / "packed.h5"});
    EXPECT_EQ(packed.status, 0);
    EXPECT_THAT(packed.err, ::testing::HasSubstr("the values of 2 arrays are left out"));
}

}  // namespace
}  // namespace shardscope::test
