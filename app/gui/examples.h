#pragma once

#include "widgets/controls/welcome.h"

namespace shardscope {

/// What `--example` opens.
inline const QString smallExample = "example.h5";

/// `packaging/examples/make` writes their files.
inline const std::vector<Example> examples{
    {"examples/jax_step_does_not_fit.h5", "A JAX step that does not fit",
     "8 billion parameters on 64 devices: the compiled step's peak, the line that causes it, and its collectives."},
    {"examples/pytorch_fsdp2_step.h5", "A PyTorch FSDP2 step",
     "A dry run, buffer by buffer: what is live at the peak, by line, module and category."},
    {"examples/jax_expert_has_nan.h5", "A NaN in one shard",
     "A mixture of experts whose values go wrong: which shard, since when, and which replicas differ."},
    {smallExample, "A small run with mistakes",
     "8 devices over time: what is replicated by mistake, which device is the fullest, and what grows."}};

}  // namespace shardscope
