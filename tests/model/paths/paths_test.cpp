#include "model/paths/abbreviator.h"
#include "model/paths/folded_table.h"
#include "model/paths/levels.h"
#include "model/paths/name_matching.h"
#include "model/paths/name_search.h"
#include "model/paths/name_tree.h"
#include "model/paths/path_pattern.h"
#include "tests/support/builders.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<Array> arraysCalled(const std::vector<std::string>& paths) {
    std::vector<Array> arrays;
    arrays.reserve(paths.size());
    for (const std::string& path : paths) arrays.push_back(array(path, {2}, nullptr));
    return arrays;
}

TEST(Levels, EndAtSlashesAndAtDotsBetweenNames) {
    EXPECT_THAT(levelsOf("model/layers.3.1.weight"), ElementsAre("model", "layers", "3", "1", "weight"));
    EXPECT_THAT(levelsOf("0.1.weight"), ElementsAre("0", "1", "weight"));
    EXPECT_THAT(levelsOf("layers.0.1"), ElementsAre("layers", "0", "1"));
    EXPECT_THAT(levelsOf("lr/0.5/.hidden/a..b/end."), ElementsAre("lr", "0.5", ".hidden", "a..b", "end."));
    EXPECT_THAT(levelsOf("/a/"), ElementsAre("", "a", ""));
    EXPECT_EQ(pathFromLevel("model/layers.3.up", 2), "3.up");
    EXPECT_EQ(pathFromLevel("a", 3), "");
    EXPECT_EQ(withoutProcessMark("w2@12"), "w2");
    EXPECT_EQ(withoutProcessMark("w@"), "w@");
    EXPECT_EQ(withoutProcessMark("12"), "12");
}

TEST(NameTree, FoldsTheLayersOfDottedNames) {
    const auto arrays = arraysCalled({"layers.10.up.weight", "layers.9.up.weight", "layers.8.up.weight", "layers.7.x"});
    const NameTree tree = nameTree(arrays);
    const NameTree::Node& layers = tree.nodes[tree.nodes[0].children.at(0)];
    const std::vector<Fold> folds = foldChildren(tree, layers);
    ASSERT_EQ(folds.size(), 2);
    EXPECT_EQ(folds[0].name, "7");
    EXPECT_EQ(folds[1].name, "{8..10}");
    EXPECT_EQ(tree.nodes[layers.children.back()].path, "layers.10");
}

TEST(FoldPaths, JoinsOnlyPathsOfOnePatternAndKind) {
    const std::vector<std::string_view> paths{"h.0.up", "head", "h.1.up", "h.2.up"};
    const std::vector<PathFold> folds = foldPaths(paths, std::vector<int64_t>{5, 5, 5, 6});
    ASSERT_EQ(folds.size(), 3);
    EXPECT_EQ(folds[0].name, "h.{0..1}.up");
    EXPECT_THAT(folds[0].members, ElementsAre(0, 2));
    EXPECT_EQ(foldPaths(paths).at(0).name, "h.{0..2}.up");
}

TEST(FoldedTable, KeepsARowThatDiffersByOneByte) {
    Table table{{"device", "name", "bytes"}};
    for (int64_t id = 0; id < 4; ++id)
        table.rows.push_back({id, fmt::format("gpu:{}", id), Bytes{id == 3 ? 1'000'001 : 1'000'000}});
    EXPECT_EQ(csvText(foldedTable(table, {"device", "name"})),
              "device,count,name,bytes\r\n0–2,3,gpu:{0..2},1000000\r\n3,1,gpu:3,1000001\r\n");
    EXPECT_EQ(csvText(foldedTable(table, {"name"})), csvText(table));
}

TEST(ArraysMatching, TakesEverythingBelowAMatch) {
    const auto model =
        measured(arraysCalled({"p/layer_1/w", "p/layer_10/w", "p/layer_1", "h.1.up", "e[0]/w", "own@3"}));
    EXPECT_THAT(arraysMatching(*model, "p/layer_1"), ElementsAre(0, 2));
    EXPECT_THAT(arraysMatching(*model, "*_10"), ElementsAre(1));
    EXPECT_THAT(arraysMatching(*model, "h.?"), ElementsAre(3));
    EXPECT_THAT(arraysMatching(*model, "e[0]"), ElementsAre(4));
    EXPECT_THAT(arraysMatching(*model, "own"), ElementsAre(5));
    EXPECT_THAT(arraysMatching(*model, "p/layer"), IsEmpty());
}

TEST(MatchArrays, SeesThroughWrappersButNeverGuesses) {
    const auto plain = arraysCalled({"h.0.up.weight", "dense/kernel", "a.w", "module.a.w", "b.w", "attn/value"});
    const auto wrapped =
        arraysCalled({"module.h.0._orig_mod._checkpoint_wrapped_module.up.weight", "dense/kernel/value", "module.a.w",
                      "module.b.w", "_fsdp_wrapped_module.b.w", "attn/value/value"});
    EXPECT_THAT(matchArrays(plain, wrapped), ElementsAre(0, 1, std::nullopt, 2, std::nullopt, 5));
}

TEST(MatchArrays, FollowsRenameRules) {
    const auto before = arraysCalled({"blocks.3.fc", "head"});
    const Renames renames({R"(^blocks\.(\d+)=layers.\1)", "fc$=up", "absent=x"});
    EXPECT_THAT(matchArrays(before, arraysCalled({"head", "module.layers.3.up"}), renames), ElementsAre(1, 0));
    EXPECT_THAT(renames.unusedOn(before), ElementsAre("the rename rule 'absent' matches no path"));
    EXPECT_THAT([] { Renames({"a"}); }, failsWith("REGEX=REPLACEMENT"));
    EXPECT_THAT([] { Renames({"(=a"}); }, failsWith("not a regular expression"));
    EXPECT_THAT([] { Renames({R"(a=\1)"}); }, failsWith("cannot replace"));
}

TEST(PathAbbreviator, KeepsTheLevelsThatTellAPathApart) {
    PathAbbreviator abbreviator;
    for (const char* path :
         {"params/layer_{0..7}/mlp/up/kernel", "params/layer_{0..7}/mlp/down/kernel", "params/layer_8/query/kernel"})
        abbreviator.add(path);
    const auto within = [&](std::string_view path, size_t bytes) {
        return abbreviator.shorten(path, [&](const std::string& form) { return form.size() <= bytes; });
    };
    EXPECT_EQ(within("params/layer_{0..7}/mlp/up/kernel", 40), "params/layer_{0..7}/mlp/up/kernel");
    EXPECT_EQ(within("params/layer_{0..7}/mlp/up/kernel", 14), "…/mlp/up/…");
    EXPECT_EQ(within("params.layer_3._orig_mod.mlp.down.kernel", 20), "…layer_3…down…");
    EXPECT_EQ(within("params/layer_{0..7}/mlp/down/kernel", 3), "…/down/…");
    EXPECT_EQ(within("A sentence. With a/slash", 3), "A sentence. With a/slash");
}

}  // namespace
}  // namespace shardscope::test
