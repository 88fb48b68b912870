"""Four gloo ranks under torchrun."""

import pickle
import re
from pathlib import Path

import pytest

from support import (
    PACKAGE,
    assert_shards,
    assert_values,
    captures,
    findings,
    free_port,
    listed,
    memory,
    optimizer_groups,
    python,
    viewer,
)

ADAM = ["exp_avg", "exp_avg_sq", "step"]
LAYERS = ["0.weight", "0.bias", "1.weight", "1.bias"]


def torchrun(ranks, script, folder):
    address = ("--master-addr", "127.0.0.1", "--local-addr", "127.0.0.1", "--master-port", free_port())
    done = python("-m", "torch.distributed.run", "--nproc-per-node", ranks, *address, script, folder)
    assert "shardscope: " not in done.stderr


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    torchrun(4, Path(__file__).with_name("four_ranks.py"), folder)
    return folder


def truth_of(job, scene):
    """By path: the whole tensor, and each rank's part."""
    found = {}
    for rank in range(4):
        for path, (whole, part) in pickle.loads((job / f"held-{rank}").read_bytes())[scene].items():
            parts = found.setdefault(path, (whole, {}))[1]
            if part is not None:
                parts[rank] = part
    return found


@pytest.mark.parametrize("scene", ["placements", "fsdp", "zero", *(f"fsdp over tp {width}" for width in (8, 10, 7))])
def test_shards_and_values_are_those_that_the_ranks_held(job, scene):
    bare = listed(job / "run", "--capture", scene)
    full = listed(job / "run", "--capture", f"{scene} with data", "--values")
    assert bare.keys() == full.keys()
    for path, (whole, parts) in truth_of(job, scene).items():
        assert_shards(bare[path], whole, parts)
        assert_shards(full[path], whole, parts)
        assert_values(full[path], whole)
    found = viewer("check", job / "run", "--capture", f"{scene} with data")["findings"]
    assert [each for each in found if each["severity"] == "error" or each["kind"] == "optimizer_mismatch"] == []


def test_pending_reductions_are_carried_out(job):
    arrays = listed(job / "run", "--capture", "partial with data", "--values")
    for path, (whole, _) in truth_of(job, "partial").items():
        assert_values(arrays[path], whole)


def test_optimizers(job):
    assert optimizer_groups(job / "run", "--capture", "fsdp")[0][1] == dict.fromkeys(LAYERS, ADAM)
    ((settings, slots),) = optimizer_groups(job / "run", "--capture", "zero")
    assert (settings["lr"], slots) == (0.25, {f"module.{name}": ADAM for name in LAYERS})


def test_a_drifted_replica_is_named(job):
    found = viewer("check", job / "run", "--capture", "drifted")["findings"]
    assert [(f["array"], f["device"]) for f in found if f["kind"] == "replica_mismatch"] == [("module.1.bias", 2)]


def test_each_rank_has_its_own_lookup(job):
    assert viewer("lookup", job / "run", "--capture", "lookup", "--name", "bags")["output"] == [[18, 20]]
    assert viewer("lookup", job / "run", "--capture", "lookup", "--name", "bags@3")["output"] == [[24, 26]]


def test_one_rank_shows_every_rank_s_shard(job):
    shards = re.findall(r"(\d) +(\[\d+:\d+, 0:2])", (job / "shown").read_text())
    assert sorted(shards) == [(str(rank), ["[0:5, 0:2]", "[5:10, 0:2]"][rank % 2]) for rank in range(4)]


def test_the_ranks_are_one_run(job):
    assert list(memory(job / "run")) == [0, 1, 2, 3]
    assert not findings(job / "run", "missing_process")


def test_the_example_and_its_restart_on_fewer_ranks(folder):
    for ranks in (2, 1):
        torchrun(ranks, PACKAGE / "examples/train_torch.py", folder)
    assert captures(folder)[-2:] == ["step 10", "step 10 (restart 1)"]
    for capture, shapes in {"step 10": [[512, 256]] * 2, "step 10 (restart 1)": [[1024, 256]]}.items():
        assert [each["shape"] for each in listed(folder, "--capture", capture)["0.weight"]["shards"]] == shapes
