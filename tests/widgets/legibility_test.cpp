// What the figures say beside their marks: axes, keys, and the names of what is compared.

#include "tests/support/builders.h"
#include "tests/widgets/made_view.h"
#include "widgets/export/picture.h"
#include "widgets/views/memory/memory_axis.h"

namespace shardscope::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

std::vector<std::string> textsOf(const std::vector<Tick>& ticks) {
    std::vector<std::string> texts(ticks.size());
    std::ranges::transform(ticks, texts.begin(), &Tick::text);
    return texts;
}

TEST(TimeAxis, WritesAllItsTimesInOneForm) {
    EXPECT_THAT(textsOf(elapsedTicks({0, 50, 0, 300})), ElementsAre("0 s", "15 s", "30 s", "45 s"));
    EXPECT_THAT(textsOf(elapsedTicks({0, 700, 0, 200})), ElementsAre("0:00:00", "0:05:00", "0:10:00"));
}

TEST(TimeAxis, GivesEachStepTheSameWidthHoweverLongItTook) {
    // Step 0 compiles for 900 s, and the job starts again from step 1.
    const auto source = std::make_shared<MemorySource>(devices(1));
    source->addLog({0}, {{1, 500, 921, 1000}, {10, 20, 90, 10}});
    source->addSteps({{10, 0}, {910, 1}, {920, 2}, {930, 1}, {940, 2}});
    const ViewContent content = viewOfRun("memory", contextOf(source), {{"--over", {"steps"}}});
    const Drawn drawn(content.figure);
    const QRectF area = drawn.scene.zoomArea;
    std::vector<std::pair<std::string, int64_t>> ticks;
    for (const Scene::Label& label : drawn.scene.labels) {
        const bool isTick = label.box.top() > area.bottom() && label.text.size() == 1;
        if (isTick)
            ticks.emplace_back(label.text, std::llround(60 * (label.box.center().x() - area.left()) / area.width()));
    }
    using ::testing::Pair;
    EXPECT_THAT(ticks, ElementsAre(Pair("0", 10), Pair("1", 20), Pair("2", 30), Pair("1", 40), Pair("2", 50)));
    EXPECT_THAT(drawn.tooltipAt({area.left() + area.width() * 31 / 60, area.bottom() - 2}),
                AllOf(HasSubstr("since step 2"), HasSubstr("90 B")));
    EXPECT_DOUBLE_EQ(content.timeSpan.value_or(TimeSpan()).at(0.25), 460);
}

/// All devices climb alike, but device 20 is always 100 bytes above the others.
RunContext climbingRun(int64_t deviceCount) {
    const auto source = std::make_shared<MemorySource>(devices(deviceCount));
    SampleBlock samples;
    for (int row = 0; row < 50; ++row) {
        samples.time.push_back(row);
        for (int device = 0; device < deviceCount; ++device)
            samples.current.push_back(1000 + 100 * row + (device == 20 ? 100 : 0));
    }
    source->addLog(firstDeviceIds(deviceCount), samples);
    return contextOf(source);
}

TEST(HeatMap, ShowsHowDevicesDifferAndNotWhatTheyShare) {
    const Drawn drawn(viewOfRun("memory", climbingRun(40)).figure);
    const auto colorOf = [&](DeviceId device, double across) {
        const QRectF row = drawn.boxOf(device);
        return drawn.image.pixel(qRound(row.left() + across * row.width()), qRound(row.center().y()));
    };
    EXPECT_EQ(colorOf(3, 0.2), colorOf(3, 0.8));
    EXPECT_EQ(colorOf(20, 0.2), Theme::light().fill(Tint::diverging(1)));
    EXPECT_THAT(drawn.labels(), IsSupersetOf({"from the median device", "+100 B"}));
    EXPECT_THAT(Drawn(viewOfRun("memory", climbingRun(40), {{"--heat", {"in-use"}}}).figure).labels(),
                Contains("in use"));
}

TEST(Timeline, KeepsItsLinesThickInPrint) {
    startHeadless();
    const QImage image = renderPicture(*viewOfRun("memory", climbingRun(40)).figure, {.size = {500, 400}, .scale = 6});
    // The median is the only ink in the lower plot.
    int thickness = 0;
    for (int y = image.height() * 55 / 100; y < image.height() * 80 / 100; ++y)
        thickness += image.pixel(image.width() / 2 + 15, y) == Theme::light().ink.rgb() ? 1 : 0;
    EXPECT_GE(thickness, 4);
}

RunContext onALargeMesh() {
    return contextOf(std::make_shared<MemorySource>(devices(4096, 8)),
                     {array("w", {4096, 64}, onMesh(mesh({{"data", 64}, {"stage", 1}, {"model", 64}}), {{"data"}}))});
}

TEST(DeviceGrid, NamesHostsOrMeshCoordinatesAlongItsEdges) {
    const RunContext context = onALargeMesh();
    const auto labelBeside = [](const Drawn& drawn, DeviceId device) {
        const auto found = std::ranges::find_if(drawn.scene.labels, [&](const Scene::Label& label) {
            return std::abs(label.box.center().y() - drawn.boxOf(device).center().y()) < 1;
        });
        return found == drawn.scene.labels.end() ? "" : found->text;
    };
    EXPECT_EQ(labelBeside(Drawn(viewOfRun("devices", context).figure), 2048),
              context.measured->devices().find(2048)->host + " · 2048");
    const Drawn byMesh(viewOfRun("devices", context, {{"--arrange", {"mesh"}}}).figure);
    EXPECT_EQ(labelBeside(byMesh, 32 * 64), "32");
    EXPECT_THAT(byMesh.text(), HasSubstr("rows: data, columns: model"));
}

TEST(DeviceGrid, IsColouredByAMeshAxis) {
    const ViewContent content = viewOfRun("devices", onALargeMesh(), {{"--color", {"model"}}});
    const Drawn drawn(content.figure);
    const auto colorOf = [&](DeviceId device) { return drawn.image.pixel(drawn.boxOf(device).center().toPoint()); };
    EXPECT_EQ(colorOf(3), colorOf(3 + 64 * 9));
    EXPECT_NE(colorOf(3), colorOf(43));
    EXPECT_EQ(cellText(content.table().rows.at(64 + 43).back()), "43");
}

TEST(Layout, GivesShardShapesExplainsItsStripsAndLeavesOutUnitAxes) {
    const RunContext context =
        contextOf(std::make_shared<MemorySource>(devices(4)),
                  {array("w", {8, 6}, onMesh(mesh({{"data", 2}, {"stage", 1}, {"model", 2}}), {{"model", "stage"}}))});
    const Drawn drawn(viewOfRun("layout", context).figure);
    EXPECT_THAT(drawn.labels(), Contains("[4,6]"));
    EXPECT_THAT(drawn.text(), AllOf(HasSubstr("The strip"), Not(HasSubstr("stage"))));
}

TEST(Treemap, NamesLikeLayersOnceAndCutsNoNameInTheMiddle) {
    std::vector<Array> arrays;
    for (int layer = 0; layer < 40; ++layer) {
        for (const char* name : {"query", "key", "value", "out"})
            arrays.push_back(held(fmt::format("params/layer_{}/attention/{}/kernel", layer, name), 1000, 0));
    }
    const Drawn drawn(viewOfRun("treemap", contextOf(std::make_shared<MemorySource>(devices(1)), arrays)).figure,
                      {420, 300});
    EXPECT_THAT(drawn.labels(), AllOf(IsSupersetOf({"query/kernel", "key/kernel"}), Each(Not(HasSubstr("…")))));
    EXPECT_THAT(drawn.text(), HasSubstr("params/layer_{0..39}/attention"));
}

TEST(Compare, NamesItsSidesAndRunsForwardsInTime) {
    const auto source = std::make_shared<MemorySource>(devices(1));
    const RunContext early = contextOf(source, {held("w", 64, 0)}, {"early"});
    contextOf(source, {held("w", 64, 0), held("extra", 32, 0)}, {"late"});
    const ViewContent content = viewOfRun("diff", early);
    EXPECT_THAT(Drawn(content.figure).labels(), IsSupersetOf({"From early to late", "before: early", "after: late"}));
    EXPECT_THAT(csvText(content.table()), HasSubstr("extra,added"));
    EXPECT_THAT(csvText(viewOfRun("diff", early, {{"--since", {"late"}}}).table()), HasSubstr("extra,removed"));
    EXPECT_THAT(Drawn(viewOfRun("diff", early, {{"--since", {"early"}}}).figure).text(), HasSubstr("Same layouts"));
}

TEST(Peak, IsNotCalledAPredictionOfArrayBytesWhileAPlanIsShown) {
    ViewInputs inputs = cli::viewInputs({{dataPath("allocator/ranks")}}, {});
    inputs.context.measured =
        std::make_shared<const MeasuredCapture>(Capture{.info = {.prediction = "data=4"}}, devices(4));
    ViewRequest request(inputs);
    EXPECT_THAT(Drawn(makeView(viewNamed("peak"), request).figure).text(),
                AllOf(HasSubstr("rank 2"), Not(HasSubstr("array bytes only"))));
}

TEST(Trend, NamesTheCaptureInWhichValuesFirstWereNotFinite) {
    const auto source = std::make_shared<MemorySource>(devices(1));
    RunContext context{source};
    for (int step = 0; step < 4; ++step) {
        context.measured =
            source->addCapture({.info = {fmt::format("step {}", step)},
                                .arrays = {held("w", 64, 0)},
                                .stats = {{.min = -1, .max = 2.0 * step, .rms = 1, .nonfinite = step >= 2 ? 5 : 0}}});
    }
    const Drawn drawn(viewOfRun("trend", context).figure);
    EXPECT_THAT(drawn.text(), HasSubstr("first seen not finite in “step 2”"));
    EXPECT_THAT(drawn.tooltipAt({860, 300}), AllOf(HasSubstr("step 3"), HasSubstr("max 6"), HasSubstr("5 not finite")));
}

TEST(Compare, ShowsHowTheProgramsOfTwoRunsDiffer) {
    const ViewContent content =
        viewOfFile("diff", "programs/dump_jax0.10.2", {{"--against", {dataPath("programs/dump_jax0.6.2")}}});
    EXPECT_THAT(Drawn(content.figure, {1120, 900}).labels(), IsSupersetOf({"program", "peak", "change"}));
}

TEST(DeviceGrid, KeepsNearlyEqualDevicesCalmWithoutALimit) {
    const RunContext context =
        contextOf(std::make_shared<MemorySource>(devices(2)), {held("a", 1'000'000, 0), held("b", 1'000'004, 1)});
    const Drawn drawn(viewOfRun("devices", context).figure);
    const QRgb fullest = drawn.image.pixel(drawn.boxOf(1).topLeft().toPoint() + QPoint(8, 8));
    EXPECT_GT(qGray(fullest), qGray(Theme::light().fill(Tint::sequential(0.4))));
}

TEST(ACheckpointBesideARecording, TakesNeitherItsMemorySamplesNorItsPlaceInAComparison) {
    const auto viewOf = [](const char* id, const char* capture, const OptionValues& options) {
        ViewRequest request(cli::viewInputs(
            {.paths = {dataPath("jax_training.h5"), dataPath("checkpoints/dcp")}, .capture = capture}, options));
        return makeView(viewNamed(id), request);
    };
    for (const auto& row : viewOf("devices", "dcp", {{"--color", {"peak"}}}).table().rows)
        EXPECT_EQ(row.back().index(), 0) << cellText(row.back());
    EXPECT_THAT(Drawn(viewOf("diff", "step 0", {}).figure).text(), HasSubstr("From step 0 to step 20"));
}

}  // namespace
}  // namespace shardscope::test
