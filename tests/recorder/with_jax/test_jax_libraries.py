"""Flax and Optax trees, and the example that is built into the viewer."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax_support import counting, on_mesh

import shardscope
from support import (
    BINARY,
    PACKAGE,
    ROOT,
    captures,
    findings,
    listed,
    memory,
    optimizer_groups,
    python,
    rows,
    run,
    viewer,
)

optax = pytest.importorskip("optax")
linen = pytest.importorskip("flax.linen")
nnx = pytest.importorskip("flax.nnx")
train_state = pytest.importorskip("flax.training.train_state")

PARAMS = {"mu": {"kernel": on_mesh(counting(8, 4), "model")}, "bias": on_mesh(counting(4))}


@pytest.mark.parametrize(
    ("optimizer", "kernel_slots", "bias_slots"),
    [
        (optax.chain(optax.clip_by_global_norm(1), optax.adamw(optax.constant_schedule(1))), ["mu", "nu"], None),
        (optax.inject_hyperparams(optax.sgd)(0.1, momentum=0.9), ["trace"], None),
        (optax.adafactor(0.1, min_dim_size_to_factor=2), ["v", "v_col", "v_row"], None),
        (optax.MultiSteps(optax.lion(0.1), 2), ["acc_grads", "mu"], None),
        (optax.partition({0: optax.adam(1), 1: optax.sgd(1, 0.9)}, {"mu": 0, "bias": 1}), ["mu", "nu"], ["trace"]),
    ],
)
def test_optax_state_is_linked_to_its_parameters(path, optimizer, kernel_slots, bias_slots):
    shardscope.save(path, PARAMS, optimizer=optimizer.init(PARAMS))
    ((_, slots),) = optimizer_groups(path)
    assert slots == {"mu/kernel": kernel_slots, "bias": bias_slots or kernel_slots}


def test_state_made_under_jit_is_found_on_one_device(path):
    shardscope.save(path, PARAMS, optimizer=jax.jit(optax.adam(1).init)(PARAMS))
    assert {each["array"] for each in findings(path, "optimizer_mismatch")} == {
        "optimizer/0/mu/mu/kernel",
        "optimizer/0/nu/mu/kernel",
    }


def test_a_linen_train_state_with_logical_axes(path):
    initializer = linen.with_logical_partitioning(linen.initializers.ones, ("embed", "mlp"))
    params = linen.Dense(4, kernel_init=initializer).init(jax.random.key(0), jnp.ones((1, 3)))["params"]
    shardscope.save(path, train_state.TrainState.create(apply_fn=None, params=params, tx=optax.adam(1)))
    found = rows(path)
    assert (found["params/kernel"]["role"], found["params/kernel"]["axis_names"]) == ("parameter", "embed,mlp")
    assert found["opt_state/0/nu/kernel"]["owner"] == "params/kernel"


def test_an_nnx_module_and_its_optimizer(path):
    model = nnx.Sequential(nnx.Linear(3, 4, rngs=nnx.Rngs(0)), nnx.BatchNorm(4, rngs=nnx.Rngs(0)))
    shardscope.save(path, model, optimizer=nnx.Optimizer(model, optax.adam(1), wrt=nnx.Param))
    trained = ["layers/0/bias", "layers/0/kernel", "layers/1/bias", "layers/1/scale"]
    assert optimizer_groups(path) == [({}, {name: ["mu", "nu"] for name in trained})]
    assert rows(path)["layers/1/mean"]["role"] == "buffer"


def test_a_lookup_in_a_sharded_table(folder):
    weight, indices = on_mesh(counting(8, 4), "model", "data"), np.array([[0, 7, 7], [2, 3, 4]])
    with shardscope.Recorder(folder, None) as recorder:
        recorder.lookup(on_mesh(indices, "data"), weight, mode="sum", name="bags", values=True)
    assert viewer("lookup", folder, "--name", "bags")["output"] == counting(8, 4)[indices].sum(axis=1).tolist()


def test_the_example_shows_its_mistakes_and_is_the_one_built_in(folder, path):
    python("-W", "error:shardscope", PACKAGE / "examples/train_jax.py", folder)
    run(BINARY, "pack", folder, "-o", path)
    for snapshot in (path, ROOT / "resources/example.h5"):
        assert captures(snapshot) == ["step 0", "step 20", "step 40"]
        assert "params/embedding" in [each["array"] for each in findings(snapshot, "replicated")]
        assert [each["array"] for each in findings(snapshot, "optimizer_mismatch")] == ["opt_state/0/nu/layer_1/up"]
        assert [each["device"] for each in findings(snapshot, "memory_growth")] == [4]
        assert snapshot.stat().st_size < 500_000
    assert listed(path) == listed(ROOT / "resources/example.h5")
    for fresh, built_in in zip(memory(path).values(), memory(ROOT / "resources/example.h5").values(), strict=True):
        assert (fresh["current"], fresh["peak"]) == (built_in["current"], built_in["peak"])
