#include <sys/stat.h>

#include "model/core/output_file.h"
#include "tests/model/io/run/fake_run.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class Opening : public FakeRun {};

TEST_F(Opening, AFolderMeansItsFinishedHdf5FilesInNaturalOrder) {
    write("host10.h5");
    write("host2.HDF5");
    write("unnamed");
    writeBytes(folder / "unnamed", "\x89HDF\r\n\x1a\n");
    for (const char* name : {"notes.txt", ".host3.h5", "host4.h5.tmp"}) touch(name);
    std::filesystem::create_directory(folder / "nested.h5");
    const SourcePtr source = open();
    EXPECT_THAT(source->runInfo().files, ElementsAre(folder / "host2.HDF5", folder / "host10.h5", folder / "unnamed"));
    EXPECT_THAT(source->runInfo().warnings, IsEmpty());
    EXPECT_EQ(source->runInfo().title, folder.path().filename());
}

TEST_F(Opening, AFileIsReadOnceHoweverItIsNamed) {
    write("a.h5");
    std::filesystem::create_symlink("a.h5", folder / "latest.h5");
    openSource({folder / "a.h5", folder.path(), folder / "./a.h5"}, reader);
    EXPECT_THAT(takeCalls(), ElementsAre("a.h5"));
}

TEST_F(Opening, AnUnreadableFileIsAWarningOnlyInAFolderThatHasOthers) {
    EXPECT_THAT([&] { open(); }, failsWith("the folder has no HDF5 files"));
    touch("bad.h5");
    EXPECT_THAT([&] { open(); }, failsWith("bad.h5: it is damaged"));
    write("good.h5");
    EXPECT_THAT(open()->runInfo().warnings, ElementsAre(folder / "bad.h5: it is damaged"));
    EXPECT_THAT([&] { openSource({folder / "good.h5", folder / "bad.h5"}, reader); }, failsWith("bad.h5"));
}

TEST_F(Opening, ACaptureOpensWithoutAnUnreadablePart) {
    write("a.h5", {}, {{.arrays = {array("lost", {}, nullptr)}}}).capturesFail = true;
    FakeReader::File& other = write("b.h5", {}, {{.arrays = {array("kept", {}, nullptr)}}});
    EXPECT_EQ(merged()->arrays().size(), 1);
    EXPECT_THAT(merged()->capture().warnings, ElementsAre(HasSubstr("a.h5: its capture is wrong")));
    other.capturesFail = true;
    EXPECT_THAT([&] { merged(); }, failsWith("a.h5: its capture is wrong"));
}

TEST_F(Opening, CapturesAreReadOnDemandAndAFewAreKept) {
    std::vector<Capture> captures(20);
    for (size_t n = 0; n < captures.size(); ++n) captures[n].info.name = std::to_string(n);
    write("a.h5", {}, captures);
    const SourcePtr source = open();
    const MeasuredCapturePtr first = source->measuredCapture(0, {}, {});
    EXPECT_EQ(source->measuredCapture(0, {}, {}), first);
    EXPECT_THAT(takeCalls(), ElementsAre("a.h5", "a.h5:0"));
    EXPECT_NE(source->measuredCapture(0, {{"b", 2}}, {}), first);
    for (size_t n = 1; n < captures.size(); ++n) source->measuredCapture(n, {}, {});
    EXPECT_EQ(first.use_count(), 1);
}

TEST_F(Opening, ReportsProgressAndCanBeCancelled) {
    for (int n = 0; n < 40; ++n) write(fmt::format("{}.h5", n));
    std::atomic<int> finished = 0;
    openSource({folder.path()}, reader, {.onProgress = [&](double fraction) { finished += fraction == 1 ? 1 : 0; }});
    EXPECT_EQ(finished, 1);
    takeCalls();
    std::stop_source stop;
    EXPECT_THROW(openSource({folder.path()}, reader, {stop.get_token(), [&](double) { stop.request_stop(); }}),
                 Cancelled);
    EXPECT_LE(takeCalls().size(), reader->concurrency());
}

class Refreshing : public FakeRun {};

TEST_F(Refreshing, ReadsNothingWhileNoFileOfTheRunChanges) {
    write("a.h5");
    touch("bad.h5");
    const SourcePtr source = open();
    takeCalls();
    touch("train.log");
    EXPECT_EQ(refreshSource(*source), nullptr);
    EXPECT_THAT(takeCalls(), IsEmpty());
}

TEST_F(Refreshing, ReadsOnlyWhatChangedAndKeepsTheRest) {
    write("first.h5", {.devices = {{0}}}, {{.info = {"first", 1}}});
    write("log.h5");
    const SourcePtr before = open();
    const MeasuredCapturePtr first = loadCapture(*before, "first");
    takeCalls();
    write("log.h5", {.events = {{5}}});
    write("second.h5", {}, {{.info = {"second", 2}}});
    const SourcePtr after = refreshSource(*before);
    ASSERT_NE(after, nullptr);
    EXPECT_EQ(loadCapture(*after, "first"), first);
    EXPECT_THAT(takeCalls(), UnorderedElementsAre("log.h5", "second.h5"));
    EXPECT_THAT(captureNames(after), ElementsAre("first", "second"));
    EXPECT_EQ(after->runInfo().events.size(), 1);
    EXPECT_THAT(captureNames(before), ElementsAre("first"));
    EXPECT_EQ(refreshSource(*after), nullptr);
}

TEST_F(Refreshing, ACaptureTakesInALateProcessAndLosesARemovedOne) {
    write("a.h5", {}, {{.arrays = {array("w", {4}, onOneDevice(0, {4}))}}});
    SourcePtr source = open();
    EXPECT_THAT(loadCapture(*source, "")->deviceBytes(), ElementsAre(16));
    write("b.h5", {}, {{.arrays = {array("w", {4}, onOneDevice(1, {4}))}}});
    ASSERT_NE(source = refreshSource(*source), nullptr);
    EXPECT_THAT(loadCapture(*source, "")->deviceBytes(), ElementsAre(16, 16));
    std::filesystem::remove(folder / "a.h5");
    ASSERT_NE(source = refreshSource(*source), nullptr);
    EXPECT_THAT(loadCapture(*source, "")->arrays().at(0).sharding->devices(), ElementsAre(1));
}

TEST_F(Refreshing, AFileThatStopsReadingKeepsWhatItHadUntilItRecovers) {
    write("log.h5", {.events = {{5}}});
    SourcePtr source = openSource({folder / "log.h5"}, reader);
    reader->files.clear();
    touch("log.h5");
    ASSERT_NE(source = refreshSource(*source), nullptr);
    EXPECT_EQ(source->runInfo().events.size(), 1);
    EXPECT_THAT(source->runInfo().warnings, ElementsAre(HasSubstr("it is damaged")));
    write("log.h5", {.events = {{5}, {6}}});
    ASSERT_NE(source = refreshSource(*source), nullptr);
    EXPECT_EQ(source->runInfo().events.size(), 2);
    EXPECT_THAT(source->runInfo().warnings, IsEmpty());
}

TEST(Recognising, SaysWhatAFileIsWhenItCannotBeOpened) {
    const TemporaryFolder folder;
    const auto opening = [&](const std::string& name, const std::optional<std::string>& bytes) {
        if (bytes) writeBytes(folder / name, *bytes);
        return [path = folder / name] { openSource({path}, directReader()); };
    };
    EXPECT_THAT(opening("absent.h5", {}), failsWith("absent.h5: No such file"));
    EXPECT_THAT(opening("zero.h5", ""), failsWith("zero.h5: it is empty"));
    EXPECT_THAT(opening("zero.onnx", ""), failsWith("empty"));
    EXPECT_THAT(opening("notes.h5", "hello"), failsWith("notes.h5: it is not an HDF5 file"));
    EXPECT_THAT(opening("pointer.h5", "version https://git-lfs.github.com/spec/v1\n"), failsWith("git lfs pull"));
    EXPECT_THAT(opening("text.h5", "\x89HDF\n\x1a\n"), failsWith("copy as text"));
    EXPECT_THAT(opening("model.zip", "PK\3\4 metadata.json"), failsWith("unpack it"));
    EXPECT_THAT(opening("model.pt", "?"), failsWith("python -m shardscope convert " + folder / "model.pt -o out.h5"));
    EXPECT_THAT(opening("it's.pt", "?"), failsWith("convert \"" + folder / "it's.pt\" -o"));
    EXPECT_THAT(opening("cut.bin", "PK\3\4 archive/data.pkl"), failsWith("zip archive is damaged or cut short"));
    EXPECT_THAT(opening("lfs.safetensors", "version https://git-lfs.github.com/spec/v1\n"), failsWith("git lfs pull"));
    EXPECT_THAT(opening("model.gguf", "GGUF\3"), failsWith("GGUF model"));
    EXPECT_THAT(opening("checkpoint_7", "\x81\xa6params"), failsWith("Flax checkpoint"));
    ASSERT_EQ(mkfifo((folder / "pipe.h5").c_str(), 0600), 0);
    EXPECT_THAT(opening("pipe.h5", {}), failsWith("it is a pipe"));
}

TEST(Recognising, GoesByContentBeforeName) {
    const TemporaryFolder folder;
    std::filesystem::copy_file(dataPath("clean.h5"), folder / "model.onnx");
    EXPECT_EQ(loadCapture(*openSource({folder / "model.onnx"}, directReader()), "")->arrays().size(), 2);
}

}  // namespace
}  // namespace shardscope::test
