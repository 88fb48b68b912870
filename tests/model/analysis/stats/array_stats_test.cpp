#include "model/analysis/stats/array_stats.h"

#include "tests/support/builders.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

ShardStats statsOf(std::span<const double> values, DeviceId device) {
    ShardStats stats{.device = device, .min = NAN, .max = NAN, .nonfinite = 0};
    double count = 0;
    for (const double value : values) {
        if (std::isnan(value)) {
            ++stats.nonfinite;
            continue;
        }
        stats.min = std::fmin(stats.min, value);
        stats.max = std::fmax(stats.max, value);
        stats.mean += value;
        stats.rms += value * value;
        ++count;
    }
    stats.mean /= count;
    stats.rms = std::sqrt(stats.rms / count);
    return stats;
}

/// The values lie in 3 tiles, with 2 copies of each. Only the first devices have statistics.
Capture captureOf(std::span<const double> values, DeviceId devicesWithStats = 6) {
    Capture capture{.arrays = {array("w", {std::ssize(values)}, onMesh(mesh({{"x", 3}, {"y", 2}}), {{"x"}}))}};
    for (const auto& [device, box] : shardListOf(capture.arrays.front())) {
        if (device < devicesWithStats && box[0].size() > 0)
            capture.stats.push_back(statsOf(values.subspan(box[0].start, box[0].size()), device));
    }
    return capture;
}

TEST(ArrayStats, AreThoseOfTheWholeArrayWhateverItsShardsAndCopies) {
    Random random(5);
    for (int round = 0; round < 50; ++round) {
        std::vector<double> values(between(random, 1, 20));
        for (double& value : std::span(values).subspan(1))
            value = between(random, 0, 4) == 0 ? NAN : static_cast<double>(between(random, -50, 90));
        const MeasuredCapture capture(captureOf(values), devices(6));
        const ArrayStats combined = StatsCombiner(capture).of(0).value_or(ArrayStats());
        const ShardStats whole = statsOf(values, 0);
        ASSERT_EQ(combined.min, whole.min);
        ASSERT_EQ(combined.max, whole.max);
        ASSERT_NEAR(combined.mean, whole.mean, 1e-9);
        ASSERT_NEAR(combined.rms, whole.rms, 1e-9);
        ASSERT_EQ(combined.nonfinite, whole.nonfinite);
        ASSERT_EQ(combined.caveat, "");
    }
}

TEST(StatsTrend, SaysWhatIsMissingAndNeverCallsItZero) {
    const std::vector<double> values{3, 3, 3, 3, 9, 9};
    MemorySource source(devices(6));
    for (const int recorded : {0, 4, 6}) {
        Capture capture = captureOf(values, recorded);
        capture.info = {fmt::format("c{}", recorded), recorded};
        source.addCapture(std::move(capture));
    }
    EXPECT_EQ(csvText(trendTable(statsTrend(source, "w"))),
              "capture,step,min,max,mean,rms,not finite,covers only\r\n"
              "c0,0,,,,,,\r\n"
              "c4,4,3,3,3,3,0,2 of 3 tiles\r\n"
              "c6,6,3,9,5,5.745,0,\r\n");
}

}  // namespace
}  // namespace shardscope::test
