#include <bit>
#include <charconv>
#include <cmath>

#include "model/io/zarr/array_metadata.h"

namespace shardscope::zarr {
namespace {

std::string lowBytes(uint64_t bits, size_t count) {
    std::string bytes;
    for (size_t n = 0; n < count; ++n) bytes += static_cast<char>(bits >> (8 * n));
    return bytes;
}

std::optional<std::string> floatElement(const nlohmann::json& value, std::string_view type, size_t bytes) {
    double number = 0;
    if (value.is_number()) {
        number = value.get<double>();
    } else if (value == "NaN") {
        number = NAN;
    } else if (value == "Infinity" || value == "-Infinity") {
        number = value == "Infinity" ? INFINITY : -INFINITY;
    } else {
        const std::string text = value.is_string() ? value.get<std::string>() : "";
        uint64_t bits = 0;
        const char* end = text.data() + text.size();
        if (!text.starts_with("0x") || std::from_chars(text.data() + 2, end, bits, 16).ptr != end) return std::nullopt;
        return lowBytes(bits, bytes);
    }
    if (bytes == 8) return lowBytes(std::bit_cast<uint64_t>(number), bytes);
    if (bytes == 4) return lowBytes(std::bit_cast<uint32_t>(static_cast<float>(number)), bytes);
    if (bytes == 2) return lowBytes(type == "bfloat16" ? bfloat16Bits(number) : float16Bits(number), bytes);
    if (number == 0 && type != "float8_e8m0fnu") return lowBytes(0, bytes);
    return std::nullopt;
}

}  // namespace

std::optional<std::string> fillElement(const nlohmann::json& value, const Dtype& dtype) {
    const auto bytes = static_cast<size_t>(std::max(dtype.bits / 8, 1));
    if (dtype.name.starts_with("complex")) {
        const bool isPair = value.is_array() && value.size() == 2;
        const auto real = floatElement(isPair ? value[0] : value, dtype.name, bytes / 2);
        const auto imaginary = floatElement(isPair ? value[1] : nlohmann::json(0), dtype.name, bytes / 2);
        return real && imaginary ? std::optional(*real + *imaginary) : std::nullopt;
    }
    if (dtype.name.find("float") != std::string::npos) return floatElement(value, dtype.name, bytes);
    if (value.is_boolean()) return lowBytes(value == true ? 1 : 0, bytes);
    if (value.is_number_integer()) return lowBytes(value.get<uint64_t>(), bytes);
    return std::nullopt;
}

}  // namespace shardscope::zarr
