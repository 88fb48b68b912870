"""Maps of exported functions. Runs with both versions of JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export
from jax_support import counting, on_mesh

import shardscope
from support import BINARY, captures, listed, run

PARAMS = {"kernel": on_mesh(counting(4, 8), None, "model")}
INPUTS = on_mesh(counting(6, 4), "data")


def apply(params, inputs):
    return {"logits": jnp.tanh(inputs @ params["kernel"] / 1000)}


@pytest.fixture(scope="module")
def functions():
    any_batch = jax.ShapeDtypeStruct(export.symbolic_shape("b, 3"), np.float32)
    return {
        "apply": export.export(jax.jit(apply))(PARAMS, INPUTS),
        "row sums.v2": export.export(jax.jit(lambda x: x.sum(axis=1)))(any_batch),
    }


def assert_same_results(loaded):
    assert list(loaded) == ["apply", "row sums.v2"]
    np.testing.assert_array_equal(
        loaded["apply"].call(PARAMS, INPUTS)["logits"], jax.jit(apply)(PARAMS, INPUTS)["logits"]
    )
    np.testing.assert_array_equal(loaded["row sums.v2"].call(counting(5, 3)), counting(5, 3).sum(axis=1))


def test_a_loaded_function_gives_the_same_result(folder, functions):
    shardscope.save_functions(folder, functions)
    (folder / "._apply.jax_exported").write_bytes(b"\0\5\26\7")  # as macOS leaves it
    assert_same_results(shardscope.load_functions(folder))
    assert list(shardscope.load_functions(folder / "apply.jax_exported")) == ["apply"]


def test_the_viewer_opens_packs_and_unpacks_them(tmp_path, folder, path, functions):
    shardscope.save_functions(folder, functions)
    assert captures(folder) == list(functions)
    assert {tuple(each["shape"]) for each in listed(folder, "--capture", "apply")["args/0/kernel"]["shards"]} == {
        (4, 2)
    }
    run(BINARY, "pack", folder, "-o", path)
    assert_same_results(shardscope.load_functions(path))
    run(BINARY, "functions", path, "-o", tmp_path / "again")
    assert_same_results(shardscope.load_functions(tmp_path / "again"))


@pytest.mark.parametrize("key", ["../up", "a/b", "a\\b", "", 3])
def test_a_key_that_is_no_file_name_is_refused(tmp_path, folder, functions, key):
    with pytest.raises(ValueError, match="cannot be the name of a file"):
        shardscope.save_functions(folder, {**functions, key: functions["apply"]})
    assert not list(tmp_path.iterdir())


def test_an_existing_folder_and_one_without_functions_are_refused(tmp_path, functions):
    with pytest.raises(FileExistsError):
        shardscope.save_functions(tmp_path, functions)
    with pytest.raises(ValueError, match="no exported functions"):
        shardscope.load_functions(tmp_path)
