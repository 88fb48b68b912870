"""Writes the runs that the report's tests show, with the benchmarks' writer of snapshots."""

from pathlib import Path

from inputs import log_plan, snapshot, write_capture, write_mesh, write_samples, write_spec

HOSTILE = '</script><img src=x onerror="document.title=1"> & %1 %7'


def write_small(path: Path) -> None:
    """Four devices in a row. One array has a hostile name and a full copy on each device, which is a finding."""
    with snapshot(path, HOSTILE, range(4)) as file:
        write_mesh(file, "mesh", [4], axes=["<b>axis"])
        write_spec(file, 0, "mesh", [["<b>axis"], []])
        write_spec(file, 1, "mesh", [[], []])
        write_capture(
            file,
            0,
            path=["layer_0/kernel", "layer_1/kernel", "layer_1/bias", HOSTILE],
            dtype=["float32", "bfloat16", "float32", "float32"],
            shape=[[32768, 16384], [1024, 1024], [1024, 1], [4096, 4096]],
            sharding=[0, 0, 0, 1],
            role=["parameter"] * 4,
        )


def write_70b(path: Path) -> None:
    """Llama 3 70B's shapes with gradients and Adam's moments, on 1,024 devices that log their memory."""
    specs = [[["fsdp"], ["model"]], [["model"], ["fsdp"]], [["data", "fsdp"], ["model"]], [["model"], ["data", "fsdp"]]]
    specs += [[["fsdp"], []], [["data", "fsdp"], []]]
    block = {
        "attention/q": ([8192, 8192], 0),
        "attention/k": ([8192, 1024], 0),
        "attention/v": ([8192, 1024], 0),
        "attention/out": ([8192, 8192], 1),
        "mlp/gate": ([8192, 28672], 0),
        "mlp/up": ([8192, 28672], 0),
        "mlp/down": ([28672, 8192], 1),
        "attention_norm": ([8192, 1], 4),
        "mlp_norm": ([8192, 1], 4),
    }
    weights = {f"decoder/layers_{n}/{name}/kernel": weight for n in range(80) for name, weight in block.items()}
    weights |= {"embedding": ([128256, 8192], 1), "head": ([8192, 128256], 0), "norm": ([8192, 1], 4)}
    trees = {"params": "parameter", "grads": "gradient", "opt_state/0/mu": "optimizer", "opt_state/0/nu": "optimizer"}
    over_data_too = {0: 2, 1: 3, 4: 5}
    rows = [
        (f"{tree}/{name}", "float32", shape, over_data_too[spec] if role == "optimizer" else spec, role)
        for tree, role in trees.items()
        for name, (shape, spec) in weights.items()
    ]
    with snapshot(path, "70B on 1,024 devices", range(1024)) as file:
        write_mesh(file, "mesh", (4, 32, 8))
        for number, spec in enumerate(specs):
            write_spec(file, number, "mesh", spec)
        columns = zip(("path", "dtype", "shape", "sharding", "role"), zip(*rows, strict=True), strict=True)
        write_capture(file, 0, **dict(columns))
        write_samples(file, range(1024), 1000, log_plan(1000, 1024))
