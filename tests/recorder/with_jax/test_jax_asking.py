"""show, summary and check of JAX's arrays and functions, in a terminal and in a notebook."""

import re

import jax
import pytest
from jax_support import NEW_JAX, counting, on_mesh

import shardscope
from notebook_support import run_notebook
from support import BINARY, run


def test_a_terminal_gets_each_device_s_shard(capsys):
    array = on_mesh(counting(8, 6), "model", "data")
    shardscope.show(array)
    printed = re.findall(r"(\d) +\[(\d):(\d), (\d):(\d)]", capsys.readouterr().out)
    held = [
        (s.device.id, *(end for each in s.index for end in (each.start, each.stop))) for s in array.addressable_shards
    ]
    assert sorted(tuple(map(int, each)) for each in printed) == sorted(held)


def test_a_function_is_held_to_a_limit(capsys):
    lowered = jax.jit(lambda x: x @ x.T).lower(on_mesh(counting(1024, 8)))  # its result takes 4 MiB
    assert shardscope.check(lowered, limit="16MiB").passed
    assert [each.kind for each in shardscope.check(lowered.compile(), limit="4MiB").findings] == ["over_limit"]
    shardscope.show(lowered)
    assert "f32[1024,1024]" in capsys.readouterr().out
    with pytest.raises(ValueError, match="lower"):
        shardscope.show(jax.jit(abs))


@pytest.mark.skipif(not NEW_JAX, reason="the notebook is written for current JAX")
def test_the_notebook_draws_what_export_does(tmp_path, path):
    (layout, _peak), text = run_notebook("show_jax.ipynb", tmp_path)
    assert "params/embedding is copied on all 8 devices" in text

    sharding = jax.NamedSharding(jax.make_mesh((2, 4), ("data", "model")), jax.P("data", "model"))
    shardscope.save(path, jax.device_put(counting(512, 2048), sharding), axis_names={"*": ("embed", "mlp")})
    run(BINARY, "export", path, "--size", "860x460", "--scale", 2, "-o", tmp_path / "layout.png")
    assert layout == (tmp_path / "layout.png").read_bytes()
