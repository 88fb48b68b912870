#include "model/analysis/plan/search.h"

#include <numeric>

#include "model/analysis/plan/fewest_changes.h"
#include "model/analysis/plan/logical_rules.h"
#include "model/analysis/plan/step_peaks.h"
#include "model/programs/program_tables.h"
#include "tests/model/analysis/plan/models.h"
#include "tests/support/memory_source.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t mebibytes(int64_t count) {
    return count << 20;
}

struct Counted {
    int64_t fullest = 0;
    bool divides = true;
};

/// By listing every shard of every array.
Counted countShards(const MeasuredCapture& planned) {
    std::map<DeviceId, int64_t> bytes;
    Counted counted;
    for (const Array& one : planned.arrays()) {
        const ShardList shards = shardListOf(one);
        for (const auto& [device, box] : shards) {
            counted.fullest = std::max(counted.fullest, bytes[device] += byteCount(volume(box), one.dtype.bits));
            if (one.sharding->onMesh() && shapeOf(box) != shapeOf(shards.front().second)) counted.divides = false;
        }
    }
    return counted;
}

MeasuredCapturePtr randomModel(Random& random) {
    const Shape sizes{6, 12, 35, 128, 384, 1000, 1536};
    const std::vector<std::string> names{"embed", "mlp", "heads", "kv"};
    std::vector<Array> arrays;
    for (int n = 0; n < 4; ++n) {
        Array& parameter =
            arrays.emplace_back(bareParameter(fmt::format("w{}", n), {}, "", n == 0 ? "bfloat16" : "float32"));
        for (int64_t axis = between(random, 1, 3), first = between(random, 0, 3); axis-- > 0;) {
            parameter.shape.push_back(sizes[between(random, 0, 6)]);
            parameter.axisNames += names[(first + axis) % 4] + (axis > 0 ? "," : "");
        }
    }
    Array batch = held("batch", between(random, 1, 2'000'000), DeviceId(between(random, 0, 9)));
    batch.local = true;
    if (between(random, 0, 1) == 1) arrays.push_back(batch);
    return measured(std::move(arrays));
}

Plan randomPlan(Random& random) {
    Plan plan{.mesh = {{"data", freeSize}, {"a", freeSize}, {"b", freeSize}}, .automatic = between(random, 0, 1) == 1};
    if (between(random, 0, 1) == 1) plan.logical = parseLogicalRules("embed=a,mlp=(b,data),heads=b", "");
    if (!plan.automatic || between(random, 0, 2) == 0) plan.rules = {{"^w1", "P(('b', 'a'))"}};
    plan.training = {"gradients", between(random, 0, 1) == 1 ? "adam" : "adafactor"};
    return plan;
}

std::map<std::string, Counted> everyMeshCounted(const MeasuredCapture& model, Plan plan, int64_t devices) {
    std::map<std::string, Counted> all;
    for (int64_t a = 1; a <= devices; ++a) {
        for (int64_t b = 1; a * b <= devices; ++b) {
            if (devices % (a * b) != 0) continue;
            plan.mesh = {{"data", devices / a / b}, {"a", a}, {"b", b}};
            all[axesText(plan.mesh)] = countShards(*predict(model, plan).measured);
        }
    }
    return all;
}

TEST(Search, AgreesWithListingEveryShardOnEveryMesh) {
    Random random(1);
    int fitting = 0;
    for (int trial = 0; trial < 30; ++trial) {
        const MeasuredCapturePtr model = randomModel(random);
        SearchQuery query{randomPlan(random), between(random, 1, 12)};
        const auto counted = everyMeshCounted(*model, query.plan, query.devices);
        query.plan.memoryLimit = counted.begin()->second.fullest;
        const SearchResult result = searchMeshes(*model, query);
        ASSERT_EQ(result.candidates.size(), counted.size());
        for (const Candidate& candidate : result.candidates) {
            const Counted& truth = counted.at(axesText(candidate.mesh));
            EXPECT_EQ(candidate.cost.bytes, truth.fullest) << trial << ": " << axesText(candidate.mesh);
            EXPECT_EQ(std::accumulate(candidate.cost.byRole.begin(), candidate.cost.byRole.end(), int64_t{0}),
                      truth.fullest);
            EXPECT_EQ(candidate.fits(), truth.divides && truth.fullest <= query.plan.memoryLimit) << trial;
            fitting += candidate.fits() ? 1 : 0;
        }
        EXPECT_TRUE(std::ranges::is_partitioned(result.candidates, &Candidate::fits));
    }
    EXPECT_GT(fitting, 15);  // each standard library draws other numbers from the seed
}

TEST(Search, TheFewestDevicesAreThoseOfCountingUp) {
    Random random(2);
    int found = 0;
    for (int trial = 0; trial < 12; ++trial) {
        const MeasuredCapturePtr model = randomModel(random);
        SearchQuery query{randomPlan(random)};
        query.plan.memoryLimit =
            everyMeshCounted(*model, query.plan, 1).begin()->second.fullest * 2 / between(random, 3, 9);
        int64_t fewest = 1;
        const auto fits = [&](const auto& one) {
            return one.second.divides && one.second.fullest <= query.plan.memoryLimit;
        };
        while (fewest <= 8 && std::ranges::none_of(everyMeshCounted(*model, query.plan, fewest), fits)) ++fewest;
        const int64_t answer = searchMeshes(*model, query).devices;
        EXPECT_EQ(answer < 0 ? 9 : std::min<int64_t>(answer, 9), fewest) << trial;
        found += fewest <= 8 ? 1 : 0;
    }
    EXPECT_GT(found, 3);
}

TEST(Search, PrefersTheLeastSplittingAndNamesWhatDoesNotDivide) {
    const SearchResult automatic = searchMeshes(*bareModel(), {{.memoryLimit = mebibytes(7)}, 16});
    std::vector<std::string> order;
    order.reserve(automatic.candidates.size());
    for (const Candidate& candidate : automatic.candidates) order.push_back(axesText(candidate.mesh, ","));
    EXPECT_THAT(order,
                ElementsAre("data=4,fsdp=4", "data=2,fsdp=8", "data=1,fsdp=16", "data=8,fsdp=2", "data=16,fsdp=1"));
    EXPECT_EQ(automatic.best()->headroom, mebibytes(1) - 4096);
    EXPECT_THAT(searchVerdictText(automatic), HasSubstr("of 7 MiB for activations"));

    const SearchResult ruled = searchMeshes(
        *bareModel(), {{.memoryLimit = mebibytes(7), .logical = parseLogicalRules("embed=fsdp,heads=tensor", "")}, 8});
    EXPECT_EQ(axesText(ruled.best()->mesh), "data=2, fsdp=4, tensor=1");
    EXPECT_EQ(outcomeText(ruled.candidates.back()), "params/layers/0/w2: 8 does not divide the size 4 of axis 0");
}

TEST(Search, AStepsPeakDecidesWhereThereIsOne) {
    const std::vector<StepPeak> peaks{{"the dry run", {{"data", 4}, {"fsdp", 4}}, mebibytes(9), false}};
    const SearchResult result = searchMeshes(*bareModel(), {{.memoryLimit = mebibytes(7)}, 16}, {}, peaks);
    EXPECT_EQ(axesText(result.best()->mesh), "data=2, fsdp=8");
    EXPECT_EQ(outcomeText(result.candidates.at(2)), "step is 2 MiB over, by an estimate");
}

TEST(Search, SaysThatAPeakOfOtherDtypesIsLeftOut) {
    const std::vector<StepPeak> peaks{{"the program step", {{"data", 4}, {"fsdp", 4}}, mebibytes(9)}};
    const Plan plan{.memoryLimit = mebibytes(7), .dtypes = {{Role::Parameter, {"float64", 64}}}};
    EXPECT_THAT(searchMeshes(*bareModel(), {plan, 16}, {}, peaks).warnings,
                ::testing::Contains(HasSubstr("9 MiB, is not counted: it is for data=4, fsdp=4")));
}

TEST(Search, RefusesWhatItCannotAnswer) {
    EXPECT_THAT([] { searchMeshes(*bareModel(), {{}, 8}); }, failsWith("limit"));
    EXPECT_THAT(
        [] {
            searchMeshes(*bareModel(), {{.rules = {{"norm", "{devices=[2]<=[2]}"}}, .memoryLimit = 1}, 8});
        },
        failsWith("one size of mesh"));
    EXPECT_THAT(
        [] {
            searchMeshes(*bareModel(), {{.mesh = parseAxisNames("a b c d e f g h i j k l"), .memoryLimit = 1}, 4096});
        },
        failsWith("more meshes than the limit"));
    EXPECT_EQ(searchMeshes(*bareModel(), {{.memoryLimit = 4000}}).devices, -1);
}

TEST(FewestChanges, NoSmallerSetGetsUnderTheLimit) {
    const MeshPtr grid = mesh({{"data", 2}, {"model", 2}});
    const ShardingPtr whole = onMesh(grid, {});
    const ShardingPtr halved = onMesh(grid, {{"model"}});
    const MeasuredCapturePtr run =
        measured({array("embed", {400}, whole), array("l0/w", {600}, halved), array("l1/w", {600}, halved),
                  array("head", {200}, whole), withRole(array("mu/head", {200}, whole), Role::Optimizer, 3),
                  array("odd", {25}, whole)});
    // Quartering saves 1200 B for each of the embedding, the layers, and the head with its state, out of 5700 B.
    for (const auto& [limit, count] :
         std::map<int64_t, size_t>{{5700, 0}, {5699, 1}, {4500, 1}, {4499, 2}, {2100, 3}}) {
        const FewestChanges found = fewestChanges(*run, {.memoryLimit = limit}).value();
        EXPECT_EQ(found.changes.size(), count) << limit;
        EXPECT_TRUE(found.suffices);
        EXPECT_EQ(countShards(*predict(*run, found.plan).measured).fullest, 5700 - 1200 * count);
    }
    EXPECT_FALSE(fewestChanges(*run, {.memoryLimit = 2099}).value().suffices);
    const FewestChanges first =
        fewestChanges(*run, {.memoryLimit = 10'000, .training = {}, .dtypes = {{Role::Optimizer, {"float64", 64}}}})
            .value();
    EXPECT_EQ(first.bytesBefore, 6500);
}

TEST(FewestChanges, DoesNotPassALayoutWhoseStepIsOverTheLimit) {
    const MeasuredCapturePtr run = measured({array("w", {100}, onMesh(mesh({{"data", 4}}), {{"data"}}))});
    const auto textWith = [&](int64_t peak) {
        const std::vector<StepPeak> peaks{{"the program step", {{"data", 4}}, peak}};
        return fewestChangesText(fewestChanges(*run, {.memoryLimit = 1000}, {}, peaks).value_or(FewestChanges()));
    };
    EXPECT_THAT(textWith(900), ::testing::HasSubstr("needs no change"));
    EXPECT_EQ(textWith(1010),
              "On the recorded layout, the state fits, but the program step peaks at 1010 B, which is 10 B over the "
              "limit of 1000 B.");
}

TEST(FewestChanges, CountTheStateOfATiedWeight) {
    const ShardingPtr whole = onMesh(mesh({{"data", 4}}), {});
    std::vector arrays{array("embed", {400}, whole), array("head", {400}, whole),
                       withRole(array("mu/head", {400}, whole), Role::Optimizer, 1), array("w", {600}, whole)};
    arrays[1].aliasOf = 0;
    // Out of 5600 B, quartering saves 2400 B for the embedding with its state, and 1800 B for the other.
    const FewestChanges found = fewestChanges(*measured(arrays), {.memoryLimit = 3200}).value_or(FewestChanges());
    ASSERT_EQ(found.changes.size(), 1);
    EXPECT_EQ(found.changes[0].savedBytes, 2400);
}

TEST(StepPeaks, LeaveOutAModuleThatIsCutShort) {
    const auto peaksOf = [](Program::Basis basis) {
        const auto source = std::make_shared<MemorySource>(devices(4));
        const Program program{.basis = basis, .deviceCount = 4, .axisNames = {"data"}, .axisSizes = {4}};
        source->addTableSet({.kind = std::string(programKind), .name = "jit_step"}, tablesOfProgram(program));
        return stepPeaksOf({source, bareModel()});
    };
    EXPECT_EQ(peaksOf(Program::Basis::Module).peaks.size(), 1);
    const StepPeaks cut = peaksOf(Program::Basis::CutModule);
    EXPECT_TRUE(cut.peaks.empty());
    EXPECT_THAT(cut.warnings, ElementsAre(HasSubstr("jit_step is cut short")));
}

}  // namespace
}  // namespace shardscope::test
