"""Layouts, values and stats of JAX arrays. Runs with both versions of JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from jax_support import MESH, NEW_JAX, counting, held, on_mesh

import shardscope
from support import assert_shards, assert_stats, assert_values, findings, listed, rows, viewer

old_jax = pytest.mark.skipif(NEW_JAX, reason="this JAX no longer has the sharding")
new_jax = pytest.mark.skipif(not NEW_JAX, reason="this JAX does not have the feature yet")


def assert_recorded(path, tree):
    shardscope.save(path, tree, values=True, stats=True)
    arrays, found = listed(path, "--values"), rows(path)
    assert list(arrays) == list(tree)
    for name, array in tree.items():
        assert_shards(arrays[name], array, held(array))
        assert_values(arrays[name], array)
        for device, buffer in held(array).items():
            assert_stats(found[name]["stats"][device], buffer)
    assert not findings(path, "gap", "overlap", "replica_mismatch")
    return arrays


def test_named_and_single_device_shardings(path):
    specs = [(), ("data",), (None, "model"), ("model", "data"), (("model", "data"),), (None, None, ("data", "model"))]
    tree = {str(spec): on_mesh(counting(8, 4, 16), *spec) for spec in specs}
    tree["scalar"] = on_mesh(np.float32(3))
    tree["single"] = jax.device_put(counting(3, 2), jax.devices()[5])
    tree["sub-mesh"] = jax.device_put(counting(6), NamedSharding(Mesh(jax.devices()[4:7], "x"), P("x")))
    assert_recorded(path, tree)


def test_where_shards_are_and_not_what_was_asked_for(path):
    wanted = NamedSharding(MESH, P(("data", "model")))
    uneven = jax.jit(lambda x: jax.lax.with_sharding_constraint(x + 1, wanted))(on_mesh(counting(17, 2)))
    zeros = jax.jit(lambda x: jnp.zeros_like(x) + 1)(on_mesh(counting(8, 4), "data", "model"))
    assert_recorded(path, {"uneven": uneven, "zeros": zeros})


@old_jax
def test_gspmd_sharding(path):
    hlo = NamedSharding(MESH, P(None, "model"))._to_xla_hlo_sharding(2)
    sharding = jax._src.sharding_impls.GSPMDSharding(list(MESH.devices.flat), hlo)
    assert_recorded(path, {"x": jax.device_put(counting(2, 8), sharding)})


@old_jax
@pytest.mark.parametrize("integer_indices", [True, False])
def test_pmap_sharding(path, integer_indices):
    jax.config.update("jax_pmap_no_rank_reduction", not integer_indices)
    try:
        jax.clear_caches()
        tree = {str(axis): jax.pmap(lambda x: x + 1, out_axes=axis)(counting(8, 3, 2)) for axis in (0, 1)}
        arrays = assert_recorded(path, tree)
    finally:
        jax.config.update("jax_pmap_no_rank_reduction", True)
    assert arrays["1"]["shards"][5]["index"] == [[0, 3], 5 if integer_indices else [5, 6], [0, 2]]


@new_jax
def test_unreduced_axes_are_terms_of_a_sum(path):
    left, right = counting(4, 8), counting(8, 2)
    with jax.set_mesh(Mesh(MESH.devices, MESH.axis_names, axis_types=(AxisType.Explicit,) * 2)):
        operands = jax.device_put(left, P("data", "model")), jax.device_put(right, P("model"))
        product = jnp.einsum("ij,jk->ik", *operands, out_sharding=P("data", None, unreduced={"model"}))
        shardscope.save(path, {"product": product}, values=True, stats=True)
    assert_values(listed(path, "--values")["product"], left @ right)
    assert len(rows(path)["product"]["stats"]) == 8
    assert not findings(path, "replica_mismatch")


def test_dtypes(path):
    names = ["bool", "int4", "uint4", "int8", "uint32", "bfloat16", "float16", "float8_e4m3fn", "float8_e5m2"]
    data = counting(4, 8) % 7
    tree = {name: on_mesh((data - 3 * (name[0] in "if")).astype(jnp.dtype(name)), "data") for name in names}
    arrays = assert_recorded(path, tree)
    assert [array["dtype"] for array in arrays.values()] == names
    assert (arrays["int4"]["bytes"], arrays["bfloat16"]["bytes"]) == (16, 64)


def test_typed_keys_have_their_size_and_no_values(path):
    keys = on_mesh(jax.random.split(jax.random.key(0), 8), "data")
    shardscope.save(path, {"keys": keys}, values=True, stats=True)
    array = listed(path)["keys"]
    assert (array["dtype"], array["shape"], array["bytes"]) == ("key<fry>", [8], jax.random.key_data(keys).nbytes)
    assert len({stats["checksum"] for stats in rows(path)["keys"]["stats"].values()}) == 2


@new_jax
def test_offloaded_and_numpy_arrays_take_no_device_memory(path):
    offloaded = on_mesh(counting(8), "model", memory_kind="pinned_host")
    assert_recorded(path, {"offloaded": offloaded})
    shardscope.save(path, {"offloaded": offloaded, "numpy": counting(5), "own": on_mesh(counting(8), "data")})
    assert {device["array_bytes"] for device in viewer("inspect", path)["devices"]} == {16}


def test_a_donated_array_is_listed_without_shards(path):
    donated = on_mesh(counting(8), "data")
    result = jax.jit(lambda x: x + 1, donate_argnums=0)(donated)
    assert donated.is_deleted()
    shardscope.save(path, {"donated": donated, "result": result}, values=True, stats=True)
    arrays = listed(path)
    assert (arrays["donated"]["shape"], arrays["donated"]["shards"]) == ([8], None)
    assert len(arrays["result"]["shards"]) == 8


def test_an_abstract_tree_is_laid_out_like_the_real_one(path):
    real = on_mesh(counting(8, 4), "model", "data")
    like = jax.ShapeDtypeStruct(real.shape, real.dtype, sharding=real.sharding)
    cluster = NamedSharding(AbstractMesh((64, 16), ("data", "model")), P("data", "model"))
    huge = jax.ShapeDtypeStruct((2**20, 2**20), jnp.bfloat16, sharding=cluster)
    shardscope.save(path, {"a": like, "b": like, "huge": huge, "bare": jax.eval_shape(jnp.eye(3).copy)}, values=True)
    arrays = listed(path)
    assert_shards(arrays["a"], real, held(real))
    assert rows(path)["b"]["alias_of"] is None
    assert [shard["bytes"] for shard in arrays["huge"]["shards"]] == [2**31] * 1024
    assert arrays["bare"]["shards"] is None


def test_stats_find_the_odd_replica_and_the_shard_with_a_nan(path):
    sharding = NamedSharding(MESH, P())
    copies = [jax.device_put(counting(6) + (device.id == 6) * 1e-6, device) for device in MESH.devices.flat]
    broken = on_mesh(np.where(counting(8) == 2, np.nan, 1), ("data", "model"))
    tree = {"drifted": jax.make_array_from_single_device_arrays((6,), sharding, copies), "broken": broken}
    with jax.debug_nans(True):
        shardscope.save(path, tree, stats=True)
    found = {(each["kind"], each["array"], each["device"]) for each in findings(path, "replica_mismatch", "nonfinite")}
    assert found == {("replica_mismatch", "drifted", 6), ("nonfinite", "broken", 4)}


def test_by_default_nothing_leaves_a_device(path, monkeypatch):
    array = on_mesh(counting(8, 4), "data")

    def refuse(*arguments, **options):
        pytest.fail("array data was read")

    for name in ("_value", "addressable_shards"):
        monkeypatch.setattr(type(array), name, property(refuse))
    monkeypatch.setattr(jax, "device_get", refuse)
    shardscope.save(path, {"x": array})
    assert len(listed(path)["x"]["shards"]) == 8


def test_registered_pytrees(path):
    @jax.tree_util.register_pytree_node_class
    class Pair:
        def __init__(self, *items):
            self.items = items

        def tree_flatten(self):
            return self.items, None

        @classmethod
        def tree_unflatten(cls, _, items):
            return cls(*items)

    shardscope.save(path, {"pair": Pair(jnp.ones(1), {"inner": Pair(None, jnp.ones(2))})})
    assert list(listed(path)) == ["pair/0", "pair/1/inner/1"]
