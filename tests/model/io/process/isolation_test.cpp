#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <numeric>
#include <thread>

#include "model/io/process/isolated_reader.h"
#include "model/io/process/server.h"
#include "tests/support/builders.h"

namespace shardscope::test {
namespace {

using namespace std::chrono_literals;
using isolation::Child;

constexpr auto allowedSpinning = 200ms;

/// Misbehaves as the path says, and otherwise tells which process it is.
class ScriptedReader : public ReaderOf<ScriptedReader> {
public:
    FileIndex read(const ListFile& call, const Job& job) {
        const std::string& path = call.at.file;
        if (path == "kill" || corrupted_) std::raise(SIGKILL);
        if (path == "crash") std::abort();
        if (path == "throw") throw std::out_of_range("no such row");
        corrupted_ = path == "corrupt";
        if (path == "refuse") fail("refuse: /member: the cause");
        if (path == "sleep") pause();
        if (path == "hoard") hoard_.resize(size_t{2} << 30);
        for (volatile bool spinning = path == "spin"; spinning;) {
        }
        const clock_t done = std::clock() + 3 * allowedSpinning.count() * CLOCKS_PER_SEC / 1000;
        while (path == "endless" || (path == "long" && std::clock() < done)) job.report(0.5);
        return {.title = std::to_string(getpid())};
    }

    Capture read(const ReadCapture& call, const Job& /*job*/) {
        const ShardingPtr sharding = onMesh(mesh({{"x", 300}}), {{"x"}});
        Capture capture{.bindings = call.bindings};
        for (size_t n = 0; n < 3000; ++n) capture.arrays.push_back(array(call.at.member.substr(0, n), {600}, sharding));
        return capture;
    }

    RawBlock read(const ReadBlock& call, const Job& /*job*/) {
        RawBlock block{call.dtype, std::vector<uint8_t>(volume(call.region))};
        std::iota(block.bytes.begin(), block.bytes.end(), 0);
        return block;
    }

private:
    bool corrupted_ = false;
    std::string hoard_;
};

std::unique_ptr<Child> scriptedChild() {
    return Child::fork([] {
        ScriptedReader reader;
        isolation::serve(reader, {.spinning = allowedSpinning, .memoryBytes = int64_t{1} << 30});
    });
}

class Isolation : public ::testing::Test {
protected:
    pid_t read(const std::string& path, const Job& job = {}) {
        return std::stoi(reader->ask(ListFile{{.file = path}}, job).title);
    }
    void expectContained(const std::string& path, const std::string& words) {
        const pid_t before = read("fine");
        EXPECT_THAT([&] { read(path); }, failsWith(path + ": " + words));
        EXPECT_EQ(waitpid(before, nullptr, WNOHANG), -1) << "the child should be gone, and no zombie";
        EXPECT_NE(read("fine"), before);
    }

    std::shared_ptr<Reader> reader = isolation::makeIsolatedReader(scriptedChild);
};

TEST_F(Isolation, OneChildAnswersCallAfterCallAndEndsWithTheReader) {
    const pid_t child = read("fine");
    EXPECT_NE(child, getpid());
    EXPECT_EQ(read("fine"), child);
    reader.reset();
    EXPECT_EQ(waitpid(child, nullptr, WNOHANG), -1);
}

TEST_F(Isolation, ValuesOfEverySizeCrossWholeAndStayShared) {
    std::string text(200'000, 'a');
    std::iota(text.begin(), text.end(), 'a');
    const Capture capture = reader->ask(ReadCapture{{.member = text}, {{text, -4}}});
    EXPECT_EQ(capture.bindings.at(text), -4);
    ASSERT_EQ(capture.arrays.size(), 3000);
    for (size_t n = 0; n < capture.arrays.size(); ++n) {
        ASSERT_EQ(capture.arrays[n].path, text.substr(0, n));
        ASSERT_EQ(capture.arrays[n].sharding, capture.arrays[0].sharding);
    }
    EXPECT_EQ(capture.arrays[0].sharding->form, onMesh(mesh({{"x", 300}}), {{"x"}})->form);
    for (const int64_t size : {0, 254, 255, 65'530, 65'536, 1'000'003}) {
        const ReadBlock call{.region = {{0, size}}};
        EXPECT_EQ(reader->ask(call).bytes, ScriptedReader().ask(call).bytes);
    }
}

TEST_F(Isolation, AnErrorKeepsItsMessage) {
    expectContained("refuse", "/member: the cause");
}

TEST_F(Isolation, OurOwnCrashIsCalledABug) {
    expectContained("crash", "reading it met a bug in shardscope (Abort");
}

TEST_F(Isolation, AnUnexpectedExceptionIsCalledABugAndKeepsItsText) {
    expectContained("throw", "reading it met a bug in shardscope (no such row)");
}

TEST_F(Isolation, AKilledChildIsNotBlamedOnTheFile) {
    expectContained("kill", "the process that was reading it was killed");
}

TEST_F(Isolation, ALoopBecomesAnError) {
    expectContained("spin", "reading it made no progress within the limit");
}

TEST_F(Isolation, SilenceBecomesAnError) {
    reader = isolation::makeIsolatedReader(scriptedChild, {}, 100ms);
    EXPECT_THAT([&] { read("sleep"); }, failsWith("sleep: reading it stalled"));
}

TEST_F(Isolation, MemoryIsCapped) {
#ifdef SHARDSCOPE_SANITIZED
    GTEST_SKIP() << "AddressSanitizer cannot run under a cap";
#endif
    expectContained("hoard", "it is damaged, or reading it needs more memory than the limit");
}

TEST_F(Isolation, LongWorkThatReportsProgressIsLeftAlone) {
    std::vector<double> fractions;
    read("long", {.onProgress = [&](double fraction) { fractions.push_back(fraction); }});
    EXPECT_THAT(fractions, ::testing::AllOf(::testing::Not(::testing::IsEmpty()), ::testing::Each(0.5)));
}

TEST_F(Isolation, AFileIsNotBlamedForWhatAnEarlierOneDid) {
    const pid_t corrupted = read("corrupt");
    EXPECT_NE(read("fine"), corrupted);
}

TEST_F(Isolation, CancellingStopsWorkThatReports) {
    std::stop_source stop;
    EXPECT_THROW(read("endless", {stop.get_token(), [&](double) { stop.request_stop(); }}), Cancelled);
    EXPECT_GT(read("fine"), 0);
}

TEST_F(Isolation, AStuckCallHoldsUpNoOtherAndCanBeCancelled) {
    std::vector<std::unique_ptr<Child>> children;
    children.push_back(scriptedChild());
    children.push_back(scriptedChild());
    reader = isolation::makeIsolatedReader(scriptedChild, std::move(children));
    std::stop_source stop;
    auto stuck = std::async(std::launch::async, [&] { read("sleep", {stop.get_token()}); });
    EXPECT_EQ(stuck.wait_for(50ms), std::future_status::timeout);
    EXPECT_GT(read("fine"), 0);
    stop.request_stop();
    EXPECT_THROW(stuck.get(), Cancelled);
}

TEST_F(Isolation, AProgramThatCannotStartIsReported) {
    reader = isolation::makeIsolatedReader([] { return Child::spawn({"/no/such/program"}); });
    EXPECT_THAT([&] { read("fine"); }, failsWith("cannot start a process"));
}

TEST_F(Isolation, AChildOutlastsAnErrorOfOurOwnReaders) {
    const pid_t before = read("fine");
    EXPECT_THAT([&] { reader->ask(ListFile{{.format = "orbax", .file = "refuse"}}, {}); }, failsWith("the cause"));
    EXPECT_EQ(read("fine"), before);
}

}  // namespace
}  // namespace shardscope::test
