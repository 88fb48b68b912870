#include "model/analysis/checks/checks.h"
#include "model/data/checkpoint_facts.h"
#include "tests/support/builders.h"
#include "tests/support/memory_source.h"

/// Unlucky runs, of which a verdict must not reassure.
namespace shardscope::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
constexpr int64_t gib = int64_t{1} << 30;

DeviceTablePtr gpusOf(int64_t limit) {
    return std::make_shared<const DeviceTable>(
        std::vector<Device>{{.id = 0, .memoryLimit = limit}, {.id = 1, .memoryLimit = limit}});
}

class UnluckyRun : public ::testing::Test {
protected:
    RunInfo& info() { return source->editRunInfo(); }

    /// A launch in which device 0 is sampled once a second.
    void addLaunch(int64_t limit, double start, int samples, const std::function<int64_t(int)>& current) {
        const int64_t number = std::ssize(info().launches);
        info().launches.push_back({number, gpusOf(limit)});
        SampleBlock block;
        for (int n = 0; n < samples; ++n) {
            block.time.push_back(start + n);
            block.current.push_back(current(n));
            block.reserved.push_back(current(n) + 2 * gib);
        }
        source->addLog({0}, block);
        info().logs.back().launch = number;
    }

    void addEvent(Event::Kind kind, std::string label) {
        Event& event =
            info().events.emplace_back(Event{.time = 105, .kind = kind, .device = 0, .label = std::move(label)});
        event.launch = 0;
    }

    Findings judge(const std::string& capture = {}, const Thresholds& thresholds = {}) const {
        return findingsOf({source, loadCapture(*source, capture), overviewOf(*source)}, thresholds);
    }

    std::vector<std::string_view> kinds(const Thresholds& thresholds = {}) const {
        std::vector<std::string_view> names;
        for (const Finding& finding : judge({}, thresholds).ranked) names.push_back(kindName(finding.kind));
        return names;
    }

    std::shared_ptr<MemorySource> source = std::make_shared<MemorySource>(gpusOf(80 * gib));
};

TEST(RequestedBytes, AreReadFromEachFrameworksMessage) {
    const std::vector<std::pair<std::string, int64_t>> cases{
        {"CUDA out of memory. Tried to allocate 388.00 MiB. GPU 0 has a total capacity of 9.68 GiB", 388 << 20},
        {"RESOURCE_EXHAUSTED: Out of memory while trying to allocate 17179869184 bytes.", 16 * gib},
        {"Error allocating device buffer: Attempting to allocate 1.50G. That was not possible.", 3 * gib / 2},
        {"RESOURCE_EXHAUSTED: Out of memory allocating 4096 bytes.", 4096},
        {"Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.00GiB (rounded to 2147483648)", 2 * gib},
        {"DefaultCPUAllocator: can't allocate memory: you tried to allocate 512 bytes.", 512},
        {"Failed to allocate request for 64.00MiB (67108864B) on device ordinal 0", 64 << 20},
        {"OOM when allocating tensor with shape[8,8]", -1}};
    for (const auto& [message, bytes] : cases) EXPECT_EQ(requestedBytesIn(message), bytes) << message;
}

TEST_F(UnluckyRun, OutOfMemoryComesFirstWithItsSizeAndTakesInTheNearLimit) {
    addLaunch(80 * gib, 100, 20, [](int) { return 76 * gib; });
    addEvent(Event::Kind::OutOfMemory, "CUDA out of memory. Tried to allocate 3.00 GiB.");
    source->addCapture({.arrays = {array("holed", {40 * gib}, boxes({{1, {{0, 1}}}}))}});
    EXPECT_THAT(kinds(), ElementsAre("out_of_memory", "gap"));
    const Finding first = judge().ranked[0];
    EXPECT_THAT(first.message, HasSubstr("Device 0 ran out of memory asking for 3 GiB, with 76 GiB of 80 GiB in use"));
    EXPECT_EQ(first.occurrences.back().kind, FindingKind::NearLimit);
}

TEST_F(UnluckyRun, FragmentationIsAFailureThatIdleReservedMemoryWouldHaveHeld) {
    addLaunch(80 * gib, 100, 20, [](int) { return 50 * gib; });
    addEvent(Event::Kind::AllocRetry, "1");
    EXPECT_THAT(kinds(), IsEmpty()) << "2 GiB of 52 is a healthy cache";
    std::tie(info().events[0].allocated, info().events[0].reserved) = std::pair(50 * gib, 76 * gib);
    EXPECT_THAT(kinds(), ElementsAre("fragmentation"));
    info().events.clear();
    addEvent(Event::Kind::OutOfMemory, "Tried to allocate 2.00 GiB");
    EXPECT_THAT(kinds(), ElementsAre("out_of_memory", "fragmentation"));
}

TEST_F(UnluckyRun, ProcessesOnAGpuThatIsNotTheirsAreOneFinding) {
    addLaunch(80 * gib, 100, 10, [](int) { return gib; });
    EXPECT_THAT(kinds(), IsEmpty());
    for (const int64_t process : {1, 2, 3}) {
        addEvent(Event::Kind::StrayDevice, "20 MiB on cuda:0.");
        info().events.back().process = process;
    }
    ASSERT_THAT(kinds(), ElementsAre("stray_device"));
    const Finding finding = judge().ranked.front();
    EXPECT_EQ(finding.severity(), Severity::Warning);
    EXPECT_THAT(finding.message, HasSubstr("Process 1 also uses a GPU that it does not train on (20 MiB on cuda:0)"));
}

TEST_F(UnluckyRun, EachLaunchIsHeldToItsOwnLimit) {
    addLaunch(40 * gib, 100, 20, [](int) { return 38 * gib; });
    addLaunch(80 * gib, 900, 20, [](int) { return 60 * gib; });
    ASSERT_THAT(kinds(), ElementsAre("near_limit"));
    EXPECT_THAT(judge().ranked[0].message, HasSubstr("38 GiB in launch 0, 95% of its limit of 40 GiB"));
    EXPECT_THAT(kinds({.memoryLimit = 59 * gib}), ElementsAre("over_limit"));
}

TEST_F(UnluckyRun, ArraysOverTheLimitAreAnErrorWhateverTheSamplesSay) {
    addLaunch(80 * gib, 100, 20, [](int) { return gib; });
    source->addCapture({.arrays = {held("a", 81 * gib, 0), held("b", 81 * gib, 1)}});
    ASSERT_THAT(kinds(), ElementsAre("over_limit"));
    EXPECT_EQ(judge().ranked[0].bytes, 2 * gib);
}

TEST_F(UnluckyRun, ALeakIsFoundInAShortLaunchOfALongRun) {
    addLaunch(80 * gib, 100, 100, [](int n) { return gib + n * (gib / 100); });
    addLaunch(80 * gib, 1e7, 3, [](int) { return gib; });
    ASSERT_THAT(kinds(), ElementsAre("memory_growth"));
    EXPECT_THAT(judge().ranked[0].message, HasSubstr("in launch 0"));
    EXPECT_THAT(judge().unjudged,
                ElementsAre("Memory growth is not judged on device 0 in launch 1, for want of 8 samples."));
}

TEST_F(UnluckyRun, NoFindingsNeverStandsAloneBesideWhatWasNotJudged) {
    addLaunch(80 * gib, 100, 20, [](int) { return gib; });
    for (const int64_t step : {1, 2}) {
        Capture capture{.info = {fmt::format("step {}", step), step, 100.0 + static_cast<double>(step)}};
        capture.info.launch = 0;
        source->addCapture(capture);
    }
    EXPECT_EQ(judge().summary(), "No findings");
    EXPECT_THAT(judge("step 1").unjudged, ElementsAre(HasSubstr("newest capture, 'step 2'")));
    info().unread.emplace_back("capture-3.h5: it is cut short");
    addLaunch(80 * gib, 900, 20, [](int) { return gib; });
    const Findings findings = judge();
    EXPECT_THAT(findings.unjudged, ElementsAre(HasSubstr("capture-3.h5"), HasSubstr("newest launch, 1")));
    EXPECT_EQ(findings.summary(), "No findings, but 2 things were not judged");
    EXPECT_THAT(csvText(occurrencesTable(findings, *measured({}))), HasSubstr(",unjudged,,,,What could not be read"));
}

TEST(Verdict, NamesAProcessThatHasNoPartInThisCapture) {
    Capture capture{.info = {"step 1"}};
    std::tie(capture.processes, capture.processCount) = std::pair(std::vector<int64_t>{0, 1, 3}, 4);
    const Findings findings = runChecks(MeasuredCapture(capture, nullptr));
    EXPECT_THAT(findings.ranked.at(0).message,
                HasSubstr("Capture 'step 1' has no part from 1 of 4 processes (index 2)"));
    EXPECT_THAT(findings.unjudged, Contains(HasSubstr("(index 2)")));
}

TEST(Verdict, OnACheckpointIsOfLostDataAndNotOfWhoWroteWhat) {
    const std::string writer(writingRankKind);
    const auto ranks =
        std::make_shared<const DeviceTable>(std::vector<Device>{{.id = 0, .kind = writer}, {.id = 1, .kind = writer}});
    std::vector<Array> arrays{held("embed", gib, 0), held("head", gib, 0)};
    for (Array& one : arrays) one.problem = std::string(lostDataPrefix) + "__0_0.distcp is absent";
    const Findings findings = runChecks(*measured(arrays, ranks));
    ASSERT_EQ(findings.ranked.size(), 1);
    EXPECT_EQ(findings.worst(), Severity::Error);
    EXPECT_THAT(findings.ranked[0].message, HasSubstr("__0_0.distcp is absent"));
    EXPECT_THAT(findings.unjudged, Contains(HasSubstr("which rank wrote")));
}

TEST(Verdict, ComparesLikeDevicesOnly) {
    const auto table = std::make_shared<const DeviceTable>(std::vector<Device>{{.id = 0, .name = "/device:CPU:0"},
                                                                               {.id = 1, .kind = "H100"},
                                                                               {.id = 2, .kind = "A100"},
                                                                               {.id = 3, .kind = "A100"}});
    EXPECT_THAT(runChecks(*measured({held("w", gib, 1)}, table)).ranked, IsEmpty());
    EXPECT_EQ(runChecks(*measured({held("w", gib, 1), held("v", gib, 3)}, table)).ranked.at(0).subject, "device 3");
}

}  // namespace
}  // namespace shardscope::test
