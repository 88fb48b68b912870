"""Trains a small transformer on a 2 x 4 mesh, with three mistakes for the viewer to find.

XLA_FLAGS=--xla_force_host_platform_device_count=8 python train_jax.py runs/jax
"""

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

import shardscope

mesh = Mesh(np.array(jax.devices()).reshape(2, 4), ("data", "model"))
random = np.random.default_rng(0)
AXES = {
    "params/embedding": ("vocab", "embed"),
    "params/topics": ("topic", "embed"),
    "params/*/norm": ("embed",),
    "params/*/qkv": ("embed", "qkv", "heads", "head_dim"),
    "params/*/out": ("heads", "head_dim", "embed"),
    "params/*/up": ("embed", "mlp"),
    "params/*/down": ("mlp", "embed"),
}


def weights(shape: tuple[int, ...], *spec: Any) -> jax.Array:
    return jax.device_put(random.normal(0, 0.02, shape).astype(np.float32), NamedSharding(mesh, P(*spec)))


def layer() -> dict[str, jax.Array]:
    return {
        "norm": weights((256,)) + 1,
        "qkv": weights((256, 3, 8, 32), "data", None, "model"),
        "out": weights((8, 32, 256), "model", None, "data"),
        "up": weights((256, 1024), "data", "model"),
        "down": weights((1024, 256), "model", "data"),
    }


def loss(params: Any, tokens: Any, topics: Any) -> jax.Array:
    x = params["embedding"][tokens[:, :-1]] + params["topics"][topics].mean(axis=1, keepdims=True)
    for each in (params[f"layer_{n}"] for n in range(3)):
        q, k, v = jnp.einsum("bte,echd->cbthd", jax.nn.standardize(x) * each["norm"], each["qkv"])
        x += jnp.einsum("bthd,hde->bte", jax.nn.dot_product_attention(q, k, v, is_causal=True), each["out"])
        x += jax.nn.gelu(x @ each["up"]) @ each["down"]
    return optax.softmax_cross_entropy_with_integer_labels(x @ params["embedding"].T, tokens[:, 1:]).mean()


def update(params: Any, opt_state: Any, grads: Any) -> Any:
    updates, opt_state = optimizer.update(grads, opt_state, params)
    return optax.apply_updates(params, updates), opt_state


def batch() -> Any:
    tokens, topics = random.zipf(1.2, (8, 9)) % 9216, (random.zipf(1.4, (8, 6)) - 1) % 64
    return jax.device_put((tokens, topics), NamedSharding(mesh, P("data")))


params = {f"layer_{n}": layer() for n in range(3)} | {"topics": weights((64, 256), ("data", "model"))}
params["embedding"] = weights((9216, 256))  # mistake 1: the largest array is replicated
optimizer = optax.adamw(1e-3)
opt_state = jax.tree.map(lambda x: x if x.ndim else jax.device_put(x, NamedSharding(mesh, P())), optimizer.init(params))
moments = opt_state[0].nu["layer_1"]
moments["up"] = jax.device_put(moments["up"], NamedSharding(mesh, P()))  # mistake 2: not split like its parameter
del moments

layouts = jax.tree.map(lambda x: x.sharding, (params, opt_state))
gradient = jax.jit(jax.grad(loss), out_shardings=layouts[0]).lower(params, *batch()).compile()
apply = jax.jit(update, out_shardings=layouts).lower(params, opt_state, params).compile()
eval_outputs = []

# CPU devices have no allocator to poll and no limit, so this samples where it matters, against a budget.
title = "Small transformer, 2 x 4 mesh"
with shardscope.Recorder(sys.argv[1], None, title=title, host="host0", memory_limit=96 << 20) as recorder:
    for step in range(41):
        recorder.step(step)
        recorder.sample()
        tokens, topics = batch()
        if step % 20 == 0:
            state = {"params": params, "opt_state": opt_state, "eval_outputs": eval_outputs}
            recorder.capture(state, stats=True, values=["params/topics", "params/*/norm"], axis_names=AXES)
            recorder.lookup(topics, params["topics"], mode="mean", name="topics")
            del state
        grads = jax.block_until_ready(gradient(params, tokens, topics))
        recorder.sample()
        updated = jax.block_until_ready(apply(params, opt_state, grads))
        recorder.sample()
        params, opt_state = updated
        del grads, updated
        if step % 2:  # mistake 3: results pile up on one device
            eval_outputs.append(jax.device_put(np.asarray(params["layer_2"]["up"]), jax.devices()[4]))
