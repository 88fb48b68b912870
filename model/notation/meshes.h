#pragma once

#include "model/notation/literal.h"
#include "model/sharding/sharding.h"

namespace shardscope::notation {

/// What a mesh with neither axes nor devices is called, to tell it from one of device 0 alone.
constexpr std::string_view emptyMeshName = "empty";

/// Refuses more axes than a mesh in a text may have.
void requireMeshRank(size_t axes);

/// From the repr of a JAX or PyTorch mesh, the call that makes one, a Shardy mesh, or pairs of names and sizes.
MeshPtr meshOfLiteral(const PastedText& text, const Literal& literal);
/// A whole text.
MeshPtr readMesh(const PastedText& text);
/// The mesh that a log or a dump has beside the sharding at `anchor`, or null.
MeshPtr findMesh(const PastedText& text, size_t anchor);
/// The Shardy mesh that the text declares under this name, or null.
MeshPtr findShardyMesh(const PastedText& text, std::string_view name);

}  // namespace shardscope::notation
