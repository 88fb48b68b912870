#include "model/core/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace shardscope {
namespace {

struct DtypeRow {
    std::string_view name;
    std::string_view shortName;
    int bits;
};

constexpr auto dtypeRows = std::to_array<DtypeRow>({
    {"float32", "f32", 32},
    {"bfloat16", "bf16", 16},
    {"float16", "f16", 16},
    {"float64", "f64", 64},
    {"bool", "pred", 8},
    {"int2", "s2", 2},
    {"int4", "s4", 4},
    {"int8", "s8", 8},
    {"int16", "s16", 16},
    {"int32", "s32", 32},
    {"int64", "s64", 64},
    {"uint2", "u2", 2},
    {"uint4", "u4", 4},
    {"uint8", "u8", 8},
    {"uint16", "u16", 16},
    {"uint32", "u32", 32},
    {"uint64", "u64", 64},
    {"complex64", "c64", 64},
    {"complex128", "c128", 128},
    {"float4_e2m1fn", "f4e2m1fn", 4},
    {"float6_e2m3fn", "f6e2m3fn", 6},
    {"float6_e3m2fn", "f6e3m2fn", 6},
    {"float8_e3m4", "f8e3m4", 8},
    {"float8_e4m3", "f8e4m3", 8},
    {"float8_e4m3b11fnuz", "f8e4m3b11fnuz", 8},
    {"float8_e4m3fn", "f8e4m3fn", 8},
    {"float8_e4m3fnuz", "f8e4m3fnuz", 8},
    {"float8_e5m2", "f8e5m2", 8},
    {"float8_e5m2fnuz", "f8e5m2fnuz", 8},
    {"float8_e8m0fnu", "f8e8m0fnu", 8},
});

std::optional<Dtype> findDtype(std::string_view name, std::string_view DtypeRow::*spelling) {
    const auto* row = std::ranges::find(dtypeRows, name, spelling);
    if (row == dtypeRows.end()) return std::nullopt;
    return Dtype{std::string(row->name), row->bits};
}

/// The bits of the nearest 16-bit float that has so many bits of fraction, a tie going to the even one.
template <int FractionBits>
uint16_t narrowFloatBits(double value) {
    constexpr int infinity = 0x7fff >> FractionBits << FractionBits;
    constexpr int leastExponent = 2 - (1 << (14 - FractionBits));
    if (std::isnan(value)) return infinity | 1 << (FractionBits - 1);
    int bits = infinity;
    if (std::isfinite(value)) {
        const int exponent = std::max(std::ilogb(value), leastExponent);
        // The leading 1 of a normal number, and any carry from rounding, add themselves to the exponent.
        const double digits = std::nearbyint(std::ldexp(std::abs(value), FractionBits - exponent));
        bits = std::min(((exponent - leastExponent) << FractionBits) + static_cast<int>(digits), infinity);
    }
    return static_cast<uint16_t>(bits | (std::signbit(value) ? 0x8000 : 0));
}

}  // namespace

std::optional<Dtype> knownDtype(std::string_view name) {
    return findDtype(name, &DtypeRow::name);
}

std::optional<Dtype> dtypeFromShortName(std::string_view name) {
    return findDtype(name, &DtypeRow::shortName);
}

std::string shortName(const Dtype& dtype) {
    const auto* row = std::ranges::find(dtypeRows, dtype.name, &DtypeRow::name);
    return row == dtypeRows.end() ? dtype.name : std::string(row->shortName);
}

uint16_t float16Bits(double value) {
    return narrowFloatBits<10>(value);
}

uint16_t bfloat16Bits(double value) {
    return narrowFloatBits<7>(value);
}

}  // namespace shardscope
