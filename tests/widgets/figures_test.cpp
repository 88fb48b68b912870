#include "model/analysis/plan/prediction.h"
#include "tests/support/builders.h"
#include "tests/widgets/made_view.h"
#include "widgets/charts/squarify.h"
#include "widgets/charts/time_span.h"
#include "widgets/views/compare/compare_figures.h"
#include "widgets/views/layout/layout_figure.h"
#include "widgets/views/memory/memory_figure.h"
#include "widgets/views/memory/memory_lines.h"
#include "widgets/views/values/values_figure.h"

namespace shardscope::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Drawn layoutOf(const Array& one, QSize size = {900, 600}) {
    return Drawn(layoutFigure(measured({one}), 0), size);
}

TEST(LayoutFigure, StandsAlone) {
    Array weight = array("params/up", {256, 1024}, onMesh(mesh({{"data", 2}, {"model", 4}}), {{"data"}, {"model"}}));
    weight.axisNames = "embed,mlp";
    const Drawn drawn = layoutOf(weight);
    EXPECT_THAT(drawn.text(),
                AllOf(HasSubstr("params/up"), HasSubstr("f32[256,1024]"), HasSubstr("128 KiB per device")));
    EXPECT_THAT(drawn.labels(), AllOf(Contains("mlp: 1024 / model=4"), Contains("768"), Contains("1024")));
    EXPECT_THAT(drawn.tooltipAt(drawn.boxOf(6).center()),
                AllOf(HasSubstr("Device 6"), HasSubstr("[128:256, 512:768]"), HasSubstr("131,072 bytes")));
}

TEST(LayoutFigure, NamesTheOwnerOfAnyPlaceAmong4096Devices) {
    const Drawn drawn = layoutOf(array("w", {4096, 4096}, onMesh(mesh({{"x", 64}, {"y", 64}}), {{"y"}, {"x"}})));
    const QRectF area = drawn.scene.zoomArea;
    Random random(3);
    for (int round = 0; round < 200; ++round) {
        const int64_t row = between(random, 0, 63);
        const int64_t column = between(random, 0, 63);
        const QPointF point =
            area.topLeft() + QPointF((column + 0.5) * area.width() / 64, (row + 0.5) * area.height() / 64);
        ASSERT_THAT(drawn.scene.hitAt(point).value().focus.devices, ElementsAre(column * 64 + row));
    }
}

TEST(LayoutFigure, TellsCopiesFromTermsAndStacksFromSlices) {
    const MeshPtr grid = mesh({{"a", 4}});
    EXPECT_THAT(layoutOf(array("w", {8}, onMesh(grid, {}))).labels(), AllOf(Contains("×4"), Contains("0–3")));
    EXPECT_THAT(layoutOf(array("w", {8}, onMesh(grid, {}, Split::Block, {"a"}))).labels(),
                AllOf(Contains("Σ4"), Not(Contains("×4"))));
    const Drawn stack = layoutOf(array("w", {2, 6}, boxes({{0, {{0, 1}, {0, 6}}}, {1, {{1, 2}, {0, 6}}}}, {0})));
    EXPECT_THAT(stack.tooltipAt(stack.boxOf(1).center()), HasSubstr("[1, 0:6], shard shape [6]"));
    EXPECT_FALSE(stack.boxOf(0).adjusted(-2, -2, 2, 2).intersects(stack.boxOf(1)));
}

TEST(LayoutFigure, DrawsUnevenTilesInProportionAndListsIdleDevices) {
    const Drawn drawn = layoutOf(array("w", {5}, onMesh(mesh({{"a", 4}}), {{"a"}})));
    const auto areaOf = [&](DeviceId device) { return drawn.boxOf(device).width() * drawn.boxOf(device).height(); };
    EXPECT_NEAR(areaOf(0) / areaOf(2), 2, 0.01);
    EXPECT_THAT(drawn.labels(), Contains("Device 3 holds nothing."));
}

TEST(LayoutFigure, SaysWhereNoDeviceHoldsTheArray) {
    const Drawn drawn = layoutOf(array("w", {4, 9}, boxes({{0, {{0, 4}, {0, 3}}}, {1, {{0, 4}, {6, 9}}}})));
    EXPECT_THAT(drawn.tooltipAt((drawn.boxOf(0).center() + drawn.boxOf(1).center()) / 2),
                HasSubstr("on no recorded device"));
}

TEST(LayoutFigure, GivesADeviceOneColourInEveryArray) {
    const MeshPtr grid = mesh({{"a", 2}, {"b", 2}});
    const auto both =
        measured({array("v", {8, 8}, onMesh(grid, {{"a"}, {"b"}})), array("w", {8, 8}, onMesh(grid, {{"b"}, {"a"}}))});
    const auto colorOf = [&](size_t row, DeviceId device) {
        const Drawn drawn(layoutFigure(both, ArrayRow(row)));
        return drawn.image.pixel(drawn.boxOf(device).topLeft().toPoint() + QPoint(6, 6));
    };
    EXPECT_EQ(colorOf(0, 1), colorOf(1, 1));
    EXPECT_NE(colorOf(0, 1), colorOf(0, 2));
}

TEST(DevicesFigure, RingsOneStragglerAmong16384) {
    const auto source = std::make_shared<MemorySource>(devices(16384, 8));
    const RunContext context = contextOf(source, {array("w", {16384, 64}, onMesh(mesh({{"a", 16384}}), {{"a"}})),
                                                  array("cache", {32}, onOneDevice(11702, {32}))});
    const Drawn drawn(viewOfRun("devices", context).figure, {400, 300});
    EXPECT_THAT(drawn.text(), HasSubstr("most 384 B on device 11702"));
    const QPointF centre = drawn.boxOf(11702).center();
    EXPECT_THAT(drawn.scene.hitAt(centre + QPointF(4, 0)).value().focus.devices, ElementsAre(11702));
    const QColor ring = drawn.image.pixelColor((centre + QPointF(11.2, 0) - QPointF(0.5, 0.5)).toPoint());
    EXPECT_GT(ring.red(), ring.blue() + 60);
}

/// Level at 1000 bytes, with one sample of 5000 on device 1 and none known on device 0 in the first half.
RunContext spikedRun(int64_t deviceCount) {
    const auto source = std::make_shared<MemorySource>(devices(deviceCount));
    SampleBlock samples;
    for (int row = 0; row < 10'000; ++row) {
        samples.time.push_back(100 + row * 0.1);
        samples.current.resize(samples.current.size() + deviceCount, 1000);
        if (row < 5000) samples.current[row * deviceCount] = -1;
        if (row == 7001) samples.current[row * deviceCount + 1] = 5000;
    }
    source->addLog(firstDeviceIds(deviceCount), samples);
    return contextOf(source);
}

TEST(MemoryFigure, DrawsASpikeOfOneSample) {
    const Drawn drawn(memoryFigure(spikedRun(2)));
    EXPECT_THAT(drawn.text(), HasSubstr("on device 1"));
    const QRect area = drawn.scene.zoomArea.toRect();
    std::vector<double> coloured;
    for (int x = area.left(); x < area.right(); ++x) {
        if (drawn.image.pixelColor(x, area.top() + area.height() / 4).saturation() > 60) coloured.push_back(x);
    }
    ASSERT_FALSE(coloured.empty());
    EXPECT_THAT(coloured, ::testing::Each(::testing::DoubleNear(area.left() + area.width() * 0.698, 5)));
}

TEST(MemoryFigure, NeverShortensTheHeatMapsTitle) {
    const FigurePtr figure = memoryFigure(spikedRun(40));
    for (int height = 100; height < 260; height += 8) {
        EXPECT_THAT(Drawn(figure, {890, height}).text(), Not(HasSubstr("…"))) << height;
    }
    EXPECT_THAT(Drawn(figure, {890, 176}).labels(), Contains("device"));
}

TEST(MemoryFigure, MarksEventsAndSaysWhereFiguresAreSumsOfArrays) {
    const auto source = std::make_shared<MemorySource>(devices(1));
    source->addLog({0}, {{10, 20, 30}, {100, 200, 300}});
    source->editRunInfo().logs[0].fromAllocator = false;
    source->editRunInfo().events = {{15, Event::Kind::PeakReset}, {31, Event::Kind::OutOfMemory, 0}};
    EXPECT_THAT(Drawn(memoryFigure(contextOf(source))).text(),
                AllOf(HasSubstr("peak reset"), HasSubstr("out of memory"), HasSubstr("not allocator counters")));
}

TEST(MemoryFigure, ReadsOutUnknownAsUnknown) {
    const Drawn drawn(memoryFigure(spikedRun(2)));
    const QRectF area = drawn.scene.zoomArea;
    EXPECT_THAT(drawn.tooltipAt({area.left() + area.width() / 4, area.center().y()}),
                AllOf(HasSubstr("device 0: unknown"), HasSubstr("device 1: 1000 B")));
}

TEST(MemoryFigure, ShowsExactSamplesWhenZoomedIn) {
    const RunContext context = spikedRun(40);
    const Times times = std::pair(799.6, 800.6);
    const Drawn drawn(viewOfRun("memory", context, {}, {.times = times}).figure, {900, 600},
                      {viewportOf(timeSpanOf(context), times)});
    const QRectF area = drawn.scene.zoomArea;
    const auto readOut = [&](double across) {
        return drawn.tooltipAt({area.left() + across * area.width(), area.bottom() - 10});
    };
    EXPECT_THAT(readOut(0.52), HasSubstr("highest 4.88 KiB"));
    EXPECT_THAT(readOut(0.42), HasSubstr("highest 1000 B"));
    EXPECT_THAT(readOut(0.62), HasSubstr("highest 1000 B"));
}

TEST(ValuesFigure, GivesTheExactValueAndItsOwnerOrSaysThatItWasNotRecorded) {
    Array weight = array("w", {2, 4}, onMesh(mesh({{"a", 2}}), {{"a"}}));
    weight.values.emplace_back();
    const auto source = std::make_shared<MemorySource>(devices(2));
    source->addValues<float>(
        weight, [](DeviceId, int32_t, const auto& index) { return index[1] == 3 ? NAN : 0.25F * index[1]; }, {1});
    const Drawn drawn(valuesContent(contextOf(source, {weight}), 0).figure);
    const QRectF area = drawn.scene.zoomArea;
    const auto at = [&](double row, double column) {
        return drawn.tooltipAt(area.topLeft() +
                               QPointF((column + 0.5) * area.width() / 4, (row + 0.5) * area.height() / 2));
    };
    EXPECT_THAT(at(1, 1), AllOf(HasSubstr("0.25\nat [1, 1]"), HasSubstr("Device 1")));
    EXPECT_THAT(at(1, 3), ::testing::StartsWith("nan"));
    EXPECT_THAT(at(0, 0), ::testing::StartsWith("not recorded\nat [0, 0]"));
    EXPECT_THAT(drawn.labels(), Contains("not recorded"));
}

TEST(FunctionFitFigure, DoesNotCallUnmatchedInputsAFit) {
    const Capture function{.arrays = {array("args/0/bias", {4}, onOneDevice(0, {4}))},
                           .function = Function{.deviceCount = 1}};
    const auto textFor = [&](const char* path) {
        const FunctionFit fit = fitFunction(measured({array(path, {4}, onOneDevice(0, {4}))}),
                                            std::make_shared<const MeasuredCapture>(function, devices(1)));
        return Drawn(functionFitFigure(fit, std::nullopt)).text();
    };
    EXPECT_THAT(textFor("params/bias"), HasSubstr("Nothing has to move"));
    EXPECT_THAT(textFor("params/scale"), AllOf(HasSubstr("cannot be judged"), Not(HasSubstr("Nothing has to move"))));
}

TEST(Squarify, CutsABoxInProportion) {
    const std::vector<double> sizes{50, 20, 12, 9, 5, 3, 1};
    const auto parts = squarify({0, 0, 200, 50}, sizes);
    for (size_t n = 0; n < sizes.size(); ++n) {
        EXPECT_NEAR(parts[n].width() * parts[n].height(), 100 * sizes[n], 1e-6);
        for (size_t other = 0; other < n; ++other)
            EXPECT_FALSE(parts[n].adjusted(0.01, 0.01, -0.01, -0.01).intersects(parts[other]));
    }
}

TEST(MemoryFigure, NamesTogetherTheDevicesThatShareALine) {
    const auto source = std::make_shared<MemorySource>(devices(4));
    source->addLog({0, 1, 2, 3}, {{10, 20}, {5, 5, 5, 5, 7, 7, 9, 7}});
    const FigurePtr figure = memoryFigure(contextOf(source));
    EXPECT_THAT(Drawn(figure).labels(), ::testing::IsSupersetOf({"devices 0–1, 3", "device 2"}));
    EXPECT_THAT(Drawn(figure, {900, 600}, {.selected = {{1}}}).labels(),
                ::testing::IsSupersetOf({"devices 0, 3", "device 1", "device 2"}));
}

TEST(MemoryFigure, DropsAPeakAtItsResetAndNeverLetsItSink) {
    const auto source = std::make_shared<MemorySource>(devices(1));
    source->addLog({0}, {{10, 20, 30}, {1, 1, 1}, {50, 90, 20}});
    const RunContext context = contextOf(source);
    const auto lineWith = [&](const std::vector<Event>& events) {
        return peakLine(*context.timeline->find(0), 0, events, 0);
    };
    EXPECT_EQ(lineWith({}), (std::vector<QPointF>{{10, 50}, {20, 90}, {20, 20}, {30, 20}}));

    using enum Event::Kind;
    const std::vector<QPointF> droppingAt25{{10, 50}, {20, 90}, {25, 90}, {25, 20}, {30, 20}};
    EXPECT_EQ(lineWith({{25, PeakReset}}), droppingAt25);
    EXPECT_EQ(lineWith({{15, PeakReset}, {21, Step}, {22, PeakReset, 1}, {25, PeakReset, 0}}), droppingAt25);
    EXPECT_EQ(lineWith({{31, PeakReset}}), lineWith({}));
}

TEST(DevicesFigure, FillsItsRoomAndPartsTheHostsOfVeryManyDevices) {
    RunContext context = contextOf(std::make_shared<MemorySource>(devices(16384, 8)));
    context.measured = measured({array("w", {8}, onMesh(mesh({{"a", 16384}}), {}))}, context.runInfo().devices);
    const Drawn drawn(viewOfRun("devices", context).figure, {1120, 630});
    const QRectF room = drawn.scene.zoomArea;
    const QRectF all = drawn.boxOf(0) | drawn.boxOf(16383);
    EXPECT_GT(all.width() * all.height(), 0.95 * room.width() * room.height());
    const int y = qRound(drawn.boxOf(0).center().y());
    int seams = 0;
    for (int x = qRound(all.left()) + 1; x < all.right() - 1; ++x)
        seams += drawn.image.pixelColor(x, y) == Qt::white ? 1 : 0;
    int hostsInRow = 0;
    while (drawn.boxOf(DeviceId(8 * hostsInRow)).top() == drawn.boxOf(0).top()) ++hostsInRow;
    EXPECT_EQ(seams, hostsInRow - 1);
}

}  // namespace
}  // namespace shardscope::test
