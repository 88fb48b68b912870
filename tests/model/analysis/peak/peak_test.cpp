#include <gmock/gmock.h>

#include <random>

#include "model/analysis/peak/allocation_checks.h"
#include "model/analysis/peak/failure.h"
#include "model/analysis/peak/flame.h"
#include "model/analysis/peak/peak_summary.h"
#include "model/analysis/peak/stacked_bytes.h"
#include "tests/model/allocations/trace_builder.h"

namespace shardscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A loop without annotations, as most traces are.
struct Loop {
    int steps = 8;
    int layers = 12;
    bool trains = true;
    bool keepsGraphs = false;
    size_t keptOutputs = 0;  ///< How many of the latest outputs stay alive.

    HistoryPtr history() const {
        TraceBuilder job;
        const StackFrame call{"train.py", 20, "main"};
        const int32_t embedding = job.at({call, moduleCall, {"model.py", 4, "forward"}});
        const int32_t layer = job.at({call, moduleCall, {"model.py", 6, "forward"}});
        const int32_t head = job.at({call, moduleCall, {"model.py", 8, "forward"}});
        std::vector<int64_t> outputs;
        for (int step = 0; step < steps; ++step) {
            std::vector<int64_t> saved{job.allocate(mib, embedding)};
            for (int n = 0; n < layers; ++n) saved.push_back(job.allocate(2 * mib, layer));
            outputs.push_back(job.allocate(4 * mib, head));
            if (outputs.size() > keptOutputs) job.free(outputs[outputs.size() - 1 - keptOutputs]);
            if (trains) {
                saved.push_back(job.allocate(4, job.at({{"train.py", 21, "main"}})));
                job.free(job.allocate(mib, job.at({{"??", 0, "torch::autograd::Engine::thread_main()"}})));
            }
            for (const int64_t address : keepsGraphs ? std::vector<int64_t>() : saved) job.free(address);
        }
        return job.history();
    }
};

TEST(Leak, ASteadyJobHasNone) {
    EXPECT_FALSE(findLeak(*Loop{}.history()));
    EXPECT_FALSE(findLeak(*Loop{.trains = false}.history()));
    EXPECT_FALSE(findLeak(*Loop{.steps = 20, .keptOutputs = 5}.history())) << "a bounded queue";
    EXPECT_FALSE(findLeak(*Loop{.steps = 1, .trains = false, .keepsGraphs = true}.history())) << "one forward pass";
}

TEST(Leak, NamesTheLineThatKeepsAllocating) {
    for (const bool trains : {true, false}) {
        const HistoryPtr history = Loop{.trains = trains, .keptOutputs = 100}.history();
        EXPECT_THAT(leakText(*history, findLeak(*history).value_or(Leak{.rounds = 1})),
                    HasSubstr("model.py:8 forward keeps allocating: 4 MiB more"));
    }
}

TEST(Leak, TracesKeptGraphsToTheLoss) {
    const HistoryPtr history = Loop{.keepsGraphs = true}.history();
    const Leak leak = findLeak(*history).value_or(Leak());
    EXPECT_EQ(history->origins.source(leak.origin), "model.py:6");
    EXPECT_EQ(history->origins.source(leak.lastKept), "train.py:21");
}

/// Three blocks of 20 MiB in one segment, of which the outer two are freed, and then a request that fails.
std::string messagesForRequest(int64_t bytes, bool expandable) {
    TraceBuilder job(true);
    const int32_t origin = job.at({{"train.py", 7, "main"}});
    for (int n = 0; n < 3; ++n) job.add(TraceAction::Alloc, n * 20 * mib, 20 * mib, origin);
    for (const int n : {0, 2}) job.free(n * 20 * mib);
    job.add(TraceAction::OutOfMemory, mib, bytes, job.at({{"loss.py", 3, "loss"}}));
    job.trace.segments = {{0, 60 * mib, {}, 0, expandable}};
    job.trace.blocks = {{20 * mib, 20 * mib, 20 * mib, origin}};
    std::string text;
    for (const Occurrence& found : checkHistory(*job.history()).found)
        text += std::string(kindName(found.kind)) + ": " + found.wording;
    return text;
}

TEST(Failure, TellsFragmentationFromSize) {
    EXPECT_THAT(
        messagesForRequest(40 * mib, false),
        testing::AllOf(HasSubstr("loss.py:3 loss asked for 40 MiB with 20 MiB in use. The cause is fragmentation"),
                       HasSubstr("largest free block had only 20 MiB"), HasSubstr("would help"),
                       HasSubstr("fragmentation: ")));
    EXPECT_THAT(messagesForRequest(41 * mib, false), HasSubstr("enough together, but not in one piece"));
    EXPECT_THAT(messagesForRequest(40 * mib, true), HasSubstr("on already"));
    EXPECT_THAT(messagesForRequest(50 * mib, false),
                testing::AllOf(HasSubstr("The cause is size"), HasSubstr("9 MiB short"),
                               testing::Not(HasSubstr("fragmentation"))));
}

HistoryPtr layeredModel() {
    TraceBuilder job;
    for (int layer = 0; layer < 12; ++layer) {
        for (const auto& [name, line] : {std::pair("up", 5), std::pair("down", 6)}) {
            job.allocate(
                line * mib,
                job.at({{"train.py", 1, "main"}, {"train.py", 9, "step"}, moduleCall, {"model.py", line, "forward"}},
                       {.module = "layers." + std::to_string(layer) + "." + name}));
        }
    }
    return job.history();
}

TEST(Breakdown, FoldsLikeLayers) {
    const HistoryPtr history = layeredModel();
    const std::vector<BufferFold> folds = foldBuffers(*history, 23);
    ASSERT_EQ(folds.size(), 2);
    EXPECT_EQ(folds[0].name, "layers.{0..11}.down");
    EXPECT_EQ(folds[0].bytes, 72 * mib);
    const std::vector<GroupChange> changes = changesBetween(*history, 23, *history, 20, Grouping::Module);
    ASSERT_EQ(changes.size(), 2);
    EXPECT_EQ(changes[0].change(), -12 * mib);
    EXPECT_EQ(changes[1].change(), -5 * mib);
}

TEST(Flame, ShowsTheUsersFramesOrTheModules) {
    const FlameNode byStack = flameAt(*layeredModel(), 23, FlameKind::Stack).children.at(0);
    EXPECT_EQ(byStack.name, "train.py:9 step");
    EXPECT_THAT(byStack.callers, ElementsAre("train.py:1 main"));
    EXPECT_EQ(byStack.children.at(0).name, "model.py:6 forward");
    const FlameNode layers = flameAt(*layeredModel(), 23, FlameKind::Module).children.at(0).children.at(0);
    EXPECT_EQ(layers.name, "{0..11}");
    EXPECT_EQ(layers.children.at(1).bytes, 60 * mib);
}

TEST(StackedBytes, AgreesWithBruteForce) {
    std::mt19937 random(5);
    TraceBuilder job;
    std::vector<int64_t> live;
    for (int entry = 0; entry < 700; ++entry) {
        if (live.empty() || random() % 9 < 5) {
            const auto line = static_cast<int64_t>(random() % 20);
            live.push_back(job.allocate(1 + static_cast<int64_t>(random() % 1000), job.at({{"a.py", line, "f"}})));
        } else {
            std::swap(live[random() % live.size()], live.back());
            job.free(live.back());
            live.pop_back();
        }
    }
    const HistoryPtr history = job.history();
    const StackedBytes stacked(history, Grouping::Line);
    const std::vector<int64_t> curve = liveBytes(*history);
    for (Moment moment = -1; moment < history->steps; ++moment) {
        StackedBytes::Sizes sizes{};
        for (const Allocation& one : history->allocations)
            sizes[stacked.bandOf(one.origin)] += one.life.contains(moment) ? one.bytes : 0;
        ASSERT_EQ(stacked.bytesAt(moment), sizes) << moment;
        const Moment stop = std::min<Moment>(moment + 1 + static_cast<Moment>(random() % 300), history->steps);
        ASSERT_EQ(stacked.total().highestIn({moment, stop}).moment,
                  std::max_element(curve.begin() + moment + 1, curve.begin() + stop + 1) - curve.begin() - 1);
    }
    std::map<size_t, int64_t> reached;
    for (int64_t height = 0; height < stacked.total().at(40); ++height) {
        ++reached[stacked.allocationAt(40, height).value_or(std::pair(SIZE_MAX, 0)).first];
    }
    for (const size_t row : liveAt(*history, 40)) EXPECT_EQ(reached[row], history->allocations[row].bytes);
}

TEST(Failure, IsNotBlamedOnALeakThatCameLater) {
    TraceBuilder job;
    const int32_t keeping = job.at({{"train.py", 5, "main"}});
    const auto refuse = [&] { job.add(TraceAction::OutOfMemory, 0, 100 * mib, job.at({{"train.py", 2, "main"}})); };
    job.allocate(mib, job.at({{"train.py", 1, "main"}}));
    refuse();
    for (Moment step = 0; step < 8; ++step) {
        const auto start = static_cast<Moment>(job.trace.entries.count());
        job.allocate(10 * mib, keeping);
        job.trace.annotations.push_back({"ProfilerStep#" + std::to_string(step), {start, start + 1}});
        if (step == 5 || step == 7) refuse();
    }
    const HistoryPtr history = job.history();
    std::vector<std::string_view> causes;
    for (const AllocationFailure& failure : history->failures)
        causes.push_back(causeName(explainFailure(*history, failure, findLeak(*history)).cause));
    EXPECT_THAT(causes, ElementsAre("size", "growth", "growth"));
}

TEST(PeakSummary, CountsBuffersOnlyWhereAllAreListed) {
    TraceBuilder job;
    job.allocate(mib, job.at({{"train.py", 1, "main"}}));
    EXPECT_THAT(summarisePeak(job.history(), 1).sentences.at(0), HasSubstr("1 MiB in 1 buffer, at"));
    job.allocate(mib, job.at({}, {.category = BufferCategory::Unlisted}));
    EXPECT_THAT(summarisePeak(job.history(), 1).sentences.at(0), HasSubstr("2 MiB, at"));
}

}  // namespace
}  // namespace shardscope::test
