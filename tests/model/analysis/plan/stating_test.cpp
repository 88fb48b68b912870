// The ways to state a plan, and to write it down again.
#include "model/analysis/plan/expectations.h"
#include "model/analysis/plan/logical_rules.h"
#include "model/analysis/plan/path_templates.h"
#include "model/analysis/plan/plan_code.h"
#include "model/analysis/plan/rules_file.h"
#include "model/analysis/plan/training_state.h"
#include "tests/model/analysis/plan/models.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(PlannedMesh, MinusOneTakesTheRestOfTheDevices) {
    for (const char* text : {"a=-1,b=4", "a: −1, b: 4", "{'a': -1, 'b': 4}", "jax.make_mesh((-1, 4), ('a', 'b'))"}) {
        std::vector<PlannedAxis> axes = parsePlannedMesh(text, "mesh");
        fillFreeSize(axes, 24);
        EXPECT_EQ(axesText(axes), "a=6, b=4") << text;
    }
    const auto filling = [](const char* text, int64_t devices) {
        return [=] {
            std::vector<PlannedAxis> axes = parsePlannedMesh(text, "mesh");
            fillFreeSize(axes, devices);
        };
    };
    EXPECT_THAT(filling("a=-1,b=5", 24), failsWith("5, which does not divide 24"));
    EXPECT_THAT(filling("a=-1,b=-1", 24), failsWith("only one"));
    EXPECT_THAT(filling("a=-1", -1), failsWith("needs the number of devices"));
    EXPECT_THAT(filling("a=2", 4), failsWith("not the 4 given"));
    EXPECT_THAT(filling("a=-12", 4), failsWith("size -12"));
    std::vector<std::string> warnings;
    parsePlannedMesh("DeviceMesh('cuda', [1, 0])", "mesh", &warnings);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("device ids are not used")));
}

TEST(LogicalRules, AreReadAsFlaxAndMaxTextWriteThem) {
    for (const char* text :
         {"embed=fsdp, mlp=(tensor,expert), kv=None", "{'embed': 'fsdp', 'mlp': ('tensor', 'expert'), 'kv': None}",
          "rules = (('embed', 'fsdp'), ('mlp', ('tensor', 'expert')), ('kv', None))",
          "logical_axis_rules: [\r\n ['embed', ['fsdp']],  # it's split\r\n ['mlp', ['tensor', 'expert']],\r\n ['kv', "
          "[]],\r\n]"}) {
        std::vector<LogicalRule> rules = parseLogicalRules(text, "rules");
        EXPECT_EQ(parseLogicalRules(logicalRulesTexts(rules).at(0), "rules"), rules) << text;
        for (LogicalRule& rule : rules) rule.isPasted = false;
        EXPECT_THAT(logicalRulesTexts(rules), ElementsAre("embed=fsdp,mlp=(tensor,expert),kv=None")) << text;
    }
    EXPECT_THAT([] { parseLogicalRules("embed=fsdp,tensor", "--logical"); }, failsWith("--logical, column 12"));
}

TEST(LogicalRules, ApplyInOrderAndUseAMeshAxisOnce) {
    Plan plan{.mesh = {{"x", 2}, {"y", 4}}, .logical = parseLogicalRules("mlp=x,embed=x,embed=y,heads=y", "")};
    const Prediction prediction = predict(*bareModel(), plan);
    EXPECT_EQ(plannedSpec(prediction, "params/layers/0/w1"), "P(y, x)");
    EXPECT_EQ(plannedSpec(prediction, "params/layers/0/w2"), "P(y, None, x)");
    EXPECT_THAT(prediction.warnings, IsEmpty());
    plan.rules = {{"w1", "P()"}};
    EXPECT_EQ(plannedSpec(predict(*bareModel(), plan), "params/layers/0/w1"), "P()");
    plan.logical = parseLogicalRules("embed=z", "");
    EXPECT_THAT([&] { predict(*bareModel(), plan); }, failsWith("no axis 'z'"));
    plan.logical = parseLogicalRules("[['embed', ['z', 'y']]], embde=x", "");
    EXPECT_EQ(plannedSpec(predict(*bareModel(), plan), "params/embed"), "P(None, y)");
    EXPECT_THAT(predict(*bareModel(), plan).warnings, ElementsAre(HasSubstr("'embde'"), HasSubstr("size 1: z")));
}

TEST(TrainingState, BytesPerParameter) {
    const MeasuredCapturePtr model =
        measured({bareParameter("w", {1000, 200}), bareParameter("ids", {8}, "", "int32")});
    const auto bytes = [&](const char* with, const char* dtypes = "") {
        const Plan plan{.mesh = {{"d", 2}},
                        .rules = {{"^w", "d"}},
                        .training = parseTraining(with),
                        .dtypes = parseRoleDtypes(dtypes)};
        return predict(*model, plan).measured->bytesOn(0) - 32;
    };
    constexpr int64_t elements = 100'000;
    EXPECT_EQ(bytes("gradients, AdamW"), 16 * elements);
    EXPECT_EQ(bytes("grads,sgd"), 8 * elements);
    EXPECT_EQ(bytes("gradients,adam", "params=bf16"), 8 * elements);
    EXPECT_EQ(bytes("gradients,adam,master", "params=bf16"), 16 * elements);
    EXPECT_EQ(bytes("gradients,lion", "parameters=torch.bfloat16, gradients=f32, optimizer=int8"), 7 * elements);
    EXPECT_EQ(bytes("gradients,adam", "params=int8"), (1 + 4 + 4 + 4) * elements);
    EXPECT_EQ(bytes("adafactor"), 4 * (elements + 500 + 200));
    EXPECT_THAT([&] { bytes("adam,lion"); }, failsWith("one optimizer"));
    EXPECT_THAT([&] { bytes("adma"); }, failsWith("'adma' is not one of gradients"));
    EXPECT_THAT([&] { bytes("", "bf16"); }, failsWith("needs a role"));
}

TEST(TrainingState, IsAddedOnlyWhereItIsMissing) {
    std::vector arrays{bareParameter("a", {10}), bareParameter("b", {100}), bareParameter("tied", {100}),
                       bareParameter("frozen", {1000}), withRole(array("a.grad", {10}, nullptr), Role::Gradient, 0)};
    arrays[2].aliasOf = 1;
    arrays[3].requiresGrad = 0;
    const Prediction prediction = predict(*measured(arrays), {.training = {"gradients"}});
    EXPECT_EQ(prediction.measured->bytesOn(0), 4 * (20 + 200 + 1000));
    EXPECT_EQ(prediction.missingState, "optimizer state");
    EXPECT_EQ(predict(*bareModel(), {}).missingState, "gradients and optimizer state");
}

TEST(TrainingState, ACopyOfTheWeightsIsNoOptimizer) {
    for (const char* copy : {"ema", "master"}) {
        const Prediction copied = predict(*bareModel(), {.training = {"gradients", copy}});
        EXPECT_EQ(copied.missingState, "optimizer state") << copy;
        EXPECT_EQ(predict(*copied.measured, {.training = {"adam", copy}}).measured->bytesOn(0),
                  5 * predict(*bareModel(), {}).measured->bytesOn(0))
            << copy;
    }
}

TEST(TrainingState, IsNotAddedAgainUnderATiedWeightsOtherName) {
    std::vector arrays{bareParameter("embed", {100}), bareParameter("head", {100}),
                       withRole(array("head.grad", {100}, nullptr), Role::Gradient, 1)};
    arrays[1].aliasOf = 0;
    EXPECT_EQ(predict(*measured(arrays), {.training = {"gradients"}}).measured->bytesOn(0), 800);
}

TEST(RulesFile, ReadsAsPeopleSaveIt) {
    const Plan plan = parseRulesText(
        "\uFEFF# A plan\r\nmesh: a=2, b=4\r\n\r\nLimit: h100\r\nwith: gradients\r\nlogical_axis_rules: [\r\n"
        "  ['embed', 'a'],  # (1\r\n]\r\n\u00A0w1$ = None, b  # why\r\nw2 = #sdy.sharding<@m, [{}]>");
    EXPECT_EQ(rulesText(plan),
              "mesh: a=2,b=4\nlogical: (embed,a)\nwith: gradients\nlimit: 81559MiB\nw1$ = None, b\nw2 = "
              "#sdy.sharding<@m, [{}]>\n");
    EXPECT_EQ(parseRulesText(rulesText(plan)), plan);
    EXPECT_THAT([] { parseRulesText("\n\nembed"); }, failsWith("line 3: the rule 'embed'"));
    EXPECT_THAT([] { parseRulesText("mesh: a=2\nmesh: a=4"); }, failsWith("line 2: mesh is set on line 1"));
}

TEST(PathTemplates, NeverMixKinds) {
    const std::vector<std::string_view> paths{"l.0.w1", "l.0.w2", "l.1.w1", "l.1.w2", "l.10.w1", "a b=(c)"};
    std::vector<std::string> expressions;
    for (const PathTemplate& group : pathTemplates(paths, std::vector<int64_t>{0, 1, 0, 2, 0, 0}))
        expressions.push_back(group.expression);
    EXPECT_THAT(expressions, ElementsAre(R"(l\.\d+\.w1)", R"(l\.0\.w2)", R"(l\.1\.w2)", R"(a\x20b\=\(c\))"));
}

TEST(PlanCode, ItsRulesGiveThePlanAgainAndCatchADeparture) {
    const MeasuredCapturePtr model = bareModel();
    const Plan plan{.mesh = {{"data", 2}, {"fsdp", 8}},
                    .rules = {{"^optimizer/.*w1", "P(('data', 'fsdp'))"}},
                    .automatic = true,
                    .training = {"adam"}};
    const Prediction planned = predict(*model, plan);
    const Plan written = parseRulesText(planCode(*model, plan, planned, PlanFormat::Rules).text);
    EXPECT_EQ(predict(*model, written).measured->deviceBytes(), planned.measured->deviceBytes());
    EXPECT_THAT(unmetExpectations(*planned.measured, written).arrays, IsEmpty());

    Plan other = plan;
    other.specs["params/layers/1/w2"] = "P(None, 'fsdp')";
    const Unmet unmet = unmetExpectations(*predict(*model, other).measured, written);
    ASSERT_EQ(unmet.arrays.size(), 1);
    EXPECT_EQ(model->arrays()[unmet.arrays[0].array].path, "params/layers/1/w2");
    EXPECT_EQ(unmet.arrays[0].expected, "P(None, None, fsdp)");
}

TEST(Expectations, AreAboutTheLayoutAndNotItsSpelling) {
    const MeshPtr grid = mesh({{"a", 2}, {"one", 1}});
    const MeasuredCapturePtr run =
        measured({array("spec", {4, 4}, onMesh(grid, {{"a", "one"}}, Split::Nested)),
                  array("boxes", {4}, boxes({{0, {{0, 2}}}, {1, {{2, 4}}}})), array("single", {4}, onOneDevice(0, {4})),
                  array("count", {}, onMesh(grid, {}))});
    const auto unmetRows = [&](const std::string& rule) {
        std::vector<size_t> rows;
        for (const Unexpected& one : unmetExpectations(*run, parseExpectations({rule})).arrays)
            rows.push_back(one.array);
        return rows;
    };
    EXPECT_THAT(unmetRows(".*=P('a')"), ElementsAre(2));
    EXPECT_THAT(unmetRows("spec|boxes=[Shard(0), Replicate()]"), IsEmpty());
    EXPECT_THAT(unmetRows(".*=P('one')"), ElementsAre(0, 1));
    EXPECT_THAT(unmetRows(".*=P('absent')"), ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace shardscope::test
