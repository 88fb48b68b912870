"""Compiles a training step of a Llama-shaped model of 8 billion parameters for 64 devices, on which it does not fit.

XLA_FLAGS=--xla_force_host_platform_device_count=64 python llama_jax.py runs/jax

The mistake is in `loss`: the logits are laid out like the batch, so every device gathers the whole vocabulary.
Without that line the step fits. Nothing is allocated or run. The devices are CPU devices, and their limit is assumed.
"""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import P

import shardscope

VOCABULARY, WIDTH, MLP, LAYERS, HEADS, KV_HEADS, HEAD_WIDTH = 128256, 4096, 14336, 32, 32, 8, 128
BATCH, LENGTH = 64, 4096
LIMIT = 32 << 30
MESH = jax.make_mesh((8, 8), ("fsdp", "tensor"), axis_types=(jax.sharding.AxisType.Auto,) * 2)
OPTIMIZER = optax.adamw(3e-4)

SIZES = {
    "vocab": VOCABULARY,
    "embed": WIDTH,
    "mlp": MLP,
    "layer": LAYERS,
    "heads": HEADS,
    "kv_heads": KV_HEADS,
    "head_dim": HEAD_WIDTH,
}
SPLIT_OVER = {"embed": "fsdp", "vocab": "tensor", "mlp": "tensor", "heads": "tensor", "kv_heads": "tensor"}
AXES = {
    "embedding": ("vocab", "embed"),
    "layers": {
        "attention_norm": ("layer", "embed"),
        "query": ("layer", "embed", "heads", "head_dim"),
        "key": ("layer", "embed", "kv_heads", "head_dim"),
        "value": ("layer", "embed", "kv_heads", "head_dim"),
        "out": ("layer", "heads", "head_dim", "embed"),
        "mlp_norm": ("layer", "embed"),
        "gate": ("layer", "embed", "mlp"),
        "up": ("layer", "embed", "mlp"),
        "down": ("layer", "mlp", "embed"),
    },
    "final_norm": ("embed",),
    "unembedding": ("embed", "vocab"),
}


def constrain(x: jax.Array, *spec: str | None) -> jax.Array:
    return jax.lax.with_sharding_constraint(x, jax.NamedSharding(MESH, P(*spec)))


def rms_norm(x: jax.Array, scale: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-5) * scale


def attention(x: jax.Array, weights: Any) -> jax.Array:
    query = jnp.einsum("bte,ehd->bthd", x, weights["query"])
    key = jnp.einsum("bte,ehd->bthd", x, weights["key"])
    value = jnp.einsum("bte,ehd->bthd", x, weights["value"])
    mixed = jax.nn.dot_product_attention(query, key, value, is_causal=True)
    return jnp.einsum("bthd,hde->bte", constrain(mixed, "fsdp", None, "tensor"), weights["out"])


def feed_forward(x: jax.Array, weights: Any) -> jax.Array:
    hidden = jax.nn.silu(x @ weights["gate"]) * (x @ weights["up"])
    return constrain(hidden, "fsdp", None, "tensor") @ weights["down"]


@jax.checkpoint
def layer(x: jax.Array, weights: Any) -> tuple[jax.Array, None]:
    x += attention(constrain(rms_norm(x, weights["attention_norm"]), "fsdp"), weights)
    x += feed_forward(constrain(rms_norm(x, weights["mlp_norm"]), "fsdp"), weights)
    return constrain(x, "fsdp", "tensor"), None


def model(params: Any, tokens: jax.Array) -> jax.Array:
    x = constrain(params["embedding"][tokens], "fsdp", "tensor")
    x, _ = jax.lax.scan(layer, x, params["layers"])
    x = constrain(rms_norm(x, params["final_norm"]), "fsdp")
    return constrain(x @ params["unembedding"], "fsdp", None, "tensor")


def loss(params: Any, batch: Any) -> jax.Array:
    logits = model(params, batch["tokens"])
    logits = jax.lax.with_sharding_constraint(logits, jax.NamedSharding(MESH, P("fsdp")))  # the mistake
    return optax.softmax_cross_entropy(logits, jax.nn.one_hot(batch["targets"], VOCABULARY)).mean()


def train_step(state: Any, batch: Any) -> Any:
    grads = jax.grad(loss)(state["params"], batch)
    updates, opt_state = OPTIMIZER.update(grads, state["opt_state"], state["params"])
    return {"params": optax.apply_updates(state["params"], updates), "opt_state": opt_state}


def described(shape: tuple[int, ...], dtype: Any, *spec: str | None) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, dtype, sharding=jax.NamedSharding(MESH, P(*spec)))


def parameter(axes: tuple[str, ...]) -> jax.ShapeDtypeStruct:
    return described(tuple(SIZES[axis] for axis in axes), jnp.float32, *map(SPLIT_OVER.get, axes))


def main(folder: Path) -> None:
    params = jax.tree.map(parameter, AXES, is_leaf=lambda each: isinstance(each, tuple))
    adam, *others = jax.eval_shape(OPTIMIZER.init, params)
    state = {
        "params": params,
        "opt_state": (adam._replace(count=described((), jnp.int32), mu=params, nu=params), *others),
    }
    batch = {name: described((BATCH, LENGTH), jnp.int32, "fsdp") for name in ("tokens", "targets")}
    step = jax.jit(train_step, out_shardings=jax.tree.map(lambda x: x.sharding, state), donate_argnums=0)

    named = jax.tree.leaves_with_path(AXES, is_leaf=lambda each: isinstance(each, tuple))
    axis_names = {"params/" + jax.tree_util.keystr(path, simple=True, separator="/"): axes for path, axes in named}
    title = "Llama-shaped 8B (64 CPU devices; hosts and limit assumed)"
    with shardscope.Recorder(folder, None, title=title, memory_limit=LIMIT) as recorder:
        recorder.program(step.lower(state, batch).compile())
        recorder.capture(state | {"batch": batch}, name="arguments", axis_names=axis_names)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
