#include "model/analysis/compare/comparison.h"

#include "model/analysis/compare/function_inputs.h"
#include "tests/support/builders.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const MeshPtr& pairOfDevices() {
    static const MeshPtr pair = mesh({{"d", 2}});
    return pair;
}

ShardingPtr halved() {
    return onMesh(pairOfDevices(), {{"d"}});
}

ShardingPtr copied() {
    return onMesh(pairOfDevices(), {});
}

Comparison compareOne(ShardingPtr before, ShardingPtr after) {
    return compare(measured({array("a", {8}, std::move(before))}, devices(2)),
                   measured({array("a", {8}, std::move(after))}, devices(2)));
}

TEST(Comparison, MatchesThroughWrappersAndLeavesOutIntermediates) {
    Array before = array("add.1", {8}, halved());
    Array after = array("add.1", {8}, copied());
    before.memoryKind = after.memoryKind = "transient";
    const Comparison comparison =
        compare(measured({array("w", {8}, halved()), before}), measured({after, array("module.w", {8}, copied())}));
    EXPECT_EQ(
        changesText(comparison),
        "1 resharded; 0 arrays have the same layout. 1 array was matched under another name, such as w with module.w.");
    EXPECT_EQ(comparison.traffic.movedBytes, 32);
}

TEST(Comparison, DoesNotTakeUnknownTotalsForZero) {
    const Comparison comparison = compareOne(nullptr, halved());
    EXPECT_EQ(comparison.devices.at(0).before, -1);
    EXPECT_THAT(deviceChangesTable(comparison).rows, IsEmpty());
}

TEST(Comparison, NamesEachKindOfChangeWithItsRows) {
    const Comparison comparison =
        compare(measured({array("same", {8}, halved()), array("gone", {8}, halved()), array("grown", {8}, halved()),
                          array("cast", {8}, halved()), array("moved", {8}, halved())},
                         devices(2)),
                measured({array("new", {8}, onOneDevice(2, {8})), array("moved", {8}, copied()),
                          array("cast", {8}, copied(), "int8"), array("grown", {16}, halved(), "int8"),
                          array("same", {8}, halved())},
                         devices(3)));
    std::vector<std::string> lines;
    lines.reserve(comparison.arrays.size());
    for (const ArrayChange& change : comparison.arrays) {
        lines.push_back(fmt::format("{} {} {} {} {}", change.path, changeName(change.change), change.before.value_or(9),
                                    change.after.value_or(9), change.movedBytes));
    }
    EXPECT_THAT(lines, ElementsAre("gone removed 1 9 -1", "grown reshaped 2 3 -1", "cast retyped 3 2 -1",
                                   "moved resharded 4 1 32", "new added 9 0 -1"));
    EXPECT_EQ(comparison.sameArrays, 1);
    ASSERT_EQ(comparison.devices.size(), 3);
    EXPECT_EQ(comparison.devices[0].growth(), (32 + 8 + 8 + 16) - 5 * 16);
    EXPECT_EQ(comparison.devices[2].before, -1);
    EXPECT_EQ(comparison.devices[2].after, 32);
    EXPECT_THAT(comparison.traffic.cells, ElementsAre(0, 16, 0, 16, 0, 0, 0, 0, 0));
}

TEST(Comparison, AnotherSpellingOfALayoutIsNoChange) {
    EXPECT_THAT(compareOne(halved(), boxes({{1, {{4, 8}}}, {0, {{0, 4}}}})).arrays, IsEmpty());
    EXPECT_THAT(compareOne(halved(), onMesh(mesh({{"x", 1}, {"y", 2}}), {{"y", "x"}}, Split::Nested)).arrays,
                IsEmpty());
    EXPECT_THAT(compareOne(copied(), onMesh(mesh({{"x", 1}, {"y", 2}}), {}, Split::Block, {"x"})).arrays, IsEmpty());
    EXPECT_THAT(compareOne(nullptr, nullptr).arrays, IsEmpty());
}

TEST(Comparison, DroppingCopiesIsAChangeThatMovesNothing) {
    EXPECT_EQ(compareOne(copied(), halved()).arrays.at(0).movedBytes, 0);
}

TEST(Comparison, WhatCannotBeCountedIsSaid) {
    const Comparison unspecified = compareOne(nullptr, halved());
    EXPECT_EQ(unspecified.arrays.at(0).movedBytes, -1);
    EXPECT_THAT(unspecified.warnings, ElementsAre(HasSubstr("leave out 1 array")));
    EXPECT_EQ(trafficText(unspecified.traffic), "What resharding would move is unknown for 1 array.");
    EXPECT_EQ(trafficText(compareOne(copied(), halved()).traffic), "Resharding would move nothing.");

    const Comparison reduced = compareOne(onMesh(pairOfDevices(), {}, Split::Block, {"d"}), copied());
    EXPECT_TRUE(reduced.arrays.at(0).changesPending);
    EXPECT_THAT(reduced.warnings, ElementsAre(HasSubstr("pending reduction")));
    const MeshPtr square = mesh({{"x", 2}, {"y", 2}});
    EXPECT_TRUE(compareOne(onMesh(square, {}, Split::Block, {"x"}), onMesh(square, {}, Split::Block, {"y"}))
                    .arrays.at(0)
                    .changesPending);
}

TEST(Comparison, TiedWeightsMoveOnce) {
    const auto tied = [](const ShardingPtr& sharding) {
        Array head = array("head", {8}, sharding);
        head.aliasOf = 0;
        return measured({array("embed", {8}, sharding), head}, devices(2, 1));
    };
    const Comparison comparison = compare(tied(halved()), tied(copied()));
    EXPECT_EQ(comparison.arrays.at(1).movedBytes, 32);
    EXPECT_EQ(comparison.traffic.movedBytes, 32);
    EXPECT_EQ(trafficOf(comparison, comparison.arrays.at(1)).acrossHostsBytes, 32);
}

TEST(Comparison, CanBeCancelled) {
    std::stop_source stop;
    stop.request_stop();
    EXPECT_THROW(
        compare(measured({array("a", {8}, halved())}), measured({array("a", {8}, copied())}), {stop.get_token()}),
        Cancelled);
}

MeasuredCapturePtr exported(std::vector<Array> arrays) {
    return std::make_shared<const MeasuredCapture>(
        Capture{.info = {"predict"}, .arrays = std::move(arrays), .function = Function{}}, devices(2));
}

std::vector<std::string> verdicts(const FunctionFit& fit) {
    std::vector<std::string> lines;
    lines.reserve(fit.inputs.size());
    for (const InputMatch& match : fit.inputs) {
        lines.push_back(fmt::format("{} {} {}", match.array ? fit.held->arrays()[*match.array].path : "-",
                                    fitName(match.fit), match.movedBytes));
    }
    return lines;
}

TEST(FunctionInputs, AreMatchedByTheEndsOfTheirPaths) {
    Array moment = array("mu/dense/kernel", {8}, copied());
    moment.role = Role::Optimizer;
    const MeasuredCapturePtr runInfo =
        measured({moment, array("params/dense/kernel", {8}, halved()), array("dense.bias", {8}, halved()),
                  array("mask", {6}, halved()), array("scale", {8}, halved(), "int8"), array("free", {8}, halved())},
                 devices(2));
    const MeasuredCapturePtr function = exported(
        {array("args/0/dense/kernel", {8}, copied()), array("args/0/params/dense/bias", {8}, halved()),
         array("args/0/scale", {8}, halved()), array("args/0/free", {8}, nullptr), array("args/1", {8}, halved()),
         array("kwargs/mask", {8}, halved()), array("outputs/mask", {8}, halved())});
    const FunctionFit fit = fitFunction(runInfo, function);
    EXPECT_THAT(verdicts(fit),
                ElementsAre("params/dense/kernel reshard 32", "dense.bias fits 0", "scale other_dtype -1",
                            "free unspecified -1", "- unmatched -1", "mask other_shape -1"));
    EXPECT_EQ(fit.traffic.withinHostBytes, 32);
    EXPECT_THAT(trafficText(fit.traffic), HasSubstr("leaves out 4 arrays"));
    EXPECT_THAT([&] { fitFunction(runInfo, runInfo); }, failsWith("not an exported function"));
}

TEST(FunctionInputs, AreMatchedThroughWrappersAndRenames) {
    const MeasuredCapturePtr state = measured({array("module.h._orig_mod.w", {8}, halved()),
                                               array("ema.h.w", {8}, copied()), array("module.old", {8}, halved())});
    const MeasuredCapturePtr function =
        exported({array("args/0/h/w/value", {8}, halved()), array("args/0/new", {8}, halved())});
    const FunctionFit fit = fitFunction(state, function, "module", {}, Renames({"old$=new"}));
    EXPECT_THAT(verdicts(fit), ElementsAre("module.h._orig_mod.w fits 0", "module.old fits 0"));
    EXPECT_THAT(fitText(fit), HasSubstr("2 inputs were matched under another name"));
}

TEST(FunctionInputs, APrefixSettlesATie) {
    const MeasuredCapturePtr runInfo = measured({array("ema/w", {8}, copied()), array("params/w", {8}, halved())});
    const MeasuredCapturePtr function = exported({array("args/0/w", {8}, halved())});
    EXPECT_THAT(verdicts(fitFunction(runInfo, function)), ElementsAre("ema/w ambiguous -1"));
    EXPECT_THAT(verdicts(fitFunction(runInfo, function, "params")), ElementsAre("params/w fits 0"));
    EXPECT_THAT([&] { fitFunction(runInfo, function, "param"); }, failsWith("no array under 'param'"));
}

TEST(FunctionInputs, TakeTheSnapshotsDevicesAndSymbolicSizes) {
    Array batch = array("kwargs/x", {2, 3}, halved());
    batch.symbolicShape = "max(b, 2),3";
    const ShardingPtr reversed = onMesh(makeMesh("m", {"data"}, {2}, {7, 5}), {{"data"}});
    EXPECT_THAT(verdicts(fitFunction(measured({array("x", {64, 3}, reversed)}), exported({batch}))),
                ElementsAre("x fits 0"));
    EXPECT_THAT(verdicts(fitFunction(measured({array("x", {64, 4}, reversed)}), exported({batch}))),
                ElementsAre("x other_shape -1"));

    const FunctionFit tooFew = fitFunction(measured({array("x", {64, 3}, onOneDevice(1, {64, 3}))}), exported({batch}));
    EXPECT_THAT(verdicts(tooFew), ElementsAre("x reshard 384"));
    EXPECT_THAT(tooFew.warnings, ElementsAre(HasSubstr("exported for 2 devices, but the snapshot has 1")));
}

}  // namespace
}  // namespace shardscope::test
