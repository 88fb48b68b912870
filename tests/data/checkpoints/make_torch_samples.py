"""Writes the PyTorch samples in this folder, and answers.json with what torch says each array is.

Run it with torch, safetensors and zstandard installed, after deleting the folders and files that it makes.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from safetensors.torch import save_file
from torch.distributed.checkpoint._extension import ZStandard
from torch.distributed.checkpoint.filesystem import SerializationFormat
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Replicate, Shard
from torch.distributed.tensor._utils import compute_local_shape_and_global_offset
from torch.distributed.tensor.placement_types import _StridedShard

RANKS = 4


def counting(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.arange(torch.Size(shape).numel()).reshape(shape).to(dtype)


def described(tensor: torch.Tensor) -> dict[str, Any]:
    name = str(tensor.dtype).removeprefix("torch.")
    return {"dtype": name, "shape": list(tensor.shape), "values": tensor.double().flatten().tolist()}


def spread(whole: torch.Tensor, mesh: Any, *placements: Any) -> tuple[DTensor, dict[str, Any]]:
    sizes, offsets = compute_local_shape_and_global_offset(whole.shape, mesh, placements)
    box = [[start, start + size] for start, size in zip(offsets, sizes, strict=True)]
    boxes: list[Any] = [None] * RANKS
    dist.all_gather_object(boxes, box)
    local = whole[tuple(slice(*ends) for ends in box)].clone()
    tensor = DTensor.from_local(local, mesh, placements, shape=whole.shape, stride=whole.stride())
    return tensor, described(whole) | {"boxes": boxes}


def write_together(rank: int) -> dict[str, Any]:
    mesh = init_device_mesh("cpu", (2, 2), mesh_dim_names=("dp", "tp"))
    arrays = {
        "grid": spread(counting(5, 3), mesh, Shard(0), Shard(1)),
        "strided": spread(counting(8, 2, dtype=torch.bfloat16), mesh, _StridedShard(0, split_factor=2), Shard(0)),
        "copied": spread(counting(3, dtype=torch.int64), mesh, Replicate(), Shard(0)),
        "on_tp": spread(counting(4), mesh["tp"], Shard(0)),
    }
    state = {name: tensor for name, (tensor, _) in arrays.items()}
    dcp.save(state, checkpoint_id="dcp")
    dcp.save(state, storage_writer=dcp.FileSystemWriter("dcp_zstd", _extensions=[ZStandard()]))
    writer = dcp.FileSystemWriter("dcp_by_rank", serialization_format=SerializationFormat.SAFETENSORS)
    dcp.save(state, storage_writer=writer, use_collectives=False)
    dcp.save(state, storage_writer=dcp.HuggingFaceStorageWriter("safetensors_by_rank", save_distributed=True))
    os.makedirs("dtensors", exist_ok=True)
    torch.save(state, f"dtensors/model_rank_{rank}.pt")
    return {name: answer for name, (_, answer) in arrays.items()}


def write_alone() -> dict[str, Any]:
    base = counting(4, 6)
    views = {"base": base, "tied": base, "transposed": base.t(), "stepped": base[1::2, 1::3]}
    views |= {"expanded": base[0, :2].expand(3, 2), "corner": counting(64, dtype=torch.float16)[10:13]}
    views |= {"small": counting(4, dtype=torch.float8_e4m3fn), "scalar": torch.tensor(7)}
    views |= {"negated": torch.tensor([1 + 2j, 3 - 4j]).conj().imag}
    torch.save(views, "views.pt")
    old = {name: tensor for name, tensor in views.items() if name != "small"}
    torch.save(old, "views_old_form.pt", _use_new_zipfile_serialization=False)

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 2))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(3)).sum().backward()
    optimizer.step()
    extras = argparse.Namespace(scale=torch.ones(2))
    torch.save({"model": model, "optimizer": optimizer.state_dict(), "extras": extras}, "training.pt")
    torch.save(optimizer.state_dict() | {"scratch": torch.ones(2).untyped_storage()}, "optimizer.pt")

    weights = {"a.weight": counting(2, 3, dtype=torch.bfloat16), "b.weight": counting(4, dtype=torch.int8)}
    files = {name: f"model-{n + 1:05}-of-00002.safetensors" for n, name in enumerate(weights)}
    os.makedirs("hugging_face")
    for name, file in files.items():
        save_file({name: weights[name]}, f"hugging_face/{file}")
    Path("hugging_face/model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    storages = {tensor.untyped_storage().data_ptr(): tensor.untyped_storage().nbytes() for tensor in views.values()}
    return {
        "views": {name: described(tensor) for name, tensor in views.items()},
        "views_storage_bytes": sum(storages.values()),
        "hugging_face": {name: described(tensor) for name, tensor in weights.items()},
    }


def work(rank: int, store: str) -> None:
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=RANKS)
    answers = {"spread": write_together(rank)}
    dist.barrier()
    if rank == 0:
        Path("answers.json").write_text(json.dumps(answers | write_alone()) + "\n")
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    os.chdir(Path(__file__).parent)  # the metadata keeps the path that it is given
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(work, (f"{folder}/store",), RANKS, start_method="fork")
