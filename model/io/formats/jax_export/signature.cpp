#include "model/io/formats/jax_export/signature.h"

#include <exported_generated.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "model/core/limits.h"
#include "model/io/formats/jax_export/op_sharding.h"
#include "model/io/input/json_input.h"
#include "model/io/input/naming.h"
#include "model/notation/symbolic.h"

namespace shardscope {
namespace {

template <typename T>
using Tables = flatbuffers::Vector<flatbuffers::Offset<T>>;
using Indices = flatbuffers::Vector<uint32_t>;

/// An absent vector is an empty one.
template <typename T>
uint32_t lengthOf(const flatbuffers::Vector<T>* items) {
    return items ? items->size() : 0;
}

template <typename T>
auto itemAt(const flatbuffers::Vector<T>* items, size_t index, std::string_view what) {
    if (index >= lengthOf(items)) fail("{} {} is wanted, and there are {}", what, index, lengthOf(items));
    return items->Get(static_cast<uint32_t>(index));
}

std::vector<std::string> textsOf(const Tables<flatbuffers::String>* strings) {
    std::vector<std::string> texts;
    for (uint32_t n = 0; n < lengthOf(strings); ++n) {
        limits::require(strings->Get(n)->size(), limits::nameBytes, "bytes in a name");
        texts.push_back(strings->Get(n)->str());
    }
    return texts;
}

std::string_view bytesOf(const flatbuffers::Vector<uint8_t>* bytes) {
    return bytes ? std::string_view(reinterpret_cast<const char*>(bytes->data()), bytes->size()) : "";
}

const jax::Exported& verifiedExported(const std::string& bytes) {
    // Tables that refer to the same children many times over could make a small file into an enormous tree.
    const auto mostTables = static_cast<flatbuffers::uoffset_t>(bytes.size() / 4);
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), limits::jsonDepth,
                                   mostTables);
    if (!jax::VerifyExportedBuffer(verifier)) fail("it is damaged, or not a function exported by JAX");
    return *jax::GetExported(bytes.data());
}

Function functionOfExported(const jax::Exported& exported) {
    const int64_t count =
        exported.device_count() > 0 ? int64_t{exported.device_count()} : exported.short_device_count();
    if (count < 1) fail("it is exported for {} devices", count);
    limits::require(count, limits::devices, "devices");
    return {.platforms = fmt::format("{}", fmt::join(textsOf(exported.platforms()), ",")), .deviceCount = count};
}

Dtype dtypeOfJaxCode(uint8_t code) {
    // clang-format off
    constexpr auto names = std::to_array<std::string_view>({
        "pred", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64", "f16", "f32", "f64", "c64", "c128", "bf16", "s4",
        "u4", "f8e4m3b11fnuz", "f8e4m3fn", "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "float0", "f8e4m3", "f8e3m4",
        "f8e8m0fnu", "f4e2m1fn", "key<fry>", "key<rbg>", "key<urbg>"});
    // clang-format on
    if (code >= names.size()) return {fmt::format("JAX type {}", code), 0};
    const std::string name(names[code]);
    const int keyBits = name == "key<fry>" ? 64 : 128;
    return dtypeFromShortName(name).value_or(Dtype{name, name == "float0" ? 0 : keyBits});
}

/// Empty for a node whose children are only numbered.
std::vector<std::string> childKeys(const jax::Tree& tree) {
    if (!tree.custom_name() || tree.custom_name()->str() != "collections.OrderedDict") return textsOf(tree.keys());
    const nlohmann::json keys = parseJson(bytesOf(tree.custom_data()));
    const bool usable = keys.is_array() && std::ranges::all_of(keys, [](const auto& key) { return key.is_string(); });
    return usable ? keys.get<std::vector<std::string>>() : std::vector<std::string>();
}

void addLeaves(const jax::Tree& tree, const std::string& path, Role role, std::vector<Array>& arrays) {
    limits::require(std::ssize(path), limits::nameBytes, "bytes in a path");
    if (tree.kind() == 0) {
        arrays.push_back({.path = path, .role = role});
        limits::require(std::ssize(arrays), limits::arrays, "arrays");
        return;
    }
    const std::vector<std::string> keys = childKeys(tree);
    for (uint32_t n = 0; n < lengthOf(tree.children()); ++n) {
        addLeaves(*tree.children()->Get(n), path + "/" + (n < keys.size() ? keys[n] : std::to_string(n)), role, arrays);
    }
}

/// The inputs or the outputs. Newer files refer by index to shared values and shardings, older ones spell each out.
struct SignatureSide {
    std::span<Array> arrays;
    const Tables<jax::Value>* values;
    const Indices* valueIndices;
    const Tables<jax::Sharding>* shardings;
    const Indices* shardingIndices;
};

class SignatureBuilder {
public:
    SignatureBuilder(const jax::Exported& exported, int64_t deviceCount)
        : exported_(exported), deviceCount_(deviceCount) {}

    void setTypes(const SignatureSide& side) const {
        const bool indexed = lengthOf(side.valueIndices) > 0;
        const size_t count = indexed ? lengthOf(side.valueIndices) : lengthOf(side.values);
        if (count != side.arrays.size()) fail("a tree has {} leaves but {} types", side.arrays.size(), count);
        for (uint32_t n = 0; n < count; ++n) {
            within(side.arrays[n].path, [&] {
                setType(side.arrays[n], indexed ? *itemAt(exported_.unique_values(), side.valueIndices->Get(n), "type")
                                                : *side.values->Get(n));
            });
        }
    }

    /// The shapes must be known.
    void setShardings(const SignatureSide& side) {
        for (size_t n = 0; n < side.arrays.size(); ++n) {
            Array& array = side.arrays[n];
            within(array.path, [&] {
                if (lengthOf(side.shardingIndices) > 0) {
                    const uint32_t index = itemAt(side.shardingIndices, n, "sharding");
                    if (index > 0) setNamed(array, *itemAt(exported_.unique_shardings(), index - 1, "sharding"));
                } else if (lengthOf(side.shardings) > 0) {
                    setSpelledOut(array, *itemAt(side.shardings, n, "sharding"));
                }
                if (array.sharding) checkFits(*array.sharding, array.shape);
            });
        }
    }

private:
    static void setType(Array& array, const jax::Value& value) {
        array.dtype = dtypeOfJaxCode(value.dtype());
        if (value.memory_space() == 2) array.memoryKind = "host";
        limits::require(lengthOf(value.sizes()), limits::rank, "axes");
        const std::string sizes = fmt::format("{}", fmt::join(textsOf(value.sizes()), ","));
        if (shapeSymbols(sizes).empty()) {
            array.shape = bindShape(sizes, {});
        } else {
            array.symbolicShape = sizes;
        }
    }

    void setSpelledOut(Array& array, const jax::Sharding& sharding) {
        if (sharding.named()) return setNamed(array, *sharding.named());
        if (sharding.kind() != 1) return;
        const std::string_view message = bytesOf(sharding.op_sharding());
        ShardingPtr& known = fromHlo_[{message, array.shape.size()}];
        // Boxes fit one shape only.
        if (!known || known->boxes()) known = onTheseDevices(shardingOfOpSharding(message, array.shape, deviceCount_));
        array.sharding = known;
    }

    void setNamed(Array& array, const jax::NamedSharding& named) {
        if (named.memory_kind()) array.memoryKind = named.memory_kind()->str();
        ShardingPtr& known = fromNamed_[&named];
        if (!known) known = onTheseDevices(shardingOfNamed(named));
        array.sharding = known;
    }

    ShardingPtr shardingOfNamed(const jax::NamedSharding& named) {
        MeshSharding form{
            .mesh =
                meshOf(named.mesh() ? *named.mesh() : *itemAt(exported_.unique_meshes(), named.mesh_index(), "mesh"))};
        for (uint32_t n = 0; n < lengthOf(named.spec()->entries()); ++n) {
            std::vector<int>& axes = form.spec.emplace_back();
            for (const std::string& name : textsOf(named.spec()->entries()->Get(n)->axes())) {
                axes.push_back(requireAxis(*form.mesh, name));
            }
        }
        for (const std::string& name : textsOf(named.spec()->unreduced())) {
            form.partial.push_back({requireAxis(*form.mesh, name), Reduction::Sum});
        }
        return makeSharding(std::move(form));
    }

    MeshPtr meshOf(const jax::Mesh& mesh) {
        // On JAX's empty mesh, an array is replicated wherever the function runs.
        if (lengthOf(mesh.sizes()) == 0) return meshes_.get({"devices"}, {deviceCount_});
        return meshes_.get(textsOf(mesh.names()), Shape(mesh.sizes()->begin(), mesh.sizes()->end()));
    }

    ShardingPtr onTheseDevices(ShardingPtr sharding) const {
        if (!sharding) return nullptr;
        const DeviceId last = std::ranges::max(sharding->devices());
        if (last >= deviceCount_) fail("its sharding uses device {}, and the function has {}", last, deviceCount_);
        return sharding;
    }

    const jax::Exported& exported_;
    int64_t deviceCount_;
    MeshNamer meshes_;
    std::map<const jax::NamedSharding*, ShardingPtr> fromNamed_;
    std::map<std::pair<std::string_view, size_t>, ShardingPtr> fromHlo_;
};

}  // namespace

Function describeExported(const std::string& bytes) {
    return functionOfExported(verifiedExported(bytes));
}

Capture signatureOfExported(const std::string& bytes, const Bindings& bindings) {
    const jax::Exported& exported = verifiedExported(bytes);
    Capture capture{.function = functionOfExported(exported)};

    const Tables<jax::Tree>* inputs = exported.in_tree()->children();
    if (lengthOf(inputs) != 2) fail("its inputs are not a pair of args and kwargs");
    addLeaves(*inputs->Get(0), "args", Role::Input, capture.arrays);
    addLeaves(*inputs->Get(1), "kwargs", Role::Input, capture.arrays);
    const size_t inputCount = capture.arrays.size();
    addLeaves(*exported.out_tree(), "outputs", Role::Output, capture.arrays);
    makePathsUnique(capture.arrays);

    const std::array<SignatureSide, 2> sides{{
        {std::span(capture.arrays).first(inputCount), exported.in_values(), exported.in_value_indices(),
         exported.in_shardings(), exported.in_sharding_indices()},
        {std::span(capture.arrays).subspan(inputCount), exported.out_values(), exported.out_value_indices(),
         exported.out_shardings(), exported.out_sharding_indices()},
    }};
    SignatureBuilder builder(exported, capture.function->deviceCount);
    for (const SignatureSide& side : sides) builder.setTypes(side);
    bindSymbols(capture, bindings, capture.function->deviceCount);
    for (const SignatureSide& side : sides) builder.setShardings(side);
    return capture;
}

}  // namespace shardscope
