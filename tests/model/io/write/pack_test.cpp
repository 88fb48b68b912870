#include "model/io/write/pack.h"

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <numeric>

#include "model/core/output_file.h"
#include "model/io/hdf5/new_object.h"
#include "model/io/write/function_map.h"
#include "model/sharding/unite.h"
#include "tests/model/io/write/answers.h"
#include "tests/support/hdf5/editor.h"
#include "tests/support/program.h"

namespace shardscope::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Pack : public ::testing::Test {
protected:
    SourcePtr packed(const Source& source) const {
        pack(source, target);
        return openDirectly(target);
    }
    void expectSameAnswers(const Source& source, const Bindings& bindings = {}) const {
        EXPECT_THAT(answersOf(*packed(source), bindings), ::testing::ContainerEq(answersOf(source, bindings)));
    }
    /// A run whose files are the samples with these names.
    std::string runOf(const std::vector<std::string>& names) const {
        fs::create_directory(inputs / "run");
        for (size_t n = 0; n < names.size(); ++n) fs::copy(dataPath(names[n]), inputs / fmt::format("run/{}.h5", n));
        return inputs / "run";
    }

    TemporaryFolder inputs;
    TemporaryFolder folder;
    const std::string target = folder / "packed.h5";
};

TEST_F(Pack, WhateverOpensGivesTheSameAnswers) {
    for (const std::string name :
         {"faults.h5", "jax_pmap.h5", "jax_training.h5", "memory_gaps.h5", "tables.h5", "tf_dtensor.h5",
          "torch_dtensor", "torch_embedding", "torch_fsdp", "formats/functions_jax0.6.2", "formats/functions_jax0.10.2",
          "formats/orbax_manager", "formats/orbax_default", "formats/sharded_dense.onnx", "formats/types.onnx"}) {
        SCOPED_TRACE(name);
        expectSameAnswers(*openDirectly(dataPath(name)));
    }
}

TEST_F(Pack, SymbolsCanBeBoundAgain) {
    const SourcePtr map = openDirectly(dataPath("formats/functions_jax0.10.2"));
    expectSameAnswers(*map, {{"b", 11}});
    pack(*map, target, {{"b", 7}});
    EXPECT_EQ(loadCapture(*openDirectly(target), "apply")->capture().bindings.at("b"), 7);
}

TEST_F(Pack, MissingProcessesStayMissing) {
    const SourcePtr run = openDirectly(runOf({"torch_dtensor/rank0.h5", "torch_dtensor/rank4.h5"}));
    expectSameAnswers(*run);
    const SourcePtr one = openDirectly(target);
    EXPECT_THAT(one->runInfo().processes, ElementsAre(0, 4));
    EXPECT_TRUE(one->runInfo().lacksProcesses());
}

TEST_F(Pack, KeepsEachLogAndItsDroppedRows) {
    fs::create_directory(inputs / "run");
    for (const int64_t process : {0, 1, 2}) {
        // The last is too long to be read at opening, and is scanned where it lies.
        const int64_t rows = process < 2 ? 3 : 100'000;
        std::vector<double> times;
        std::vector<int64_t> current;
        std::vector<uint64_t> check;
        for (int64_t row = 0; row < rows; ++row) {
            times.push_back(static_cast<double>(1000 - 10 * process + row));
            current.insert(current.end(), {row, process});
            check.push_back(row == 1 ? 0 : 1 + row + process);
        }
        h5::NewObject::writeFile(inputs / fmt::format("run/{}.h5", process), [&](const h5::NewObject& root) {
            root.setText("format", "shardscope");
            root.setInteger("version", 1);
            root.addNumbers("devices/id", Shape());
            root.addTexts("devices/name", {});
            const h5::NewObject memory = root.addGroup("memory");
            memory.setText("source", process == 0 ? "arrays" : "allocator");
            memory.addNumbers("device", Shape{process, 9});
            memory.addNumbers("time", times);
            memory.addNumbers("current", current, {rows, 2});
            memory.addNumbers("check", check);
        });
    }
    const SourcePtr run = openSource({inputs / "run"}, isolatedReader(programPath()));
    expectSameAnswers(*run);
    EXPECT_EQ(openDirectly(target)->timeline({}, {}).find(9)->totals.samples, 2 + 2 + 99'999);
    EXPECT_THAT(pack(*run, inputs / "run/all.h5"), ::testing::Contains(HasSubstr("move it out of the run's folder")));
}

TEST_F(Pack, ReadsLogsOnlyThroughTheReaderThatContainsDamage) {
    struct CrashesOnColumns : Reader {
        CallResult answer(const Call& call, const Job& job) override {
            if (const auto* list = std::get_if<ListFile>(&call)) return real->ask(ListFile{list->at}, job);
            if (std::holds_alternative<ReadSamples>(call)) fail("{}: reading it crashed", locationOf(call).member);
            return real->answer(call, job);
        }
        ReaderPtr real = directReader();
    };
    const SourcePtr run = openSource({runOf({"memory_gaps.h5"})}, std::make_shared<CrashesOnColumns>());
    EXPECT_THAT([&] { pack(*run, target); }, failsWith("/memory: reading it crashed"));
}

TEST_F(Pack, KeepsWhatOneProcessCannotWrite) {
    const auto partialOn = [](std::vector<DeviceId> ids) {
        const auto size = std::ssize(ids) / 2;
        return onMesh(makeMesh("same name", {"sum", "rows"}, {2, size}, std::move(ids)), {{"rows"}}, Split::Block,
                      {"sum"});
    };
    Capture capture{.info = {.name = "c"}};
    capture.arrays = {array("united", {4}, unite({partialOn({0, 1}), partialOn({2, 3, 4, 5})}, {4})),
                      array("a", {4}, partialOn({0, 1})),
                      array("b", {4}, partialOn({1, 0})),
                      array("batch@3", {2}, onOneDevice(3, {2})),
                      {.path = "names", .dtype = {"string", 0}, .shape = {2}},
                      {.path = "null", .dtype = {"int24", 24}, .hasShape = false}};
    capture.arrays[3].local = true;
    capture.stats = {{.array = 1, .device = 0, .checksum = UINT64_MAX}, {.array = 1, .device = 1, .min = NAN}};
    MemorySource source(devices(6));
    source.editRunInfo().title = "Grüße";
    capture.arrays[0].values.emplace_back();
    source.addValues<float>(capture.arrays[0], [](DeviceId device, int32_t, const Shape& at) {
        return static_cast<float>(device * 10 + at[0]);
    });
    source.addCapture(capture);
    ASSERT_FALSE(capture.arrays[0].sharding->boxes()->pending.empty());
    expectSameAnswers(source);
}

TEST_F(Pack, KeepsRandomLayoutsAndTheirValues) {
    Random random(3);
    MemorySource source(devices(40));
    source.editRunInfo().title = "random";
    Capture capture{.info = {.name = "c"}};
    for (int n = 0; n < 40; ++n) {
        const Shape shape = randomShape(random, n % 4);
        Array& one =
            capture.arrays.emplace_back(array(std::to_string(n), shape, randomSharding(random, shape), "int16"));
        one.values.emplace_back();
        source.addValues<int16_t>(one, [&](DeviceId, int32_t, const Shape&) { return static_cast<int16_t>(random()); });
    }
    source.addCapture(capture);
    EXPECT_THAT(answersOf(*packed(source)), ::testing::UnorderedElementsAreArray(answersOf(source)));
}

TEST_F(Pack, AnOrdinaryFileKeepsItsValuesAndSaysWhatIsLeftOut) {
    std::vector<int64_t> large(2'200'000);
    std::iota(large.begin(), large.end(), 0);
    h5::NewObject::writeFile(inputs / "plain.h5", [&](const h5::NewObject& root) {
        root.addNumbers("large", large, {2, 1100, 1000});
        root.addTexts("names", std::vector<std::string>{"a", "b"});
    });
    EXPECT_THAT(pack(*openDirectly(inputs / "plain.h5"), target),
                ElementsAre(HasSubstr("1 array are left out, such as 'names'")));
    const SourcePtr copy = openDirectly(target);
    const MeasuredCapturePtr measured = loadCapture(*copy, "");
    const Array& first = measured->arrays().at(0);
    const RawBlock block = copy->read(first, copy->buffers(first, {}).at(0), wholeBox(first.shape), {});
    ASSERT_EQ(block.bytes.size(), large.size() * 8);
    EXPECT_EQ(std::memcmp(block.bytes.data(), large.data(), block.bytes.size()), 0);
    EXPECT_EQ(measured->arrays().at(1).typeLabel(), "string[2]");
}

/// `chunked` holds 0 … 11 in chunks of 2 × 3, and `virtual` has two copies of it, the second from an absent file.
void writeChunkedAndVirtual(const std::string& path, const std::string& sourcePath) {
    const Editor source(sourcePath);
    std::array<int, 12> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    H5Dwrite(source.dataset("chunked", H5T_STD_I16BE, {3, 4}, nullptr, chunked({2, 3})), H5T_NATIVE_INT, H5S_ALL,
             H5S_ALL, H5P_DEFAULT, numbers.data());
    const h5::Handle whole = dataspace({6, 4});
    const h5::Handle mapped(H5Pcreate(H5P_DATASET_CREATE));
    for (const hsize_t row : {0, 3}) {
        H5Sselect_hyperslab(whole, H5S_SELECT_SET, std::array<hsize_t, 2>{row, 0}.data(), nullptr,
                            std::array<hsize_t, 2>{3, 4}.data(), nullptr);
        H5Pset_virtual(mapped, whole, row == 0 ? fs::path(sourcePath).filename().c_str() : "absent.h5", "chunked",
                       dataspace({3, 4}));
    }
    Editor(path).dataset("virtual", H5T_STD_I16BE, {6, 4}, nullptr, mapped);
}

TEST_F(Pack, ChunksAndVirtualSourcesStayShards) {
    writeChunkedAndVirtual(inputs / "virtual.h5", inputs / "chunked.h5");
    for (const char* name : {"chunked.h5", "virtual.h5"}) {
        const SourcePtr before = openDirectly(inputs / name);
        const SourcePtr after = packed(*before);
        const Array original = loadCapture(*before, "")->arrays().at(0);
        const Array copy = loadCapture(*after, "")->arrays().at(0);
        EXPECT_EQ(shardsText(copy), shardsText(original));
        EXPECT_EQ(valuesText(*after, copy), valuesText(*before, original));
        EXPECT_THAT(valuesText(*after, copy), ::testing::StartsWith("0 1 2 3 4 5 6 7 8 9 10 11 "));
    }
    EXPECT_THAT([&] { pack(*openDirectly(inputs / "virtual.h5"), inputs / "chunked.h5"); },
                failsWith("one of the inputs"));
}

TEST_F(Pack, ValuesThatNoDiskHoldsAreRefusedAtOnceOrLeftOut) {
    Array vast = array("vast", {int64_t{1} << 55}, onMesh(mesh({{"x", 2}}), {{"x"}}));
    vast.values.emplace_back();
    MemorySource source;
    source.addBuffer("vast", {.box = {{0, int64_t{1} << 54}}}, {});
    source.addCapture({.arrays = {vast}});
    EXPECT_THAT([&] { pack(source, target); }, failsWith("its 64 PiB are over the limit of the disk"));
    pack(source, target, {}, {}, PackedValues::LeftOut);
    EXPECT_EQ(shardsText(loadCapture(*openDirectly(target), "")->arrays().at(0)), shardsText(vast));
}

TEST_F(Pack, NeverReplacesAnInput) {
    const std::string run = runOf({"clean.h5"});
    fs::create_symlink(run + "/0.h5", inputs / "link.h5");
    for (const std::string& input : {run + "/0.h5", inputs / "link.h5"}) {
        EXPECT_THAT([&] { pack(*openDirectly(run), input); }, failsWith("one of the inputs"));
    }
    EXPECT_THAT([&] { pack(*openDirectly(run), folder.path()); }, failsWith("it is a folder"));
    fs::copy(dataPath("formats/orbax_default"), inputs / "orbax", fs::copy_options::recursive);
    EXPECT_THAT([&] { pack(*openDirectly(inputs / "orbax"), inputs / "orbax/_sharding"); },
                failsWith("one of the inputs"));
    EXPECT_EQ(readFile(run + "/0.h5"), readFile(dataPath("clean.h5")));
}

TEST_F(Pack, NeverReplacesAFileThatHoldsAnInputsValues) {
    for (const char* name : {"types.onnx", "types.data"}) fs::copy(dataPath("formats") + "/" + name, inputs / name);
    writeBytes(inputs / "raw.bin", "a");
    {
        const Editor file(inputs / "raw.h5");
        const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
        H5Pset_external(creation, "raw.bin", 0, 1);
        file.dataset("x", H5T_NATIVE_UINT8, {}, nullptr, creation);
    }
    for (const auto& files : {std::pair("types.onnx", "types.data"), std::pair("raw.h5", "raw.bin")}) {
        EXPECT_THAT([&] { pack(*openDirectly(inputs / files.first), inputs / files.second); },
                    failsWith("one of the inputs"));
    }
}

TEST_F(Pack, CancellingLeavesTheOldFile) {
    writeBytes(target, "old");
    std::stop_source stop;
    const Job job{stop.get_token(), [&](double) { stop.request_stop(); }};
    EXPECT_THROW(pack(*openDirectly(dataPath("torch_dtensor")), target, {}, job), Cancelled);
    EXPECT_EQ(readFile(target), "old");
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("packed.h5"));
}

TEST_F(Pack, AFullDiskLeavesNothing) {
    const auto packWithLittleRoom = [&] {
        std::signal(SIGXFSZ, SIG_IGN);
        const rlimit room{8192, 8192};
        setrlimit(RLIMIT_FSIZE, &room);
        try {
            pack(*openDirectly(dataPath("torch_dtensor")), target);
        } catch (const Error& error) {
            std::fputs(error.what(), stderr);
        }
        std::_Exit(0);
    };
    EXPECT_EXIT(packWithLittleRoom(), ::testing::ExitedWithCode(0), "cannot write .*packed.h5: .*File too large");
    EXPECT_THAT(namesIn(folder.path()), IsEmpty());
}

TEST_F(Pack, SavesOneCaptureWithoutValues) {
    const SourcePtr source = openDirectly(dataPath("torch_embedding"));
    const MeasuredCapturePtr before = loadCapture(*source, "");
    saveCapture(before, source.get(), target);
    const SourcePtr saved = openDirectly(target);
    const MeasuredCapturePtr after = loadCapture(*saved, "");
    EXPECT_EQ(after->deviceBytes(), before->deviceBytes());
    EXPECT_EQ(shardsText(after->arrays().at(0)), shardsText(before->arrays().at(0)));
    EXPECT_THAT(after->arrays().at(0).values, IsEmpty());
    EXPECT_EQ(after->capture().lookups.size(), before->capture().lookups.size());
    EXPECT_FALSE(saved->runInfo().lacksProcesses());

    saveCapture(measured({array("w", {8}, onMesh(mesh({{"x", 4}}), {{"x"}}))}), nullptr, target);
    EXPECT_THAT(loadCapture(*openDirectly(target), "")->deviceBytes(), ElementsAre(8, 8, 8, 8));
}

TEST_F(Pack, AFunctionMapComesBackByteForByte) {
    for (const std::string name : {"functions_jax0.6.2", "functions_jax0.10.2"}) {
        const fs::path original = dataPath("formats/" + name);
        EXPECT_EQ(writeFunctionMap(*packed(*openDirectly(original)), folder / name).size(), 2);
        ASSERT_EQ(namesIn(folder / name), namesIn(original));
        for (const std::string& file : namesIn(original))
            EXPECT_EQ(readFile(folder.path() / name / file), readFile(original / file));
    }
}

TEST_F(Pack, AFunctionMapNeedsANewFolderAndFunctions) {
    const SourcePtr map = openDirectly(dataPath("formats/functions_jax0.6.2"));
    EXPECT_THAT([&] { writeFunctionMap(*map, folder.path()); }, failsWith("already exists"));
    EXPECT_THAT([&] { writeFunctionMap(*openDirectly(dataPath("clean.h5")), folder / "map"); },
                failsWith("no exported function"));
    EXPECT_THAT(namesIn(folder.path()), IsEmpty());
}

TEST_F(Pack, AKeyThatWouldLeaveTheFolderWritesNothing) {
    for (const std::string& key :
         {std::string("../up"), folder / "absolute", std::string("a\\b"), std::string("a\0b", 3), std::string()}) {
        MemorySource source;
        source.addFunctionBytes("bytes", "abc");
        const Function function{.serialized = Location{.member = "bytes"}};
        source.addCapture({.info = {.name = "fine"}, .function = function});
        source.addCapture({.info = {.name = key}, .function = function});
        EXPECT_THAT([&] { writeFunctionMap(source, folder / "map"); }, failsWith("no plain file name"));
        EXPECT_THAT(namesIn(folder.path()), IsEmpty());
    }
}

TEST_F(Pack, LeavesOutTheValuesOfAnArrayThatLacksALaterChunk) {
    fs::copy(dataPath("formats/orbax_values_zarr2"), inputs / "saved", fs::copy_options::recursive);
    fs::remove(inputs / "saved/kernel/1.1");
    EXPECT_THAT(pack(*openDirectly(inputs / "saved"), target), ElementsAre(HasSubstr("kernel/1.1")));
    const MeasuredCapturePtr capture = loadCapture(*openDirectly(target), "");
    EXPECT_THAT(capture->arrays()[capture->require("kernel")].values, IsEmpty());
}

TEST_F(Pack, NeverMovesACheckpointOntoARecordingsDevices) {
    const Outcome outcome =
        runProgram({"pack", dataPath("jax_training.h5"), dataPath("checkpoints/training.pt"), "-o", target});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("on its own"));
}

}  // namespace
}  // namespace shardscope::test
