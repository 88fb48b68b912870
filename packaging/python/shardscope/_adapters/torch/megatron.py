"""Megatron's split weights, and the master copies that its optimizers step."""

import sys
from collections.abc import Iterator
from typing import Any

from ..._model import Mesh, MeshLayout, Shape
from ..._warnings import Warner
from .groups import in_process_group, own_rank, ranks_of
from .meshes import mesh_of_ranks
from .parameters import ModelNotes
from .placements import Cut, Ranges, held
from .shares import Share, share_of_range

_MASTER_LISTS = (  # attributes that list the model's parameters and, in parallel, what stands for them
    ("model_float16_groups", "shard_fp32_from_float16_groups"),
    ("model_fp32_groups", "shard_fp32_groups"),
    ("float16_groups", "fp32_from_float16_groups"),
)


def current_mesh() -> Mesh | None:
    """The data-parallel and tensor-parallel ranks of this pipeline stage; None if Megatron has not set them up."""
    state = sys.modules.get("megatron.core.parallel_state")
    if state is None or not in_process_group() or not state.model_parallel_is_initialized():
        return None
    tensor = ranks_of(state.get_tensor_model_parallel_group())
    data = ranks_of(state.get_data_parallel_group(with_context_parallel=True))
    ranks = tuple(tuple(first + second - own_rank() for second in tensor) for first in data)
    return mesh_of_ranks(("dp", "tp"), ranks, len(ranks_of(None)))


def share_of(parameter: Any, mesh: Mesh | None, model: ModelNotes, warner: Warner) -> Share | None:
    """None for what is not Megatron's, and for an expert, which is each rank's own."""
    if not hasattr(parameter, "tensor_model_parallel") or not getattr(parameter, "allreduce", True):
        return None
    if mesh is None:
        if parameter.tensor_model_parallel and in_process_group():
            message = "weights are marked tensor_model_parallel, but megatron.core.parallel_state has no groups"
            warner.warn("megatron", f"{message}, so each rank's slice is recorded as an array of its own")
        return None
    shape, block = _block_of(parameter, mesh)
    size, rank = parameter.numel(), own_rank()
    if any(len(ranges) > 1 for ranges in block):
        model.meshes.append(mesh)
        return share_of_range(
            shape, {rank: range(size)}, rank, offset=0, tensor_size=size, source="Megatron", block=block
        )
    spec = tuple(("tp",) if whole != own else () for whole, own in zip(shape, parameter.shape, strict=True))
    return Share(shape, MeshLayout(mesh, spec, split="nested", source="Megatron"), size)


def _block_of(parameter: Any, mesh: Mesh) -> tuple[Shape, list[Ranges]]:
    """The whole array's shape, and this rank's indices of each axis."""
    shape = list(parameter.shape)
    block: list[Ranges] = [(range(size),) for size in shape]
    if parameter.tensor_model_parallel:
        axis, pieces = parameter.partition_dim, mesh.devices.shape[1]
        place = mesh.devices.ravel().tolist().index(own_rank()) % pieces
        shape[axis] *= pieces
        block[axis] = held(shape[axis], [Cut(0, pieces, getattr(parameter, "partition_stride", 1))], [place])
    return tuple(shape), block


def masters(optimizer: Any, model: ModelNotes) -> Iterator[tuple[Any, Any, Share | None]]:
    """Each tensor that the inner optimizer steps, with the model's parameter, and its share if it is not all of it."""
    mesh = current_mesh()
    for names in _MASTER_LISTS:
        for parameters, copies in zip(*(getattr(optimizer, name, ()) for name in names), strict=False):
            for parameter, copy in zip(parameters, copies, strict=True):
                ranged = copy is not None and hasattr(optimizer, "_get_model_param_range_map")
                share = _ranged_share(optimizer, parameter, mesh, model) if ranged else None
                yield copy, parameter, share


def _ranged_share(optimizer: Any, parameter: Any, mesh: Mesh | None, model: ModelNotes) -> Share:
    """The distributed optimizer gives each data-parallel rank a range of the flattened tensor-parallel slice."""
    owned, rank = optimizer._get_model_param_range_map(parameter)["param"], own_rank()
    is_spread = any(each.share for each in model.held_by(parameter))
    shape, block = _block_of(parameter, mesh) if mesh and is_spread else (tuple(parameter.shape), None)
    elements = range(owned.start, owned.end)
    return share_of_range(
        shape, {rank: elements}, rank, offset=0, tensor_size=len(elements), source="Megatron", block=block
    )
