#include <cstring>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "model/analysis/values/value_reader.h"
#include "model/core/output_file.h"
#include "model/data/checkpoint_facts.h"
#include "model/io/formats/hdf5/keras.h"
#include "model/io/input/stored_tensor.h"
#include "model/io/run/open.h"
#include "tests/model/io/formats/samples.h"

namespace shardscope::test {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

nlohmann::json torchAnswers(const std::string& group) {
    return nlohmann::json::parse(readFile(dataPath("checkpoints/answers.json"))).at(group);
}

struct OpenCheckpoint {
    explicit OpenCheckpoint(const std::string& path) : source(openSource({path}, directReader())) {}

    const Array& operator[](const std::string& path) const { return measured->arrays()[measured->require(path)]; }

    std::vector<double> values(const Array& array) const {
        std::vector<double> all;
        const auto add = [&](const auto& numbers) {
            for (const auto number : numbers) all.push_back(toReal(number));
        };
        std::visit(add, ValueReader(*source, array).read(wholeBox(array.shape)).numbers);
        return all;
    }

    void expectAsTorchSays(const nlohmann::json& answers) const {
        for (const auto& entry : answers.items()) {
            const Array& array = (*this)[entry.key()];
            EXPECT_EQ(array.dtype.name, entry.value()["dtype"].get<std::string>()) << array.path;
            EXPECT_EQ(array.shape, entry.value()["shape"].get<Shape>()) << array.path;
            EXPECT_EQ(values(array), entry.value()["values"].get<std::vector<double>>()) << array.path;
        }
    }

    SourcePtr source;
    MeasuredCapturePtr measured = loadCapture(*source, "");
};

ShardList boxesHeld(const nlohmann::json& answer) {
    ShardList held;
    for (const auto& ends : answer["boxes"]) {
        Box box;
        for (const auto& range : ends) box.push_back({range[0], range[1]});
        held.emplace_back(DeviceId(held.size()), box);
    }
    return held;
}

class Checkpoints : public ::testing::Test {
protected:
    std::string copyOf(const std::string& name, const std::string& as = "copy") const {
        fs::copy(dataPath("checkpoints/" + name), folder / as, fs::copy_options::recursive);
        return folder / as;
    }

    TemporaryFolder folder;
};

TEST_F(Checkpoints, WhereEveryRankSavesItsShardsTheyAreTheOnesItHeld) {
    const nlohmann::json answers = torchAnswers("spread");
    for (const std::string name : {"dtensors", "dcp_by_rank"}) {
        const OpenCheckpoint saved(dataPath("checkpoints/" + name));
        saved.expectAsTorchSays(answers);
        for (const auto& entry : answers.items())
            EXPECT_EQ(shardListOf(saved[entry.key()]), boxesHeld(entry.value())) << name;
    }
    EXPECT_NE(OpenCheckpoint(dataPath("checkpoints/dtensors"))["strided"].sharding->onMesh(), nullptr);
}

TEST_F(Checkpoints, AChunkThatSeveralHeldIsOnTheOneThatWroteIt) {
    const nlohmann::json answers = torchAnswers("spread");
    for (const std::string name : {"dcp", "dcp_zstd", "safetensors_by_rank"}) {
        const OpenCheckpoint saved(dataPath("checkpoints/" + name));
        saved.expectAsTorchSays(answers);
        for (const auto& entry : answers.items()) {
            EXPECT_THAT(shardListOf(saved[entry.key()]), ::testing::IsSubsetOf(boxesHeld(entry.value()))) << name;
        }
        EXPECT_EQ(shardListOf(saved["copied"]).size(), 2);
        EXPECT_TRUE(std::ranges::all_of(saved.measured->devices(), isWritingRank));
    }
}

TEST_F(Checkpoints, EachRanksCopyOfAChunkIsItsOwn) {
    const OpenCheckpoint saved(dataPath("checkpoints/dcp_by_rank"));
    std::set<std::string> members;
    for (const Buffer& buffer : saved.source->buffers(saved["copied"], {})) members.insert(buffer.location.member);
    EXPECT_EQ(members.size(), 4);
}

TEST_F(Checkpoints, AnAbsentOrShortDataFileIsNamed) {
    const std::string copy = copyOf("dcp");
    fs::resize_file(copy + "/__2_0.distcp", 10);
    fs::remove(copy + "/__3_0.distcp");
    const OpenCheckpoint saved(copy);
    EXPECT_THAT(
        saved.measured->capture().unread,
        ::testing::UnorderedElementsAre(HasSubstr("__2_0.distcp is cut short"), HasSubstr("__3_0.distcp is absent")));
    EXPECT_TRUE(hasLostData(saved["grid"]));
    EXPECT_THAT([&] { saved.values(saved["grid"]); }, failsWith(".distcp"));
}

TEST_F(Checkpoints, StepsAreCapturesAndAnUnfinishedOneIsNamed) {
    copyOf("dcp", "step-100");
    copyOf("dcp", "step-20");
    fs::remove(copyOf("dcp", "step-120") + "/.metadata");
    const OpenCheckpoint saved(folder.path());
    EXPECT_EQ(saved.source->runInfo().captures.size(), 2);
    EXPECT_EQ(saved.measured->capture().info.step, 100);
    EXPECT_THAT(saved.source->runInfo().unread, ElementsAre(HasSubstr("step-120: the checkpoint has no .metadata")));
    EXPECT_EQ(OpenCheckpoint(folder / "step-20/__1_0.distcp").measured->arrays().size(), 4);
}

TEST_F(Checkpoints, ARankWhoseFileIsAbsentIsMissing) {
    const std::string copy = copyOf("dtensors");
    fs::remove(copy + "/model_rank_2.pt");
    const OpenCheckpoint saved(copy);
    EXPECT_THAT(saved.measured->capture().processes, ElementsAre(0, 1, 3));
    EXPECT_EQ(saved.measured->capture().processCount, 4);
}

TEST_F(Checkpoints, ViewsHaveTheirValuesAndStoragesCountOnce) {
    nlohmann::json answers = torchAnswers("views");
    const OpenCheckpoint saved(dataPath("checkpoints/views.pt"));
    saved.expectAsTorchSays(answers);
    EXPECT_THAT(saved.measured->deviceBytes(), ElementsAre(torchAnswers("views_storage_bytes").get<int64_t>()));
    answers.erase("small");
    OpenCheckpoint(dataPath("checkpoints/views_old_form.pt")).expectAsTorchSays(answers);
}

TEST_F(Checkpoints, ModulesOptimizersAndUnknownClassesShowTheirTensors) {
    const OpenCheckpoint saved(dataPath("checkpoints/training.pt"));
    EXPECT_EQ(saved["optimizer/state/1/exp_avg"].owner, saved.measured->require("model/0.bias"));
    EXPECT_THAT(saved.values(saved["extras/scale"]), ElementsAre(1, 1));
}

TEST_F(Checkpoints, AnOptimizerAloneIsStateAndAStorageWithoutATensorIsMissed) {
    const OpenCheckpoint saved(dataPath("checkpoints/optimizer.pt"));
    EXPECT_EQ(saved["state/0/exp_avg"].role, Role::Optimizer);
    EXPECT_THAT(saved.measured->capture().warnings, ElementsAre(HasSubstr("1 storage is left out")));
    for (const std::string name : {"dtensors", "views.pt", "views_old_form.pt"})
        EXPECT_THAT(OpenCheckpoint(dataPath("checkpoints/" + name)).measured->capture().warnings, IsEmpty()) << name;
}

TEST_F(Checkpoints, AFolderAboveCheckpointsNamesOne) {
    copyOf("hugging_face", "checkpoint-500");
    EXPECT_THAT([&] { OpenCheckpoint{folder.path()}; }, failsWith("such as " + folder / "checkpoint-500"));
}

TEST_F(Checkpoints, AHuggingFaceModelIsOneCaptureThatMissesNothingSilently) {
    const std::string copy = copyOf("hugging_face");
    OpenCheckpoint(copy).expectAsTorchSays(torchAnswers("hugging_face"));
    EXPECT_THAT(OpenCheckpoint(copy).measured->capture().unread, IsEmpty());
    fs::remove(copy + "/model-00002-of-00002.safetensors");
    EXPECT_TRUE(hasLostData(OpenCheckpoint(copy)["b.weight"]));
    fs::remove(copy + "/model.safetensors.index.json");
    EXPECT_THAT(OpenCheckpoint(copy).measured->capture().unread, Contains(HasSubstr("of the 2 files")));
    const std::string first = copy + "/model-00001-of-00002.safetensors";
    fs::resize_file(first, fs::file_size(first) - 1);
    EXPECT_TRUE(hasLostData(OpenCheckpoint(first)["a.weight"]));
}

TEST_F(Checkpoints, AKerasArchiveIsReadInPlaceWithItsOptimizer) {
    const OpenCheckpoint saved(dataPath("checkpoints/model.keras"));
    EXPECT_THAT(saved.values(saved["layers/dense/vars/1"]), ElementsAre(0, 1, 2));
    int64_t stateBytes = 0;
    for (ArrayRow row = 0; row < saved.measured->arrays().size(); ++row) {
        if (saved.measured->arrays()[row].role == Role::Optimizer) stateBytes += saved.measured->footprint(row).bytes;
    }
    // Keras reports this for the optimizer's variables.
    EXPECT_EQ(stateBytes, 220);
}

TEST_F(Checkpoints, NumberedKerasStateHasTheOwnersThatKerasGaveIt) {
    const OpenCheckpoint saved(dataPath("checkpoints/attention.weights.h5"));
    nlohmann::json links;
    for (const Array& array : saved.measured->arrays()) {
        if (array.owner >= 0) links[array.path] = {saved.measured->arrays()[array.owner].path, array.slot};
    }
    EXPECT_EQ(links, nlohmann::json::parse(readFile(dataPath("checkpoints/attention.json"))));
    EXPECT_THAT(saved.measured->capture().warnings, ElementsAre(HasSubstr("by order and shape, except")));
}

TEST_F(Checkpoints, KerasWeightsInSeveralFilesAreOneModel) {
    const std::string copy = copyOf("keras_split");
    EXPECT_THAT(OpenCheckpoint(copy).measured->deviceBytes(), ElementsAre(4 * (5 * 3 + 3 + 3 * 2 + 2)));
    fs::remove(copy + "/net_00001.weights.h5");
    EXPECT_TRUE(OpenCheckpoint(copy).source->runInfo().lacksProcesses());
}

TEST(Keras2, StateIsLinkedByEitherOrderOfItsName) {
    Capture capture{.arrays = {{.path = "model_weights/dense/dense/kernel:0"},
                               {.path = "optimizer_weights/Adam/dense/kernel/m:0"},
                               {.path = "optimizer_weights/Adam/v/dense/kernel:0"},
                               {.path = "optimizer_weights/Adam/iter:0"}}};
    h5::markKerasOptimizer(capture);
    std::vector<std::pair<int64_t, std::string>> links;
    links.reserve(capture.arrays.size());
    for (const Array& array : capture.arrays) links.emplace_back(array.owner, array.slot);
    EXPECT_THAT(links, ElementsAre(std::pair(-1, ""), std::pair(0, "m"), std::pair(0, "v"), std::pair(-1, "")));
}

TEST_F(Checkpoints, ZarrFoldersOpenWithoutOrbaxsMetadata) {
    fs::create_directories(folder / "model/kernel");
    writeBytes(folder / "model/kernel/.zarray", R"({"shape": [8, 6], "dtype": "<f2"})");
    EXPECT_EQ(OpenCheckpoint(folder.path())["model/kernel"].typeLabel(), "f16[8,6]");
}

TEST_F(Checkpoints, OrbaxArraysInMsgpackAreListedOrMissed) {
    writeBytes(folder / "_METADATA", R"({"tree_metadata": {"a": {"key_metadata": [{"key": "bias"}],
        "value_metadata": {"value_type": "np.ndarray", "skip_deserialize": true}}}})");
    EXPECT_THAT(OpenCheckpoint(folder.path()).measured->capture().warnings,
                ElementsAre(HasSubstr("'bias' is left out")));
    const auto parts = nlohmann::json::to_msgpack({{2}, "int8", nlohmann::json::binary({7, 9})});
    const auto tree = nlohmann::json::to_msgpack({{"bias", nlohmann::json::binary(parts, 1)}});
    writeBytes(folder / "checkpoint", std::string(tree.begin(), tree.end()));
    const OpenCheckpoint saved(folder.path());
    EXPECT_EQ(saved["bias"].typeLabel(), "s8[2]");
    EXPECT_THAT(saved.values(saved["bias"]), ElementsAre(7, 9));
}

TEST_F(Checkpoints, AnOrbaxStepWithoutItsCommitMarkIsUnfinished) {
    const std::string manager = copyOfSample("orbax_manager", folder);
    writeBytes(manager + "/9/commit_success.txt", "done");
    const OpenCheckpoint saved(manager);
    EXPECT_EQ(saved.measured->capture().info.step, 9);
    EXPECT_THAT(saved.source->runInfo().warnings, ElementsAre(HasSubstr("10: this checkpoint is unfinished")));
}

TEST_F(Checkpoints, DamageIsContained) {
    const std::string dcp = copyOf("dcp");
    expectDamageIsContained(dcp, dcp + "/.metadata");
    const std::string rank = copyOf("dtensors/model_rank_1.pt", "rank.pt");
    expectDamageIsContained(rank, rank);
}

TEST_F(Checkpoints, AnyRegionOfAnyStridesIsRead) {
    std::vector<int32_t> numbers(200'000);
    std::iota(numbers.begin(), numbers.end(), 0);
    writeBytes(folder / "raw", {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(int32_t)});
    Random random(3);
    for (int round = 0; round < 200; ++round) {
        StoredTensor tensor{folder / "raw", 8, *knownDtype("int32")};
        Box region;
        for (int64_t axis = between(random, 0, 3); axis > 0; --axis) {
            tensor.shape.push_back(between(random, 1, 6));
            tensor.strides.push_back(between(random, 0, round % 3 == 0 ? 3 : 10'000));
            const int64_t start = between(random, 0, tensor.shape.back() - 1);
            region.push_back({start, between(random, start + 1, tensor.shape.back())});
        }
        if (round % 4 == 0) tensor.strides = rowMajorStrides(tensor.shape);
        std::vector<int32_t> expected;
        forEachIndex(region, [&](const Shape& index) {
            expected.push_back(std::inner_product(index.begin(), index.end(), tensor.strides.begin(), int64_t{2}));
        });
        std::vector<int32_t> found(expected.size());
        std::memcpy(found.data(), readStored(tensor, region, {}).bytes.data(), found.size() * sizeof(int32_t));
        ASSERT_EQ(found, expected) << "round " << round;
    }
}

}  // namespace
}  // namespace shardscope::test
