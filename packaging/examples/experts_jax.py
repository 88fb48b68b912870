"""Trains a small mixture of experts, one expert on each of 8 devices, with two mistakes that spoil its numbers.

XLA_FLAGS=--xla_force_host_platform_device_count=8 python experts_jax.py runs/experts

The router's copies drift apart from the first step. Later one expert gets no tokens, and its weights become NaN.
"""

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import P

import shardscope

EXPERTS, WIDTH, TOKENS, LEARNING_RATE = 8, 32, 80, 0.05
MESH = jax.make_mesh((EXPERTS,), ("expert",), axis_types=(jax.sharding.AxisType.Auto,))
SPECS = {"router": P(), "experts": P(None, "expert")}
AXES = {"params/router": ("embed", "expert"), "params/experts": ("embed", "expert_out")}


def loss(params: Any, tokens: jax.Array) -> jax.Array:
    """Of the tokens that the router sends to this device's expert."""
    own = jax.lax.axis_index("expert")
    gates = jax.nn.softmax(tokens @ params["router"])
    routed = jax.nn.one_hot(gates.argmax(axis=1), EXPERTS)[:, own]
    errors = jnp.square(gates[:, own, None] * (tokens @ params["experts"]) - tokens).mean(axis=1)
    return (errors * routed).sum() / routed.sum()  # mistake: this may divide by zero


@jax.jit
@jax.shard_map(mesh=MESH, in_specs=(SPECS, P()), out_specs=SPECS, check_vma=False)
def train_step(params: Any, tokens: jax.Array) -> Any:
    grads = jax.grad(loss)(params, tokens)  # mistake: the router's gradient is not summed over the devices
    return jax.tree.map(lambda weights, grad: weights - LEARNING_RATE * grad, params, grads)


def main(folder: str) -> None:
    random = np.random.default_rng(0)
    shapes = {"router": (WIDTH, EXPERTS), "experts": (WIDTH, EXPERTS * WIDTH)}
    params = {
        name: jax.device_put(random.normal(0, 0.2, shape).astype(np.float32), jax.NamedSharding(MESH, SPECS[name]))
        for name, shape in shapes.items()
    }
    title = "Mixture of experts with a NaN (8 CPU devices)"
    with shardscope.Recorder(folder, None, title=title, host="host0") as recorder:
        for step in range(100):
            recorder.step(step)
            recorder.sample()
            has_nan = bool(jnp.isnan(params["experts"]).any())
            if step % 10 == 0 or has_nan:
                recorder.capture({"params": params}, stats=True, values=True, axis_names=AXES)
            if has_nan:
                break
            params = train_step(params, random.normal(size=(TOKENS, WIDTH)).astype(np.float32))


if __name__ == "__main__":
    main(sys.argv[1])
