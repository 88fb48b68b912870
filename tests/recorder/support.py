"""Runs the viewer and small jobs, and compares what was recorded with what the devices held."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "packaging/python"
BINARY = Path(os.environ.get("SHARDSCOPE", ROOT / "build/shardscope")).resolve()
PATIENCE = 600  # seconds; only a hang takes this long, however busy the machine
JOB_ENVIRONMENT = {"PYTHONPATH": f"{PACKAGE}{os.pathsep}{Path(__file__).parent}", "SHARDSCOPE": str(BINARY)}


def run(*command, status=(0,), env=None, **options):
    environment = {**os.environ, **JOB_ENVIRONMENT, **(env or {})}
    command = list(map(str, command))
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env=environment, **options)
    assert done.returncode in status, done.stdout + done.stderr
    return done


def python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


def assert_walk_holds(name, *flags):
    """Runs the commands of a walk in the manual, and compares what they print with what it quotes."""
    python(ROOT / "packaging/examples/walk.py", ROOT / f"docs/walk-{name}.md", *flags)


def start_python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **JOB_ENVIRONMENT})


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def viewer(*arguments):
    return json.loads(run(BINARY, *arguments, "--json", status=(0, 1)).stdout)


def captures(path):
    return viewer("inspect", path)["captures"]


def listed(path, *flags):
    """The viewer's arrays by path, with their shards."""
    return {array["path"]: array for array in viewer("inspect", path, "--shards", *flags)["arrays"]}


def findings(path, *kinds):
    return [each for each in viewer("check", path)["findings"] if each["kind"] in kinds]


def memory(path):
    return {device["id"]: device for device in viewer("memory", path)["devices"]}


def optimizer_groups(path, *flags):
    """Of the only optimizer: each group's settings, and its parameters' slots by path."""
    (optimizer,) = viewer("optimizer", path, *flags)["optimizers"]
    return [(g["settings"], {p["path"]: p["slots"] for p in g["params"]}) for g in optimizer["param_groups"]]


def assert_shards(array, whole, held):
    """`held` maps devices to their real buffers, and the viewer's index for a device must cut that out of `whole`."""
    whole = np.asarray(whole)
    assert array["shape"] == list(whole.shape)
    pieces = defaultdict(list)
    for shard in array["shards"]:
        index = tuple(slice(*each) if isinstance(each, list) else each for each in shard["index"])
        assert shard["shape"] == list(whole[index].shape)
        pieces[shard["device"]].append(whole[index])
    assert pieces.keys() == held.keys()
    for device, buffer in held.items():
        found = pieces[device][0] if len(pieces[device]) == 1 else np.concatenate(pieces[device])
        assert found.size == buffer.size, f"device {device}"
        if buffer.size:
            assert found.shape == buffer.shape, f"device {device}"
            np.testing.assert_array_equal(found, buffer, f"device {device}")


def assert_values(array, whole):
    assert [float(each) for each in array["values"]] == np.asarray(whole).astype(np.float64).ravel().tolist()


def assert_stats(stats, buffer):
    values = np.abs(buffer) if np.iscomplexobj(buffer) else np.asarray(buffer)
    values = values.astype(np.float64).ravel()
    finite = values[np.isfinite(values)]
    assert stats["nonfinite"] == values.size - finite.size
    expected = (finite.min(), finite.max(), finite.mean(), np.sqrt(np.mean(finite**2)))
    found = tuple(stats[name] for name in ("min", "max", "mean", "rms"))
    assert found == pytest.approx(expected, rel=1e-5, abs=1e-6 * expected[3])


def open_file(path):
    return h5py.File(path, "r", swmr=True, locking=False)


def table(path, name):
    """The rows of a table, for columns that the command line does not print."""
    with open_file(path) as file:
        columns = {key: column[()].tolist() for key, column in file.get(name, {}).items()}
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False))
    return [{key: each.decode() if isinstance(each, bytes) else each for key, each in row.items()} for row in rows]


def rows(path):
    """A capture file's arrays by path, with rows that are referred to as paths, and stats by device."""
    arrays = table(path, "captures/0/arrays")
    for array in arrays:
        for column in ("owner", "alias_of"):
            array[column] = arrays[array[column]]["path"] if array.get(column, -1) >= 0 else None
        array["stats"] = {}
    for stats in table(path, "captures/0/stats"):
        arrays[stats["array"]]["stats"][stats["device"]] = stats
    return {array["path"]: array for array in arrays}


def logs(folder):
    return sorted(Path(folder).glob("*.log-*.h5"))


def events(folder):
    return [event for log in logs(folder) for event in table(log, "events")]


def samples(folder, column="current"):
    found = []
    for log in logs(folder):
        with open_file(log) as file:
            found += file["memory"][column][()].tolist() if "memory" in file else []
    return found


def assert_survives_kills(job, folder, kills):
    """Restarts `job` into one folder. It prints "sample" or a capture's step after each call that has returned."""
    chance = random.Random(0)
    sampled, captured = 0, []
    for launch in range(kills):
        before = {file: file.read_bytes() for file in folder.glob("*.h5")}
        with start_python("-c", job, folder) as process:
            lines = [process.stdout.readline() for _ in range(chance.randint(2, 12))]
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
            lines += process.stdout.readlines()
        assert process.returncode == -signal.SIGKILL
        lines = [line.strip() for line in lines if line.endswith("\n")]
        sampled += lines.count("sample")
        suffix = f" (restart {launch})" if launch else ""
        captured += [f"step {line}{suffix}" for line in lines if line != "sample"]

        assert set(captured) <= set(captures(folder))
        assert memory(folder)[0]["samples"] >= sampled
        assert all(file.read_bytes() == content for file, content in before.items())
    assert captured
