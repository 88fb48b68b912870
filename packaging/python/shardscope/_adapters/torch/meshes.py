"""Meshes of ranks: those of device meshes and process groups, and the pipeline stages that they imply."""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import torch.distributed as dist
from numpy.typing import NDArray
from torch.utils._python_dispatch import _disable_current_modes

from ..._model import Mesh
from .groups import group_is_fake, in_process_group, ranks_of

# Along an axis with such a name, ranks hold the same part of the model even where no array is laid out over it.
_COPYING_AXIS = re.compile(
    r"(?:[dtcs]p|ddp|[fh]sdp|data|batch|replica\w*|shard|tensor|context|sequence)(?:_\w+)?", re.I
)


@lru_cache(maxsize=8)
def world_mesh(size: int) -> Mesh:
    return Mesh(("ranks",), np.arange(size))


@lru_cache(maxsize=256)
def mesh_of_ranks(axis_names: tuple[str, ...], ranks: tuple[Any, ...], world_size: int) -> Mesh:
    """`ranks` nests one tuple for each axis."""
    devices = np.array(ranks)
    return Mesh(axis_names, devices, world_mesh(world_size) if devices.size < world_size else None)


def mesh_of_group(group: Any) -> Mesh:
    return mesh_of_ranks(("dp",), ranks_of(group), dist.get_world_size() if in_process_group() else 1)


class DeviceMeshes:
    """Converts each `DeviceMesh` once, with the mesh that it was sliced from as its parent."""

    def __init__(self) -> None:
        self._known: dict[Any, Mesh] = {}

    def of(self, device_mesh: Any) -> Mesh:
        root = root_of(device_mesh)
        if (device_mesh, root) not in self._known:
            names = device_mesh.mesh_dim_names or tuple(f"axis{axis}" for axis in range(device_mesh.ndim))
            with _disable_current_modes():  # the ranks are a real tensor, also in a dry run
                ranks = np.array(device_mesh.mesh.tolist())
            parent = self.of(root) if root.size() > ranks.size else None
            if parent is None and in_process_group() and ranks.size < dist.get_world_size():
                parent = world_mesh(dist.get_world_size())
            self._known[device_mesh, root] = Mesh(tuple(names), ranks, parent)
        return self._known[device_mesh, root]


def root_of(device_mesh: Any) -> Any:
    """The mesh that this one was sliced from, or itself. Each way to ask belongs to other releases of PyTorch."""
    if hasattr(device_mesh, "_get_root_mesh"):
        return device_mesh._get_root_mesh()
    meshes = sys.modules["torch.distributed.device_mesh"]._mesh_resources
    return (getattr(meshes, "get_root_mesh", None) or meshes.get_parent_mesh)(device_mesh) or device_mesh


@lru_cache(maxsize=256)
def _siblings(mesh: Mesh) -> NDArray[Any]:
    """The ranks of every slice of the parent that has this mesh's pattern, one slice after the other along axis 0."""
    ranks = mesh.parent.devices.ravel() if mesh.parent else mesh.devices.ravel()
    position = {int(rank): place for place, rank in enumerate(ranks)}
    pattern = np.vectorize(position.get)(mesh.devices)
    pattern -= pattern.min()
    taken, slices = np.zeros(ranks.size, bool), []
    for start in range(ranks.size):
        if not taken[start]:
            if start + pattern.max() >= ranks.size or taken[start + pattern].any():  # no regular slice
                return mesh.devices[None]
            taken[start + pattern] = True
            slices.append(ranks[start + pattern])
    return np.array(slices)


@lru_cache(maxsize=256)
def with_siblings(mesh: Mesh) -> Mesh:
    """The mesh with one more axis, in front, along which lie all the like slices of its parent."""
    siblings = _siblings(mesh)
    if mesh.parent is None or len(siblings) == 1:
        return mesh
    left_out = [name for name in mesh.parent.axis_names if name not in mesh.axis_names]
    return Mesh(("+".join(left_out) or "siblings", *mesh.axis_names), siblings)


def stage_of(meshes: Iterable[Mesh]) -> int | None:
    """The first of the ranks that these meshes connect, or None if they connect the whole job.

    Ranks that no mesh connects hold different parts of the model, whatever those are called.
    """
    distinct = list(dict.fromkeys(meshes))
    if not distinct or not in_process_group() or group_is_fake() or any(mesh.parent is None for mesh in distinct):
        return None
    groups = [_siblings(mesh).reshape(-1, mesh.devices.size) for mesh in distinct]
    for parent in {mesh.parent for mesh in distinct if mesh.parent}:
        for axis, name in enumerate(parent.axis_names):
            if _COPYING_AXIS.fullmatch(name):
                groups.append(np.moveaxis(parent.devices, axis, -1).reshape(-1, parent.devices.shape[axis]))
    first, before = np.arange(dist.get_world_size()), None
    while before != (before := int(first.sum())):
        for ranks in groups:
            first[ranks] = first[ranks].min(axis=1, keepdims=True)
    return int(first[distinct[0].devices.flat[0]]) if first.any() else None
