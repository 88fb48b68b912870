"""Generates the benchmarks' inputs, about 1 GB in all, into a folder. Those that are already there are kept.

planted.json lists the finished inputs, each with its straggler and its one-sample spike if it has them. It is for
checking a figure by eye: no benchmark reads it.
"""

import argparse
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

GIB = 1 << 30
MEMORY_LIMIT = 80 * GIB
SPIKE_BYTES = 78 * GIB
DEVICES_PER_HOST = 8
START_TIME = 1_750_000_000.0
SAMPLE_SECONDS = 0.1
SAMPLES_PER_STEP = 50
CHUNK_BYTES = 128 << 10

AXES = ("data", "fsdp", "model")
SPECS: list[list[list[str]]] = [
    [["fsdp"], ["model"]],
    [["model"], ["fsdp"]],
    [["data", "fsdp"], ["model"]],
    [["model"], ["data", "fsdp"]],
    [["fsdp", "model"], []],
    [[], ["fsdp", "model"]],
    [["data", "fsdp", "model"], []],
    [["data"], ["fsdp", "model"]],
]
KERNELS = ["attn/q", "attn/k", "attn/v", "attn/out", "mlp/gate", "mlp/up", "mlp/down", "router"]
TREES = [("params", "parameter", ""), ("grads", "gradient", ""), ("opt/mu", "optimizer", "mu")]
TREES += [("opt/nu", "optimizer", "nu")]

Integers = NDArray[np.int64]
Planted = dict[str, int]


def straggler_among(devices: int) -> int:
    return devices * 5 // 7


def set_attributes(owner: h5py.HLObject, **values: Any) -> None:
    for name, value in values.items():
        owner.attrs[name] = np.bytes_(value) if isinstance(value, str) else value


def write_table(parent: h5py.Group, name: str, /, **columns: ArrayLike) -> h5py.Group:
    group = parent.create_group(name)
    for column, values in columns.items():
        data = np.asarray(values)
        group[column] = data.astype("S") if data.dtype.kind == "U" else data
    return group


@contextmanager
def snapshot(path: Path, title: str, ids: range, **attributes: Any) -> Iterator[h5py.File]:
    with h5py.File(path, "w", libver=("v110", "v110")) as file:
        set_attributes(file, format="shardscope", version=1, title=title, run="benchmark", **attributes)
        write_table(
            file,
            "devices",
            id=ids,
            name=[f"cuda:{n % DEVICES_PER_HOST}" for n in ids],
            kind=["Synthetic GPU"] * len(ids),
            host=[f"node{n // DEVICES_PER_HOST}" for n in ids],
            memory_limit=np.full(len(ids), MEMORY_LIMIT),
        )
        yield file


def write_mesh(file: h5py.File, name: str, sizes: Sequence[int], first: int = 0, axes: Sequence[str] = AXES) -> None:
    file[f"meshes/{name}"] = first + np.arange(math.prod(sizes)).reshape(sizes)
    file[f"meshes/{name}"].attrs["axis_names"] = np.array(axes, "S")


def write_spec(file: h5py.File, number: int, mesh: str, spec: list[list[str]]) -> None:
    set_attributes(file.create_group(f"shardings/{number}"), mesh=mesh, spec=json.dumps(spec))


def write_capture(file: h5py.File, number: int, **columns: ArrayLike) -> None:
    capture = file.create_group(f"captures/{number}")
    seconds = number * SAMPLES_PER_STEP * SAMPLE_SECONDS
    set_attributes(capture, name=f"step {number}", step=number, time=START_TIME + seconds)
    write_table(capture, "arrays", **columns)


def model_columns(count: int, meshes: int, distinct_shapes: bool) -> dict[str, list[Any]]:
    """Layers of a pipeline with one stage to a mesh: parameters, gradients and two moments. A fifth are uneven."""
    columns: dict[str, list[Any]] = {
        name: [] for name in ("path", "dtype", "shape", "sharding", "role", "slot", "owner")
    }
    for row in range(count):
        parameter, tree = divmod(row, len(TREES))
        layer, kernel = divmod(parameter, len(KERNELS))
        stage, block = layer % meshes, layer // meshes
        prefix, role, slot = TREES[tree]
        shape = [8192 * (1 + block % 8) + (3 if (block % 8 + kernel) % 5 == 0 else 0), 4096 * (1 + kernel)]
        if distinct_shapes:
            shape = [16384 + row % 1000, 16384 + row // 1000]
        values = (
            f"{prefix}/stage_{stage}/layer_{block}/{KERNELS[kernel]}/kernel",
            "float32" if slot else "bfloat16",
            shape,
            stage * len(SPECS) + kernel,
            role,
            slot,
            row - tree if tree else -1,
        )
        for column, value in zip(columns.values(), values, strict=True):
            column.append(value)
    return columns


def write_model(
    path: Path, arrays: int, meshes: int, sizes: Sequence[int], captures: int = 1, distinct_shapes: bool = False
) -> Planted:
    """The last array is a cache that the straggler holds alone, and that adds about half to its share."""
    per_mesh = math.prod(sizes)
    devices = meshes * per_mesh
    straggler = straggler_among(devices)
    columns = model_columns(arrays, meshes, distinct_shapes)
    axis_size = dict(zip(AXES, sizes, strict=True))
    pieces = [math.prod(axis_size[axis] for axes in spec for axis in axes) for spec in SPECS]
    elements = sum(
        math.prod(shape) // pieces[n % len(SPECS)]
        for shape, n in zip(columns["shape"], columns["sharding"], strict=True)
    )
    cache = [max(elements * 3 // 8 // meshes // 1024, 1), 1024]
    alone = meshes * len(SPECS)
    last = {"path": "cache/unsharded", "dtype": "float32", "shape": cache, "sharding": alone, "role": "buffer"}
    for name, value in {**last, "slot": "", "owner": -1}.items():
        columns[name][-1] = value
    with snapshot(path, f"{arrays:,} arrays on {devices:,} devices", range(devices)) as file:
        for mesh in range(meshes):
            write_mesh(file, f"stage_{mesh}", sizes, mesh * per_mesh)
            for number, spec in enumerate(SPECS):
                write_spec(file, mesh * len(SPECS) + number, f"stage_{mesh}", spec)
        write_table(file, f"shardings/{alone}", device=[straggler], start=[[0, 0]], stop=[cache])
        for number in range(captures):
            write_capture(file, number, **columns)
    return {"straggler": straggler}


def write_layout(path: Path) -> Planted:
    with snapshot(path, "One array on a 64 x 64 mesh", range(4096)) as file:
        write_mesh(file, "mesh", (64, 64), axes=("x", "y"))
        write_spec(file, 0, "mesh", [["x"], ["y"]])
        write_capture(file, 0, path=["weights"], dtype=["float32"], shape=[[4096, 4096]], sharding=[0])
    return {}


def write_boxes(path: Path, rows: int = 400, columns: int = 250, devices: int = 4096) -> Planted:
    """Bricks that cover the array exactly. Each row is cut in other places, so that they form no grid."""
    random = np.random.default_rng(0)
    height, width = 32, 64
    cuts = np.arange(columns + 1) * width + random.integers(-width // 3, width // 3, (rows, columns + 1))
    cuts[:, 0], cuts[:, -1] = 0, columns * width
    top = np.repeat(np.arange(rows) * height, columns)
    holders = random.permutation(rows * columns) % devices
    holders[:: devices // 8] = straggler_among(devices)
    with snapshot(path, f"{rows * columns:,} boxes", range(devices)) as file:
        start, stop = np.stack([top, cuts[:, :-1].ravel()], 1), np.stack([top + height, cuts[:, 1:].ravel()], 1)
        write_table(file, "shardings/0", device=holders, start=start, stop=stop)
        shape = [rows * height, columns * width]
        write_capture(file, 0, path=["table"], dtype=["float32"], shape=[shape], sharding=[0])
    return {"straggler": straggler_among(devices)}


def log_plan(samples: int, devices: int) -> Planted:
    return {"straggler": straggler_among(devices), "spike_device": devices // 3, "spike_row": samples * 5 // 8 + 1}


def memory_rows(rows: Integers, ids: Integers, samples: int, plan: Planted) -> Integers:
    """A sawtooth for each step, higher on some hosts. The straggler's floor rises, and one sample spikes."""
    floor = 30 * GIB + (ids // DEVICES_PER_HOST * 7919 % 64) * (GIB // 32)
    tooth = rows % SAMPLES_PER_STEP * (12 * GIB // SAMPLES_PER_STEP)
    current: Integers = floor + tooth[:, None] + (rows[:, None] * 31 + ids * 17) % 64 * (1 << 20)
    current[:, ids == plan["straggler"]] += (8 * GIB + rows * (16 * GIB // samples))[:, None]
    current[np.ix_(rows == plan["spike_row"], ids == plan["spike_device"])] = SPIKE_BYTES
    return current


def write_samples(file: h5py.File, ids: range, samples: int, plan: Planted) -> None:
    memory = write_table(file, "memory", device=ids)
    set_attributes(memory, source="allocator")
    chunk_rows = min(max(CHUNK_BYTES // 8 // len(ids), 1), samples)
    shape, chunks = (samples, len(ids)), (chunk_rows, len(ids))
    current = memory.create_dataset("current", shape, "i8", maxshape=(None, len(ids)), chunks=chunks)
    check = np.empty(samples, "u8")
    for start in range(0, samples, 64 * chunk_rows):
        stop = min(start + 64 * chunk_rows, samples)
        block = memory_rows(np.arange(start, stop), np.array(ids), samples, plan)
        current[start:stop] = block
        check[start:stop] = 1 + block.sum(axis=1)
    times = START_TIME + np.arange(samples) * SAMPLE_SECONDS
    for name, column in (("check", check), ("time", times)):
        memory.create_dataset(name, data=column, maxshape=(None,), chunks=(min(samples, CHUNK_BYTES // 8),))
    steps = times[::SAMPLES_PER_STEP]
    write_table(file, "events", time=steps, kind=["step"] * len(steps), step=range(len(steps)))


def write_log(path: Path, samples: int, devices: int = 1024) -> Planted:
    plan = log_plan(samples, devices)
    with snapshot(path, f"{samples:,} samples of {devices:,} devices", range(devices)) as file:
        write_samples(file, range(devices), samples, plan)
    return plan


def write_host_logs(folder: Path, hosts: int = 1024, samples: int = 200) -> Planted:
    plan = log_plan(samples, hosts * DEVICES_PER_HOST)
    folder.mkdir(exist_ok=True)
    for host in range(hosts):
        ids = range(host * DEVICES_PER_HOST, (host + 1) * DEVICES_PER_HOST)
        with snapshot(folder / f"host{host}.h5", f"{hosts:,} hosts", ids, process_index=host, process_count=hosts) as f:
            write_samples(f, ids, samples, plan)
    return plan


INPUTS: dict[str, Callable[[Path], Planted]] = {
    "arrays.h5": partial(write_model, arrays=100_000, meshes=8, sizes=(4, 64, 8)),
    "arrays_tenth.h5": partial(write_model, arrays=10_000, meshes=8, sizes=(2, 13, 8)),
    "memory.h5": partial(write_log, samples=100_000),
    "memory_tenth.h5": partial(write_log, samples=10_000),
    "many_files": write_host_logs,
    "layout.h5": write_layout,
    "huge_mesh.h5": partial(write_model, arrays=10_000, meshes=1, sizes=(8, 1024, 16)),
    "distinct_shapes.h5": partial(write_model, arrays=100_000, meshes=8, sizes=(4, 64, 8), distinct_shapes=True),
    "boxes.h5": write_boxes,
    "captures.h5": partial(write_model, arrays=256, meshes=1, sizes=(2, 16, 8), captures=1000),
}


def generate(folder: Path, names: Sequence[str] = tuple(INPUTS)) -> dict[str, Planted]:
    """Writes the inputs that the folder lacks, and gives what is planted in each."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "planted.json"
    planted: dict[str, Planted] = json.loads(record.read_text()) if record.exists() else {}
    for name in names:
        if name in planted and (folder / name).exists():
            continue
        planted[name] = INPUTS[name](folder / name)
        record.write_text(json.dumps(planted, indent=2) + "\n")
    return planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=list(INPUTS), help="generate this input alone")
    options = parser.parse_args()
    generate(options.folder, options.only or list(INPUTS))


if __name__ == "__main__":
    main()
