#include "model/io/formats/orbax/aggregate.h"

#include "model/core/limits.h"
#include "model/io/input/input_file.h"
#include "model/io/input/json_input.h"

namespace shardscope {
namespace {

template <typename Number>
StoredTensor storedScalar(Number number, std::string_view type) {
    return {.dtype = *knownDtype(type),
            .source = bytesInMemory({reinterpret_cast<const char*>(&number), sizeof number})};
}

}  // namespace

OrbaxAggregate::OrbaxAggregate(const std::filesystem::path& file) {
    try {
        tree_ = nlohmann::json::from_msgpack(InputFile(file).readAll(), true, false);
    } catch (const Error&) {
        // Whoever misses an array says so.
    }
}

std::optional<StoredTensor> OrbaxAggregate::find(const std::vector<std::string>& keys) const {
    const nlohmann::json* node = &tree_;
    for (const std::string& key : keys) node = &jsonMember(*node, key.c_str());
    if (node->is_number_float()) return storedScalar(node->get<double>(), "float64");
    if (node->is_number()) return storedScalar(node->get<int64_t>(), "int64");
    if (node->is_boolean()) return storedScalar(node->get<bool>(), "bool");
    if (!node->is_binary()) return std::nullopt;
    // An array is an extension that holds its shape, the name of its type and its bytes.
    const std::vector<uint8_t>& bytes = node->get_binary();
    // With libc++, the library reads only from plain characters.
    const nlohmann::json parts = nlohmann::json::from_msgpack(std::string(bytes.begin(), bytes.end()), true, false);
    if (!parts.is_array() || parts.size() != 3 || !parts[1].is_string() || !parts[2].is_binary()) return std::nullopt;
    const auto name = parts[1].get<std::string>();
    StoredTensor array{.dtype = knownDtype(name).value_or(Dtype{name}), .shape = jsonCounts(parts[0], "shape")};
    limits::require(std::ssize(array.shape), limits::rank, "axes");
    byteCount(elementCount(array.shape), array.dtype.bits);
    array.strides = rowMajorStrides(array.shape);
    array.source = bytesInMemory({parts[2].get_binary().begin(), parts[2].get_binary().end()});
    return array;
}

}  // namespace shardscope
