#include "model/notation/parse.h"

#include "model/notation/chips.h"
#include "model/notation/sizes.h"
#include "tests/model/notation/parsed.h"

namespace shardscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string twoByFour = "data=2,model=4";
const std::string splitBothWays = "f32[8,16] P(data, model) on data=2, model=4";

TEST(Parse, SpellingsOfOneSpec) {
    for (const char* text : {"P('data', 'model')",
                             "PartitionSpec(\"data\", \"model\",)",
                             "jax.P('data', ('model',))",
                             "data,model",
                             "P(data, model)",
                             "('data', 'model')",
                             R"([["data"], ["model"]])",
                             "p('data','model')",
                             "Layout(['data', 'model'])",
                             "float32[8@data,16@model]",
                             R"([{"data"}, {"model"}])",
                             "{devices=[2,4]<=[8]}",
                             "devices=[2,4]0,1,2,3,4,5,6,7",
                             "GSPMDSharding({devices=[2,4]<=[8]}, memory_kind=device)",
                             "[Shard(0), Shard(-1)]",
                             "(Shard(dim=0), Shard(dim=1),)",
                             "[dt.Shard(0), dt.Shard(1)]",
                             "(S(0), S(1))",
                             "S(0)S(1)",
                             "shard(0), shard(1)",
                             R"(<@mesh, [{"data"}, {"model"}]>)"}) {
        EXPECT_EQ(summary({text, "8,16", "", twoByFour}), splitBothWays) << text;
    }
}

TEST(Parse, EntriesOfASpec) {
    const auto spec = [](const std::string& text) {
        return partitionSpecText(*parseSharding(text, parseMesh(twoByFour), {8, 16}));
    };
    EXPECT_EQ(spec("P(('model', 'data'))"), "P((model, data))");
    EXPECT_EQ(spec("(model, data), None"), "P((model, data))");
    EXPECT_EQ(spec("None, data"), "P(None, data)");
    EXPECT_EQ(spec("P(P.UNCONSTRAINED, 'data')"), "P(None, data)");
    EXPECT_EQ(spec("P('data', unreduced=frozenset({'model'}))"), "P(data) Σ model");
    EXPECT_EQ(spec("P('data', reduced={'model'})"), "P(data)");
    EXPECT_EQ(spec("f32[8@data,16]{U:model}"), "P(data) Σ model");
    for (const char* whole : {"P()", "()", "None", "replicated", "{replicated}", "(R, R)", "RR"})
        EXPECT_EQ(spec(whole), "P()") << whole;
    for (const char* own : {"P(data) Σ model", "P() max data avg model"}) EXPECT_EQ(spec(own), own);
}

TEST(Parse, TextAsPeoplePasteIt) {
    for (const char* text :
         {"P(‘data’, “model”)\r\n", "\uFEFFP('data',\u00A0'model')", "  P(\r\n\t'data',\r\n\t'model'\r\n)  ",
          "\x1b[32mP\x1b[0m('data', 'model')", "`P('data', 'model')`", "{devices=[2,4]≤[8]}", "{devices=[2,4]&lt;=[8]}",
          "I1204 12:00:01 train.py:88] can't donate w: P('data', 'model') isn't what it's compiled for"}) {
        EXPECT_EQ(summary({text, "\uFEFF8\u00A0×\u202F16\r\n", " F32\r\n", "‘data’: 2,\u00A0‘model’: 4"}),
                  splitBothWays)
            << text;
    }
}

TEST(Parse, ShapesAndDtypes) {
    const auto type = [](const std::string& shape, const std::string& dtype = "") {
        return parseLayout({"P()", shape, dtype, "d=2"})->arrays().front().typeLabel();
    };
    for (const char* shape :
         {"8,16", "8x16", "8 X 16", "8 16", "8*16", "(8, 16)", "[8,16,]", "torch.Size([8, 16])", "shape=(8, 16)",
          "f32[8,16]{1,0}", "float32[8,16]", "tensor<8x16xf32>", "f32[<=8,16]", "0_8,1_6"}) {
        EXPECT_EQ(type(shape), "f32[8,16]") << shape;
    }
    for (const char* scalar : {"()", "[]", "f32[]", "tensor<f32>", "scalar"})
        EXPECT_EQ(type(scalar), "f32[]") << scalar;
    for (const char* dtype : {"bf16", "BFloat16", "torch.bfloat16", "jax.numpy.bfloat16", "dtype(bfloat16)",
                              "<dtype: 'bfloat16'>", "'bfloat16'"}) {
        EXPECT_EQ(type("f32[8]", dtype), "bf16[8]") << dtype;
    }
    EXPECT_EQ(type("tensor<4xi1>"), "pred[4]");
    EXPECT_EQ(type("tensor<4xui8>"), "u8[4]");
    EXPECT_EQ(type("tensor<4xf8E4M3FN>"), "f8e4m3fn[4]");
    EXPECT_EQ(type("tensor<4xcomplex<f32>>"), "c64[4]");
    EXPECT_EQ(type("4", "torch.long"), "s64[4]");
}

TEST(Parse, Meshes) {
    for (const char* text :
         {"data=2,model=4", "data:2 model:4", "data=2; model=4", "data=2 × model=4", "{'data': 2, 'model': 4}",
          "[('data', 2), ('model', 4)]", "OrderedDict([('data', 2), ('model', 4)])",
          "Mesh('data': 2, 'model': 4, axis_types=(Auto, Explicit))",
          "AbstractMesh('data': 2, 'model': 4, axis_types=(Auto, Auto), device_kind=cpu, num_cores=1)",
          "Mesh(axis_sizes=(2, 4), axis_names=('data', 'model'))", "mesh = jax.make_mesh((2, 4), ('data', 'model'))",
          "Mesh(device_ids=array([[0, 1, 2, 3],\n [4, 5, 6, 7]]), axis_names=('data', 'model'))",
          "DeviceMesh('cuda', [[0, 1, 2, 3], [4, 5, 6, 7]], mesh_dim_names=('data', 'model'))",
          "DeviceMesh((data=2, model=4), 'cuda', stride=(4, 1))",
          "DeviceMesh((data=2, model=4), device: 'cuda', stride: (4, 1))",
          R"(init_device_mesh("cuda", (2, 4), mesh_dim_names=("data", "model")))",
          R"(sdy.mesh @m = <["data"=2, "model"=4]>)", R"(<["data"=2, "model"=4]>)"}) {
        EXPECT_TRUE(parseMesh(text)->sameAs(*mesh({{"data", 2}, {"model", 4}}))) << text;
    }
    for (const char* text : {"2x4", "2,4", "(2, 4)", "[2, 4]", "DeviceMesh((2, 4), 'cpu', stride=(4, 1))"}) {
        EXPECT_EQ(meshText(*parseMesh(text)), "axis0=2, axis1=4") << text;
    }
    EXPECT_THAT(parseMesh("DeviceMesh('cuda', [4, 6])")->devices, ElementsAre(4, 6));
    EXPECT_THAT(parseMesh("DeviceMesh((a=2, b=2), 'cuda', stride=(1, 2))")->devices, ElementsAre(0, 2, 1, 3));
}

TEST(Parse, LinesOfLogs) {
    for (const char* text :
         {"ShapeDtypeStruct(shape=(8, 16), dtype=bfloat16, sharding=NamedSharding(mesh=Mesh('data': 2, 'model': 4), "
          "spec=PartitionSpec('data', 'model'), memory_kind=device))",
          "w: bfloat16[8,16] NamedSharding(mesh={'data': 2, 'model': 4}, spec=PartitionSpec('data', 'model'))",
          "mesh: data=2, model=4\nlocal shape (4, 4)\nglobal shape (8, 16) dtype: bfloat16\nP('data', 'model')",
          "DTensorSpec(mesh=DeviceMesh((data=2, model=4), 'cuda', stride=(4, 1)), placements=(Shard(dim=0), "
          "Shard(dim=1)), "
          "tensor_meta=TensorMeta(shape=torch.Size([8, 16]), stride=(16, 1), dtype=torch.bfloat16))",
          "Spec(bf16[8, 16](S(0)S(1))) DeviceMesh((data=2, model=4), 'cuda', stride=(4, 1))",
          "local_shape=torch.Size([4, 4]) shape=torch.Size([8, 16]) torch.bfloat16 (Shard(dim=0), Shard(dim=1)) "
          "mesh=data=2,model=4"}) {
        EXPECT_EQ(summary({text}), "bf16[8,16] P(data, model) on data=2, model=4") << text;
    }
}

TEST(Parse, WhatIsGivenApartWins) {
    const std::string line = "f32[4,4] NamedSharding(mesh=Mesh('x': 2), spec=P('x'))";
    EXPECT_EQ(summary({line, "16,2", "s8", "x=8"}), "s8[16,2] P(x) on x=8");
    EXPECT_EQ(summary({R"(%a: tensor<?x4xbf16> {sdy.sharding = #sdy.sharding<mesh<["x"=2]>, [{"x"}, {}]>})", "6,4"}),
              "bf16[6,4] P(x) on x=2");
    EXPECT_EQ(summary({"P('x')", "8", "", "", 4}), "f32[8] P(x) on x=4");
}

TEST(Parse, HloDeviceOrders) {
    // [2,4] transposed lists the devices 0,4,1,5,2,6,3,7.
    EXPECT_EQ(boxesOn({"{devices=[8]<=[2,4]T(1,0)}", "8"}, 1), "[2:3]");
    EXPECT_EQ(boxesOn({"{devices=[8]<=[2,4]T(1,0)}", "8"}, 4), "[1:2]");
    EXPECT_EQ(boxesOn({"{devices=[2,2]3,0,1,2 last_tile_dim_replicate}", "8"}, 0), "[0:4]");
    EXPECT_EQ(boxesOn({"{devices=[2,2]3,0,1,2 last_tile_dim_replicate}", "8"}, 1), "[4:8]");
    EXPECT_EQ(summary({"{devices=[4,2]<=[2,4]T(1,0)}", "8,16", "", twoByFour}),
              "f32[8,16] P(model, data) on data=2, model=4");
    EXPECT_EQ(summary({"{devices=[2,2,2]<=[8] last_tile_dims={unreduced, replicated}}", "8"}),
              "f32[8] P(axis0) Σ axis1 on axis0=2, axis1=2, axis2=2");
    EXPECT_THAT(notesOf({"{devices=[4,2]<=[8]}", "8,16", "f32", twoByFour}), HasSubstr("no spec on the given mesh"));
    EXPECT_THAT(notesOf({"{devices=[2,4]<=[8] last_tile_dims={manual}}", "8"}), HasSubstr("manual"));
    EXPECT_EQ(boxesOn({"{manual}", "8", "", "", 2}, 1), "[0:8]");
}

TEST(Parse, OneDeviceAmongSeveral) {
    for (const char* text : {"{maximal device=3}", "SingleDeviceSharding(device=CudaDevice(id=3), memory_kind=device)",
                             "sdy.mesh @maximal_mesh_3 = <[], device_ids=[3]>\n#sdy.sharding<@maximal_mesh_3, []>"}) {
        EXPECT_THAT(parseLayout({text, "2", "", "", 5})->deviceBytes(), ElementsAre(0, 0, 0, 8, 0)) << text;
    }
}

TEST(Parse, CompilerDumps) {
    const std::string hlo = R"(HloModule step, entry_computation_layout={(f32[2]{0})->f32[2]{0}}, num_partitions=4
ENTRY %main (a: s8[3]) -> f32[2] {
  %c = bf16[8,2]{1,0:T(8,128)S(1)} convert(f32[8,2]{1,0} %b), sharding={replicated metadata={op_name="jit(f)/x" source_line=3}}
  %d = f32[4]{0} parameter(1), sharding={devices=[4]<=[4]}
})";
    EXPECT_EQ(summary({hlo}), "bf16[8,2] P() on axis0=4");
    EXPECT_THAT(notesOf({hlo}), HasSubstr("another at line 4, column 41"));
    EXPECT_EQ(summary({"%t = (s8[4]{0}, f32[]) tuple(%a, %b), sharding={{devices=[2]<=[2]}, {replicated}}"}),
              "s8[4] P(axis0) on axis0=2");
    EXPECT_EQ(
        summary(
            {R"(func.func @main(%a: tensor<3xi1>, %b: tensor<8xi32> {mhlo.sharding = "{devices=[2]<=[2]}"}) -> tensor<f32>)"}),
        "s32[8] P(axis0) on axis0=2");

    const std::string meshes = "sdy.mesh @mesh_2 = <[\"x\"=8]>\nsdy.mesh @mesh = <[\"x\"=2]>\n";
    EXPECT_EQ(summary({meshes + R"(%1 = sdy.sharding_constraint %0 <@mesh, [{"x"}]> : tensor<6xf16>)"}),
              "f16[6] P(x) on x=2");
    EXPECT_EQ(
        summary(
            {meshes +
             R"(%2 = stablehlo.dot %0, %1 {sdy.sharding = #sdy.sharding_per_value<[<@mesh_2, [{}, {"x"}]>]>} : (tensor<4x3xf32>, tensor<3x8xf32>) -> tensor<4x8xf32>)"}),
        "f32[4,8] P(None, x) on x=8");
}

TEST(Parse, APartitionedModuleHasTheShapesOfShards) {
    // JAX 0.10.2 compiles a bf16[8,16] argument so.
    const std::string parameter =
        "\n  %param = bf16[4,8]{1,0} parameter(0), sharding={devices=[2,2,2]<=[8] last_tile_dim_replicate}";
    for (const std::string heading : {"HloModule f, is_scheduled=true, num_partitions=8", "ENTRY %main.0_spmd () {"}) {
        EXPECT_THAT(summary({heading + parameter}), HasSubstr("bf16[8,16]"));
        EXPECT_THAT(notesOf({heading + parameter}), HasSubstr("one shard"));
        EXPECT_THAT(summary({heading + parameter, "7,16"}), HasSubstr("bf16[7,16]"));
    }
}

TEST(Parse, Shardy) {
    EXPECT_EQ(boxesOn({R"(sdy.mesh @m = <["x"=4], device_ids=[3, 0, 1, 2]> <@m, [{"x", ?}p1]>)", "8"}, 3), "[0:2]");
    EXPECT_EQ(summary({R"(<mesh<["x"=2, "y"=2, "z"=2]>, [{"x"}], replicated={"y"}, unreduced={"z"}>)", "8"}),
              "f32[8] P(x) Σ z on x=2, y=2, z=2");
    // Of x=8 seen as [2,2,2], device 6 is at (1,1,0) and device 5 at (1,0,1).
    EXPECT_EQ(boxesOn({R"(<mesh<["x"=8]>, [{"x":(2)2}]>)", "8"}, 6), "[4:8]");
    EXPECT_EQ(boxesOn({R"(<mesh<["x"=8]>, [{"x":(2)4, "x":(1)2}]>)", "8"}, 5), "[3:4]");
    EXPECT_EQ(summary({"sdy.mesh @empty_mesh = <[]> <@empty_mesh, [{}]>", "8", "", "", 2}), "f32[8] P() on axis0=2");
}

TEST(Parse, EscapedQuotes) {
    EXPECT_EQ(summary({R"(frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<[\"x\"=2]>}}
p = s8[4]{0} parameter(0), frontend_attributes={xla.sdy.sharding="#sdy.sharding<@mesh, [{\"x\"}]>"})"}),
              "s8[4] P(x) on x=2");
    EXPECT_EQ(summary({R"("#sdy.sharding<mesh<[\22x\22=2]>, [{\22x\22}]>")", "4"}), "f32[4] P(x) on x=2");
    EXPECT_EQ(summary({R"(<mesh<[\\\"x\\\"=2]>, [{\\\"x\\\"}]>)", "4"}), "f32[4] P(x) on x=2");
    EXPECT_EQ(summary({R"(<mesh<["a\"b"=2]>, [{"a\22b"}]>)", "4"}), "f32[4] P(a\"b) on a\"b=2");
    EXPECT_EQ(summary({R"(<mesh<[\"a\\\"b\"=2]>, [{\"a\\\"b\"}]>)", "4"}), "f32[4] P(a\"b) on a\"b=2");
}

TEST(Parse, Placements) {
    // 5 rows in two are 3 + 2, and each of those in three 1 + 1 + 1 and 1 + 1 + 0.
    EXPECT_EQ(boxesOn({"(Shard(0), Shard(0))", "5", "", "2x3"}, 3), "[3:4]");
    EXPECT_EQ(summary({"(_StridedShard(dim=0, sf=3), Shard(dim=0))", "6", "", "dp=2,tp=3"}),
              "f32[6] P((tp, dp)) on dp=2, tp=3");
    EXPECT_EQ(summary({"S(0)[1]S(0)[0]", "6", "", "dp=2,tp=3"}), "f32[6] P((tp, dp)) on dp=2, tp=3");
    EXPECT_EQ(summary({"Spec(f16[6, 2](_S(0, 3)S(0)[0]))", "", "", "dp=2,tp=3"}), "f16[6,2] P((tp, dp)) on dp=2, tp=3");
    EXPECT_EQ(summary({"(P(max), S(0))", "6", "", "dp=2,tp=3"}), "f32[6] P(tp) max dp on dp=2, tp=3");
    EXPECT_EQ(summary({"[Partial(), Partial('avg')]", "6", "", "dp=2,tp=3"}), "f32[6] P() Σ dp avg tp on dp=2, tp=3");
    // PyTorch leaves rank 0 with the rows {0, 1, 3} of 5.
    EXPECT_EQ(boxesOn({"(_StridedShard(dim=0, sf=2),)", "5", "", "", 2}, 0), "[0:2][3:4]");
    EXPECT_EQ(boxesOn({"(_StridedShard(dim=0, sf=2),)", "5", "", "", 2}, 1), "[2:3][4:5]");
    // Device 1 keeps the second half of the rows {0, 1, 4, 5, 8, 9}.
    EXPECT_EQ(boxesOn({"(_StridedShard(0, split_factor=3), Shard(0))", "12", "", "2x2"}, 1), "[5:6][8:10]");
}

TEST(Parse, FaultsInAShardingArePointedAt) {
    const auto expect = [](const std::string& text, const std::string& place, const std::string& cause) {
        expectFault({text, "8,16", "", twoByFour}, TextField::Sharding, place, cause);
    };
    expect("P(‘data’,\u00A0“modle”)", "“modle”", "no axis 'modle'; it has 'data', 'model'");
    expect("P('data', \"data\")", "\"data\"", "used twice");
    expect("P('data' 'model')", "'model'", "comma is missing");
    expect("P('data, None)", "'", "never closed");
    expect("P('data'", "", "expected ')', but the text ends");
    expect("P('data']", "]", "expected ')'");
    expect("x P(None, None, None) y", "P(None, None, None)", "rank 2");
    expect(" ", "", "empty");
    expect(std::string(1000, 'R'), "", "65 mesh axes is over the limit");
    expect("PartitonSpec('data')", "PartitonSpec(", "not a sharding");
    expect("{devices=[2,4]0,1,2,...}", "...", "cut short");
    expect("{devices=[2,4]0,1,2}", "{devices=[2,4]0,1,2}", "need 8 devices");
    expect("{devices=[2,4]<=[2,4]T(1,1)}", "{devices=[2,4]<=[2,4]T(1,1)}", "permutation");
    expect("{devices=[2,1,4]<=[8] last_tile_dim_replicated}", "last_tile_dim_replicated", "expected '}'");
    expect("{devices=[100000,100000]<=[10000000000]}", "{devices=[100000,100000]<=[10000000000]}", "limit");
    expect("{maximal device=8}", "{maximal device=8}", "end at 7");
    expect("{unknown}", "{unknown", "no layout");
    expect(R"(<@mesh, [{"model":(1)3}, {}]>)", R"("model":(1)3)", "does not divide");
    expect(R"(<@mesh, [{"model"}, {"model":(2)2}]>)", R"("model":(2)2)", "used twice");
    expect(R"(<@mesh, [{"data"}]>)", R"(<@mesh, [{"data"}]>)", "rank 1");
    expect("(Shard(0), Shard(2))", "(2)", "no dimension 2");
    expect("(Shard(0),)", "Shard(0)", "2 axes");
    expect("(Shard(0), Foo())", "Foo", "expected Shard");
    expect("(Shard(0), Partial(xor))", "xor", "reduction");
    expect("P" + std::string(100'000, '('), "", "limit");
    expect(std::string("P\0(\0)\0", 6), std::string(1, '\0'), "UTF-16");
    expectFault({"{replicated}", "8"}, TextField::Sharding, "{replicated}", "how many devices");
    expectFault({"P('x')", "8"}, TextField::Sharding, "P('x')", "needs a mesh");
    expectFault({"<@m, [{}]>", "8"}, TextField::Sharding, "@m", "not declared");
    expectFault({R"(<mesh<["x"=6]>, [{"x":(1)2, "x":(3)2}]>)", "8"}, TextField::Sharding, R"("x":(3)2)",
                "cannot go with");
}

TEST(Parse, FaultsInTheOtherTextsArePointedAt) {
    expectFault({"P()", "", "", "d=2"}, TextField::Shape, "", "a shape is needed");
    expectFault({"P()", "8,-2", "", "d=2"}, TextField::Shape, "-2", "negative");
    expectFault({"P()", "8,1.5", "", "d=2"}, TextField::Shape, "1.5", "whole number");
    expectFault({"P()", "1\u202F024", "", "d=2"}, TextField::Shape, "024", "thousands");
    expectFault({"P()", "1,024", "", "d=2"}, TextField::Shape, "024", "thousands");
    expectFault({"P()", "9999999999,9999999998", "", "d=2"}, TextField::Shape, "9999999998", "limit");
    expectFault({"P()", "8", "flaot32", "d=2"}, TextField::Dtype, "flaot32", "not a known dtype");
    expectFault({"P()", "8", "", "d=2,e"}, TextField::Mesh, "e", "no size");
    expectFault({"P()", "8", "", "d=2,e=0"}, TextField::Mesh, "0", "size 0");
    expectFault({"P()", "8", "", "d=two"}, TextField::Mesh, "two", "whole number");
    expectFault({"P()", "8", "", "d=2,d=2"}, TextField::Mesh, "d=2,d=2", "two axes named");
    expectFault({"P()", "8", "", "d=2", 4}, TextField::Mesh, "d=2", "not the 4 given");
    expectFault({"P()", "8", "", "DeviceMesh([[0, 1], [2]])"}, TextField::Mesh, "[2]", "differ in length");
}

TEST(Parse, PlacesCountCharacters) {
    EXPECT_EQ(placeText("‘a’ b\n", 8), "column 5");
    EXPECT_EQ(placeText("a\r\nbc", 4), "line 2, column 2");
}

TEST(Parse, ByteSizes) {
    EXPECT_EQ(parseByteSize("4096"), 4096);
    EXPECT_EQ(parseByteSize("80GiB"), int64_t{80} << 30);
    EXPECT_EQ(parseByteSize(" 1.5\u00A0g"), int64_t{3} << 29);
    EXPECT_EQ(parseByteSize("0.3 GB"), 300'000'000);
    for (const char* text : {"", "-1", "1,5 GiB", "80 Gb/s"})
        EXPECT_THAT([&] { parseByteSize(text); }, failsWith("not a size")) << text;
    EXPECT_THAT([] { parseByteSize("99999 PiB"); }, failsWith("limit"));
}

TEST(Parse, ALimitMayNameAChip) {
    for (const char* text : {"h100", " H100\r\n", "NVIDIA H100 80GB HBM3", "h100-sxm"})
        EXPECT_EQ(parseMemoryLimit(text), int64_t{81'559} << 20) << text;
    EXPECT_EQ(parseMemoryLimit("NVIDIA A100-SXM4-40GB"), int64_t{40} << 30);
    EXPECT_EQ(parseMemoryLimit("TPU v5 lite"), int64_t{16} << 30);
    EXPECT_EQ(parseMemoryLimit("TPU v6 lite"), int64_t{32} << 30);
    EXPECT_EQ(parseMemoryLimit("TPU v5"), int64_t{95} << 30);
    EXPECT_EQ(parseMemoryLimit("80 GB"), 80'000'000'000);
    EXPECT_THAT([] { parseMemoryLimit("a100"); }, failsWith("a100-40gb or a100-80gb"));
    EXPECT_THAT([] { parseMemoryLimit("h100 nvl"); }, failsWith("nor one of the chips t4, l4"));
}

}  // namespace
}  // namespace shardscope::test
