#include "model/io/zarr/array_metadata.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/io/input/json_input.h"

namespace shardscope::zarr {
namespace {

using nlohmann::json;

constexpr int64_t crcBytes = 4;

/// Zarr 2 spells NumPy's own types as byte order, kind and bytes: `<f4`.
Dtype dtypeOfName(const std::string& name) {
    if (const auto known = knownDtype(name)) return *known;
    const bool hasOrder = name.size() >= 3 && name.size() <= 4 && name.find_first_of("<>|=") == 0;
    if (!hasOrder) return {name, 0};
    if (name.substr(1) == "b1") return {"bool", 8};
    const std::map<char, std::string_view> kinds{{'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}};
    const auto kind = kinds.find(name[1]);
    if (kind == kinds.end()) return {name, 0};
    const auto bits = static_cast<int>(std::max<int64_t>(parseInteger(name.substr(2)).value_or(0), 0) * 8);
    return {fmt::format("{}{}", kind->second, bits), bits};
}

Compression compressionNamed(const std::string& name) {
    if (name == "zstd") return Compression::Zstd;
    if (name == "gzip" || name == "zlib") return Compression::Deflate;
    if (name == "blosc") return Compression::Blosc;
    fail("its chunks are encoded with '{}', which is not read", name);
}

Shape chunkShape(const json& list, size_t rank) {
    Shape shape = jsonCounts(list, "chunk_shape");
    if (shape.size() != rank) fail("its chunks do not have its rank");
    return shape;
}

const json& setting(const json& codec, const char* name) {
    return jsonMember(jsonMember(codec, "configuration"), name);
}

std::string nameOf(const json& codec) {
    return codec.is_string() ? codec.get<std::string>() : jsonText(codec, "name");
}

void readVersion2(const json& all, ArrayMetadata& array) {
    array.chunk = chunkShape(jsonMember(all, "chunks"), array.shape.size());
    if (jsonMember(all, "order") == "F") std::ranges::reverse(array.order);
    array.isBigEndian = jsonText(all, "dtype").starts_with('>');
    if (jsonMember(all, "dimension_separator") == "/") array.keySeparator = "/";
    if (const json& filters = jsonMember(all, "filters"); filters.is_array() && !filters.empty())
        fail("its chunks pass through the filter '{}', which is not read", jsonText(filters.front(), "id"));
    if (const json& compressor = jsonMember(all, "compressor"); !compressor.is_null())
        array.compression = compressionNamed(jsonText(compressor, "id"));
}

void transpose(ArrayMetadata& array, const json& order) {
    const Shape axes = jsonCounts(order, "order");
    const auto isSame = [](auto a, auto b) { return std::cmp_equal(a, b); };
    if (!std::is_permutation(axes.begin(), axes.end(), array.order.begin(), array.order.end(), isSame))
        fail("its chunks' 'order' does not list its axes");
    const std::vector<size_t> before = array.order;
    for (size_t n = 0; n < axes.size(); ++n) array.order[n] = before[axes[n]];
}

void readPacking(const json& codec, ArrayMetadata& array) {
    Packing packing{.isIndexAtEnd = setting(codec, "index_location") != "start"};
    const Shape outer = std::exchange(array.chunk, chunkShape(setting(codec, "chunk_shape"), array.shape.size()));
    for (size_t axis = 0; axis < outer.size(); ++axis) {
        if (array.chunk[axis] == 0 || outer[axis] == 0 || outer[axis] % array.chunk[axis] != 0)
            fail("its inner chunks do not divide its outer ones");
        packing.chunks.push_back(outer[axis] / array.chunk[axis]);
    }
    for (const json& step : jsonList(jsonMember(codec, "configuration"), "index_codecs")) {
        if (nameOf(step) == "crc32c") {
            packing.indexChecksumBytes += crcBytes;
        } else if (nameOf(step) != "bytes" || setting(step, "endian") == "big") {
            fail("the index of its chunks is not plain little-endian numbers, and so is not read");
        }
    }
    array.packing = std::move(packing);
}

void readCodecs(const json& codecs, ArrayMetadata& array) {
    for (const json& codec : codecs) {
        const std::string name = nameOf(codec);
        if (name == "transpose") {
            transpose(array, setting(codec, "order"));
        } else if (name == "bytes") {
            array.isBigEndian = setting(codec, "endian") == "big";
        } else if (name == "crc32c") {
            array.checksumBytes += crcBytes;
        } else if (name == "sharding_indexed") {
            if (array.packing || codecs.size() > 1) fail("it nests the sharding codec in others, which is not read");
            readPacking(codec, array);
            readCodecs(jsonList(jsonMember(codec, "configuration"), "codecs"), array);
        } else {
            const bool isFirst = array.compression == Compression::None && array.checksumBytes == 0;
            array.compression = compressionNamed(name);
            if (!isFirst) fail("it has '{}' after another compressor or a checksum, which is not read", name);
        }
    }
}

void readVersion3(const json& all, ArrayMetadata& array) {
    const json& grid = jsonMember(all, "chunk_grid");
    if (nameOf(grid) != "regular") fail("its grid of chunks is '{}', which is not read", nameOf(grid));
    if (!jsonMember(all, "storage_transformers").empty()) fail("it has storage transformers, which are not read");
    array.chunk = chunkShape(setting(grid, "chunk_shape"), array.shape.size());
    const json& keys = jsonMember(all, "chunk_key_encoding");
    if (nameOf(keys) != "v2") {
        array.keyPrefix = "c";
        array.keySeparator = "/";
    }
    if (const json& separator = setting(keys, "separator"); separator == "." || separator == "/")
        array.keySeparator = separator.get<std::string>();
    readCodecs(jsonList(all, "codecs"), array);
}

}  // namespace

ArrayMetadata::ArrayMetadata(std::string_view text) {
    const json all = parseJson(text);
    shape = jsonCounts(jsonMember(all, "shape"), "shape");
    limits::require(std::ssize(shape), limits::rank, "axes");
    const bool isVersion3 = all.contains("data_type");
    const char* member = isVersion3 ? "data_type" : "dtype";
    dtype = jsonMember(all, member).is_structured() ? Dtype{"compound", 0} : dtypeOfName(jsonText(all, member));
    byteCount(elementCount(shape), dtype.bits);
    fillValue = jsonMember(all, "fill_value");
    order.resize(shape.size());
    std::iota(order.begin(), order.end(), 0);
    try {
        if (!knownDtype(dtype.name)) fail("its {} elements cannot be read", dtype.name);
        (isVersion3 ? readVersion3 : readVersion2)(all, *this);
        if (byteCount(elementCount(chunk), std::max(dtype.bits, 8)) == 0 && elementCount(shape) > 0)
            fail("its chunks are empty");
    } catch (const Error& error) {
        problem = error.what();
    }
}

std::string ArrayMetadata::keyAt(const Shape& index) const {
    if (index.empty()) return keyPrefix.empty() ? "0" : keyPrefix;
    return fmt::format("{}{}{}", keyPrefix, keyPrefix.empty() ? "" : keySeparator, fmt::join(index, keySeparator));
}

void ArrayMetadata::describe(Array& array, Location location) const {
    array.dtype = dtype;
    array.shape = shape;
    array.problem = problem;
    array.values = {{.location = std::move(location), .perDevice = false}};
}

}  // namespace shardscope::zarr
