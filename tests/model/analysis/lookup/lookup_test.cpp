#include <cmath>

#include "model/analysis/lookup/pooling.h"
#include "model/analysis/lookup/reads.h"
#include "model/analysis/lookup/summed_bags.h"
#include "tests/support/builders.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

using Index = std::vector<int64_t>;
using Mode = Lookup::Mode;

LookupInputs flat(const Index& indices, Index offsets) {
    return {{std::ssize(indices)}, indices, offsets};
}

Bags bagsOf(LookupInputs inputs, Lookup lookup = {}, Shape tableShape = {5, 2}) {
    lookup.name = "bag";
    lookup.table = "table";
    return checkBags(*measured({array("table", std::move(tableShape), nullptr)}), lookup, std::move(inputs));
}

TEST(Bags, FollowPyTorchsOffsets) {
    EXPECT_EQ(bagsOf(flat({1, 2, 3}, {0, 2, 2})).bounds, (Index{0, 2, 2, 3}));
    EXPECT_EQ(bagsOf(flat({1, 2, 3}, {0, 3})).bounds, (Index{0, 3, 3}));
    EXPECT_EQ(bagsOf({{2, 2}, {0, 1, 2, 3}}, {.includeLastOffset = true}).bounds, (Index{0, 2, 4}));
    EXPECT_EQ(bagsOf(flat({}, {})).count(), 0);
    // A closing offset that falls short drops the tail, unless there is a padding index.
    EXPECT_EQ(bagsOf(flat({1, 2, 3}, {0, 2}), {.includeLastOffset = true}).indices, (Index{1, 2}));
    const Bags padded = bagsOf(flat({1, 2, 3}, {0, 2}), {.includeLastOffset = true, .paddingIndex = -1});
    EXPECT_EQ(padded.bounds, (Index{0, 3}));
    EXPECT_EQ(padded.paddingRow, 4);
}

TEST(Bags, RefuseBadInputsByName) {
    EXPECT_THAT(
        [] {
            bagsOf(flat({0, 5}, {0}));
        },
        failsWith("lookup 'bag': indices[1] is 5, outside a table of 5 rows"));
    EXPECT_THAT([] { bagsOf({{2, 2}, {0, 1, -1, 0}}); }, failsWith("indices[1, 0] is -1"));
    EXPECT_THAT([] { bagsOf(flat({0, 1}, {1})); }, failsWith("offsets starts at 1"));
    EXPECT_THAT([] { bagsOf(flat({0, 1}, {0, 2, 1})); }, failsWith("offsets[2] is 1"));
    EXPECT_THAT([] { bagsOf(flat({0, 1}, {0, 3})); }, failsWith("past the end"));
    EXPECT_THAT([] { bagsOf(flat({}, {}), {.includeLastOffset = true}); }, failsWith("closing offset"));
    EXPECT_THAT([] { bagsOf({{1}, {0}}); }, failsWith("offsets is needed"));
    EXPECT_THAT([] { bagsOf({{1, 1}, {0}, Index{0}}); }, failsWith("no offsets"));
    EXPECT_THAT([] { bagsOf({{}, {0}}); }, failsWith("one or two axes"));
    EXPECT_THAT([] { bagsOf({{int64_t{1} << 40, 0}}); }, failsWith("limit"));
    EXPECT_THAT([] { bagsOf({{1, 1}, {0}, {}, std::vector{1.0}}, {.mode = Mode::Mean}); }, failsWith("mode sum"));
    EXPECT_THAT([] { bagsOf({{1, 1}, {0}, {}, std::vector{1.0, 2.0}}); }, failsWith("per_sample_weights has 2"));
    EXPECT_THAT([] { bagsOf(flat({0}, {0}), {.paddingIndex = -6}); }, failsWith("padding_idx"));
    EXPECT_THAT([] { bagsOf(flat({0}, {0}), {}, {5}); }, failsWith("not two axes"));
    EXPECT_THAT([] { bagsOf(flat({0}, {0})).positions(1); }, failsWith("has 1 bag"));
}

TEST(Bags, AreFoundByName) {
    Capture capture{.lookups = {{"a"}}};
    EXPECT_EQ(requireLookup(capture, "").name, "a");
    capture.lookups.push_back({"b"});
    EXPECT_EQ(requireLookup(capture, "b").name, "b");
    EXPECT_THAT([&] { requireLookup(capture, ""); }, failsWith("'a', 'b'"));
    EXPECT_THAT([&] { requireLookup(capture, "c"); }, failsWith("no lookup 'c'"));
    EXPECT_THAT([] { requireLookup({}, ""); }, failsWith("no lookup"));
}

Bags randomBags(Random& random, const Shape& shape) {
    Lookup lookup{.mode = static_cast<Mode>(between(random, 0, 2))};
    if (between(random, 0, 1) == 0) lookup.paddingIndex = between(random, -shape[0], shape[0] - 1);
    Index indices;
    Index offsets;
    std::vector<double> weights;
    for (int64_t bags = between(random, 1, 6); bags > 0; --bags) {
        offsets.push_back(std::ssize(indices));
        for (int64_t count = between(random, 0, 5); count > 0; --count) {
            indices.push_back(between(random, 0, shape[0] - 1));
            weights.push_back(static_cast<double>(between(random, -3, 3)));
        }
    }
    LookupInputs inputs = flat(indices, offsets);
    if (lookup.mode == Mode::Sum && between(random, 0, 1) == 0) inputs.weights = weights;
    return bagsOf(inputs, lookup, shape);
}

Array randomTable(Random& random) {
    const Shape shape{between(random, 1, 13), between(random, 1, 4)};
    return array("table", shape, randomSharding(random, shape, {.boxPercent = 50, .partial = false}), "float64");
}

TEST(Reads, PerDeviceAgreeWithAskingEveryIndex) {
    for (int seed = 0; seed < 300; ++seed) {
        Random random(seed);
        const Array table = randomTable(random);
        const Bags bags = randomBags(random, table.shape);
        const Layout layout(*table.sharding, table.shape);
        std::map<DeviceId, DeviceReads> want;
        for (const DeviceId device : table.sharding->devices()) want[device] = {device};
        for (int64_t row = 0; row < table.shape[0]; ++row) {
            std::vector<DeviceId> holders;
            for (auto& [device, reads] : want) {
                const auto holdsRow = [&, id = device](const Shard& shard) {
                    return shard.holder.device == id &&
                           overlapVolume(layout.box(shard.tile), Box{{row, row + 1}, {0, 9}}) > 0;
                };
                if (std::ranges::none_of(layout.shards(), holdsRow)) continue;
                holders.push_back(device);
                ++reads.rowsHeld;
                reads.rowsRead += row == bags.paddingRow ? 0 : std::ranges::count(bags.indices, row);
            }
            ASSERT_EQ(devicesOfRow(layout, row), holders);
        }
        const ReadLoad load = readLoad(Reads(bags), layout);
        ASSERT_EQ(load.devices.size(), want.size());
        for (const DeviceReads& device : load.devices) ASSERT_TRUE(device == want[device.device]) << "seed " << seed;
    }
}

TEST(Reads, OfAHugeTableNeedOnlyTheIndices) {
    const int64_t rows = int64_t{1} << 50;
    const int64_t last = rows - 1;
    const Bags bags = bagsOf(flat({last, 7, 0, 1 << 20, last, 7, last, 3}, {0, 5}), {.paddingIndex = 0}, {rows, 2});
    const Reads reads(bags);
    EXPECT_EQ(std::tuple(reads.total(), reads.distinctRows(), reads.padding()), std::tuple(7, 4, 1));
    EXPECT_EQ(reads.hottest(3), (std::vector<RowReads>{{last, 3}, {7, 2}, {3, 1}}));
    EXPECT_TRUE(reads.hottest(0).empty());
    EXPECT_EQ(reads.histogram({0, rows}, 4).reads, (Index{4, 0, 0, 3}));
    EXPECT_EQ(reads.histogram({6, 8}, 100).reads, (Index{0, 2}));
    EXPECT_EQ(Reads(bags, 1).rows(), (std::vector<RowReads>{{3, 1}, {7, 1}, {last, 1}}));

    const Layout layout(*onMesh(mesh({{"d", 4}}), {{"d"}}), {rows, 2});
    const ReadLoad load = readLoad(reads, layout);
    EXPECT_EQ(load.busiest, 0);
    EXPECT_EQ(load.imbalance, 4 / (7.0 / 4));
    EXPECT_EQ(tableSplitText(layout), "split by rows");
}

Value oraclePooled(const Bags& bags, size_t bag, int64_t column, const Values& table) {
    std::vector<double> terms;
    for (int64_t n = bags.bounds[bag]; n < bags.bounds[bag + 1]; ++n) {
        if (bags.indices[n] == bags.paddingRow) continue;
        const Value value = table.at(bags.indices[n] * bags.width + column);
        if (value == Value()) return {};
        terms.push_back(std::get<double>(value) * (bags.weights ? (*bags.weights)[n] : 1));
    }
    if (terms.empty()) return 0.0;
    if (bags.lookup.mode == Mode::Max) return std::ranges::max(terms);
    double sum = 0;
    for (const double term : terms) sum += term;
    return bags.lookup.mode == Mode::Mean ? sum / static_cast<double>(terms.size()) : sum;
}

TEST(Pooling, AgreesWithReducingEachBagByItself) {
    for (int seed = 0; seed < 300; ++seed) {
        Random random(seed);
        const Array table = randomTable(random);
        const Bags bags = randomBags(random, table.shape);
        MemorySource source;
        source.addValues<double>(table,
                                 [](DeviceId, int32_t, const Index& at) { return (at[0] * 7 + at[1] * 3) % 11 - 8; });
        const ValueReader reader(source, table);
        const Values whole = reader.read(wholeBox(table.shape));
        const auto count = static_cast<int64_t>(bags.count());
        const int64_t first = between(random, 0, count - 1);
        const Values output = pooledOutput(bags, {first, count}, reader);
        ASSERT_EQ(output.size(), (count - first) * bags.width);
        for (size_t n = 0; n < output.size(); ++n) {
            ASSERT_TRUE(output.at(n) == oraclePooled(bags, first + n / bags.width, n % bags.width, whole))
                << "seed " << seed;
        }
    }
}

TEST(Pooling, SkipsTheRowsBetweenDistantIndices) {
    const Array table = array("table", {100'000, 1}, onOneDevice(0, {100'000, 1}));
    MemorySource source;
    source.addValues<float>(table, [](DeviceId, int32_t, const Index& at) { return at[0]; });
    const Values output =
        pooledOutput(bagsOf(flat({99'999, 2, 50'000}, {0}), {}, table.shape), {0, 1}, ValueReader(source, table));
    EXPECT_TRUE(output.at(0) == Value(150'001.0));
    EXPECT_EQ(source.elementsRead(), 3);
}

TEST(SummedBags, AddUpRanksAndStepsAndSayWhatTheyLeaveOut) {
    MemorySource source;
    const std::vector arrays{array("t", {5, 2}, nullptr), array("u", {5, 2}, nullptr)};
    const MeasuredCapturePtr first = source.addCapture(
        {.info = {"step 0"},
         .arrays = arrays,
         .lookups = {{"a", "t"}, {.name = "a@1", .table = "t", .paddingIndex = 0}, {"a@2", "t"}, {"a@3", "u"}}});
    source.addCapture({.info = {"step 1"}, .arrays = arrays, .lookups = {{"b", "t"}, {"c", "u"}}});
    source.addLookupInputs("a", flat({0, 1, 1}, {0, 1}));
    source.addLookupInputs("a@1", flat({0, 1, 4}, {0}));
    source.addLookupInputs("a@2", flat({0, 1, 1}, {0, 1}));
    source.addLookupInputs("b", flat({4, 4}, {0}));
    const Lookup& lookup = requireLookup(first->capture(), "");
    EXPECT_EQ(otherRanksOf(first->capture(), lookup), 3);
    EXPECT_EQ(otherRanksOf({.lookups = {{"recall@5"}, {"recall@10"}}}, {"recall@5"}), 0);

    const SummedBags ranks = sumBags(source, *first, lookup, SumOver::Ranks);
    EXPECT_EQ(Reads(ranks.bags).rows(), (std::vector<RowReads>{{0, 1}, {1, 3}, {4, 1}}));
    EXPECT_EQ(Reads(ranks.bags).padding(), 1);
    EXPECT_EQ(ranks.bags.bounds, (Index{0, 1, 3, 6}));
    EXPECT_EQ(sumText(ranks),
              "The sum of 2 calls in 1 capture. Leaves out 1 call of a batch that another rank recorded too. Leaves "
              "out 1 call on another table.");
    const SummedBags steps = sumBags(source, *first, lookup, SumOver::Steps);
    EXPECT_EQ(Reads(steps.bags).rows(), (std::vector<RowReads>{{0, 1}, {1, 3}, {4, 3}}));
    EXPECT_EQ(steps.captures, 2);
}

}  // namespace
}  // namespace shardscope::test
