"""DTensor and ShardedTensor: how to recognise them, and their layouts in the format's terms."""

import itertools
import sys
from typing import Any

import numpy as np

from ..._model import Box, BoxLayout, Layout, Mesh, MeshLayout, Shape
from ..introspection import is_instance
from .meshes import DeviceMeshes, root_of
from .placements import Cut, Ranges, held_here, nested_order

_REDUCTIONS = ("sum", "avg", "max", "min", "product")


def is_dtensor(value: Any) -> bool:
    return is_dtensor_type(type(value))


def is_dtensor_type(kind: type) -> bool:
    """Imports nothing: if the job has not imported DTensor, it has none. The module is public from PyTorch 2.5 on."""
    public: Any = getattr(sys.modules.get("torch.distributed.tensor"), "DTensor", ())
    return issubclass(kind, public or getattr(sys.modules.get("torch.distributed._tensor"), "DTensor", ()))


def is_sharded_tensor(value: Any) -> bool:
    return is_instance(value, "torch.distributed._shard.sharded_tensor", "ShardedTensor")


def sharded_tensor_layout(tensor: Any) -> BoxLayout:
    boxes = (
        Box(shard.placement.rank(), tuple(shard.shard_offsets), tuple(np.add(shard.shard_offsets, shard.shard_sizes)))
        for shard in tensor.metadata().shards_metadata
    )
    return BoxLayout(tuple(boxes), source="ShardedTensor")


def sharded_tensor_buffers(tensor: Any) -> list[Any]:
    """This rank's shards, in the order of the layout's boxes."""
    local = {tuple(shard.metadata.shard_offsets): shard.tensor for shard in tensor.local_shards()}
    starts = (tuple(shard.shard_offsets) for shard in tensor.metadata().shards_metadata)
    return [local[start] for start in starts if start in local]


class DTensorLayouts:
    def __init__(self) -> None:
        self._meshes = DeviceMeshes()
        self._known: dict[Any, Layout | None] = {}

    def of(self, tensor: Any) -> Layout | None:
        """A DTensor's layout; None where the format cannot say it, or the local shape contradicts the placements."""
        mesh, order = tensor.device_mesh, getattr(tensor._spec, "shard_order", None)
        key = (mesh, root_of(mesh), tensor.placements, order, tensor.shape, tensor._local_tensor.shape)
        if key not in self._known:
            self._known[key] = self._work_out(tensor)
        return self._known[key]

    def _work_out(self, tensor: Any) -> Layout | None:
        mesh, coordinate = self._meshes.of(tensor.device_mesh), tensor.device_mesh.get_coordinate()
        partial = _pending_reductions(tensor, mesh)
        ranges = _local_ranges(tensor)
        if partial is None or (coordinate is not None and ranges is None):
            return None
        source = repr(tuple(tensor.placements))
        orders = [nested_order(size, cuts) for size, cuts in zip(tensor.shape, _cuts(tensor), strict=True)]
        if all(order is not None for order in orders):
            spec = tuple(tuple(mesh.axis_names[cut.mesh_axis] for cut in order or ()) for order in orders)
            return MeshLayout(mesh, spec, partial, "nested", source)
        if partial or ranges is None:
            return None
        rank = int(mesh.devices[tuple(coordinate)])
        boxes = (
            Box(rank, tuple(each.start for each in box), tuple(each.stop for each in box))
            for box in itertools.product(*(each or (range(0),) for each in ranges))
        )
        return BoxLayout(tuple(boxes), source=source)


def dtensor_buffers(tensor: Any, layout: Layout) -> list[Any]:
    """The local tensor, cut into views that match this rank's boxes."""
    local, ranges = tensor._local_tensor, _local_ranges(tensor)
    if ranges is None:
        return []
    if isinstance(layout, MeshLayout):
        return [local]
    views = [local]
    for axis, each in enumerate(ranges):
        views = [piece for view in views for piece in view.split(list(map(len, each)) or [0], axis)]
    return views


def _cuts(tensor: Any) -> list[tuple[Cut, ...]]:
    cuts: list[tuple[Cut, ...]] = [()] * tensor.ndim
    for mesh_axis, placement in enumerate(tensor.placements):
        if hasattr(placement, "dim"):
            cut = Cut(mesh_axis, tensor.device_mesh.size(mesh_axis), getattr(placement, "split_factor", 1))
            cuts[placement.dim] += (cut,)
    for axis, mesh_axes in getattr(tensor._spec, "shard_order", None) or ():  # strided shards carry their own order
        if all(cut.split_factor == 1 for cut in cuts[axis]):
            by_mesh_axis = {cut.mesh_axis: cut for cut in cuts[axis]}
            cuts[axis] = tuple(by_mesh_axis[each] for each in mesh_axes)
    return cuts


def _local_ranges(tensor: Any) -> list[Ranges] | None:
    coordinate = tensor.device_mesh.get_coordinate()
    local_shape: Shape = tuple(tensor._local_tensor.shape)
    if coordinate is None or len(local_shape) != tensor.ndim:
        return None
    ranges = [
        held_here(size, cuts, coordinate, local_size)
        for size, cuts, local_size in zip(tensor.shape, _cuts(tensor), local_shape, strict=True)
    ]
    return None if None in ranges else [each or () for each in ranges]


def _pending_reductions(tensor: Any, mesh: Mesh) -> tuple[tuple[str, str], ...] | None:
    pending = []
    for name, placement in zip(mesh.axis_names, tensor.placements, strict=True):
        if placement.is_partial():
            if type(placement).__name__ != "Partial" or placement.reduce_op not in _REDUCTIONS:  # a norm, or masked
                return None
            pending.append((name, placement.reduce_op))
    return tuple(pending)
