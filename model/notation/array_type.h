#pragma once

#include "model/core/dtype.h"
#include "model/core/geometry.h"
#include "model/notation/scanner.h"

namespace shardscope::notation {

/// Whichever of the two a text states.
struct ArrayType {
    std::optional<Shape> shape;
    std::optional<Dtype> dtype;
};

/// A whole text such as `8,16`, `8 x 16`, `(8, 16)`, `torch.Size([8, 16])`, `f32[8,16]` or `tensor<8x16xf32>`.
ArrayType readShape(const PastedText& text);
/// A whole text such as `bf16`, `torch.bfloat16` or `dtype('float32')`.
Dtype readDtype(const PastedText& text);

/// What a log or a dump says beside the sharding at `anchor`. Each of the two is read only if wanted, so that what
/// the user gave apart can stand in for something that cannot be read.
ArrayType findArrayType(const PastedText& text, size_t anchor, bool wantShape, bool wantDtype);

}  // namespace shardscope::notation
