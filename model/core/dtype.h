#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shardscope {

struct Dtype {
    std::string name;  ///< As NumPy and ml_dtypes spell it; anything else for a type that is only listed.
    int bits = 0;      ///< 0 where an element has no fixed size.

    bool operator==(const Dtype&) const = default;
};

/// The type that NumPy or ml_dtypes calls `name`.
std::optional<Dtype> knownDtype(std::string_view name);
/// The type that XLA calls `name`: `f32`, `s8`, `f8e4m3fn`, `pred`.
std::optional<Dtype> dtypeFromShortName(std::string_view name);
/// XLA's name for the type, or its own where there is none.
std::string shortName(const Dtype& dtype);

/// The bits of the nearest number of that type.
uint16_t float16Bits(double value);
uint16_t bfloat16Bits(double value);

}  // namespace shardscope
