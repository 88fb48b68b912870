"""JAX's arrays and pytrees."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from ..._model import Array, BoxLayout, Keys, TableSet
from .. import stats
from ..adapter import Adapter, Described, Handle, Hints, Visitor
from ..introspection import dtype_of
from .layouts import Placements
from .reductions import reduce_on_their_devices
from .runtime import JaxRuntime, is_offloaded

_FLAX_ROLES = {"Param": "parameter", "BatchStat": "buffer", "Intermediate": "activation"}


class JaxAdapter(Adapter):
    name = "jax"
    array_types = (jax.Array, jax.ShapeDtypeStruct, jax.core.Tracer)
    runtime: JaxRuntime

    def __init__(self, runtime: JaxRuntime) -> None:
        super().__init__(runtime)
        self._placements = Placements()

    def expand(self, node: Any, keys: Keys, hints: Hints, visitor: Visitor) -> bool:
        if isinstance(node, (dict, list, tuple, *self.array_types)):
            return False
        if isinstance(node, getattr(jax, "Ref", ())):  # reading it with [...] would copy it
            visitor.visit(vars(node)["_refs"]._buf, keys, hints)
            return True
        children = jax.tree_util.tree_flatten_with_path(node, is_leaf=lambda each: each is not node)[0]
        if children and children[0][1] is node:
            return False
        if _is_flax_box(node) and len(children) == 1:
            visitor.visit(children[0][1], keys, _with_flax_metadata(node, hints))
        else:
            visitor.visit_items(((_key_name(path[0]), child) for path, child in children), keys, hints)
        return True

    def describe(self, leaf: Any, hints: Hints) -> Described | None:
        dtype, shape = leaf.dtype, leaf.shape
        if dtype == jax.dtypes.float0:
            return None
        name, bits = dtype_of(dtype) if isinstance(dtype, np.dtype) else (dtype.name, dtype.itemsize * 8)
        if isinstance(leaf, jax.core.Tracer):
            return Array(name, bits, shape), Handle(leaf, leaf, readable=False)
        layout, memory_kind, local, described_by = self._placements.of(leaf.sharding, shape)
        array = Array(name, bits, shape, layout=layout, memory_kind=memory_kind, described_by=described_by)
        if isinstance(leaf, jax.ShapeDtypeStruct):  # one such object may stand for many arrays, so it is no anchor
            return array, Handle(leaf, object(), readable=False)
        array.local, self.runtime.has_arrays = local, True
        if hints.local and not local:
            self.runtime.warner.warn("not local", "local= has no effect on a JAX array that spans several processes")
        if leaf.is_deleted():
            array.layout, array.memory_kind = None, "deleted"
        return array, Handle(leaf, leaf)

    def describe_program(self, program: Any, name: str, activations: bool) -> TableSet:
        from . import programs  # here, so that a change in JAX's compiler interface costs no other feature

        described = programs.describe_program(program, name, activations, self.runtime.warner)
        self.runtime.has_arrays = True
        return described

    def programs_to_write(self, program: TableSet) -> list[TableSet]:
        ids = set(program.tables["mesh_devices"]["id"])
        processes = {device.process_index for device in jax.devices() if device.id in ids}  # none, if they are abstract
        rank = self.runtime.process().rank
        if processes == {rank} and rank:  # other processes may have a program of this name too
            return [program._replace(name=f"{program.name}@{rank}")]
        return [program] if rank == min(processes, default=rank) else []

    def pieces(self, array: Array, leaf: Any) -> list[tuple[int, Any]]:
        if isinstance(array.layout, BoxLayout) and isinstance(leaf.sharding, jax.sharding.SingleDeviceSharding):
            return [(array.layout.boxes[0].device, leaf)]  # a view of its one shard would be counted as a live array
        return [(shard.device.id, shard.data) for shard in leaf.addressable_shards]

    def to_numpy(self, buffer: Any) -> NDArray[Any]:
        # Through a copy, because an array keeps what was fetched from it for as long as it lives.
        return jax.device_get(jax.device_put(buffer, buffer.sharding, may_alias=False))

    def reduce(self, buffers: Sequence[Any]) -> Iterable[Iterable[stats.ChunkStats]]:
        with jax.debug_nans(False), jax.debug_infs(False), _no_mesh():
            buffers = [each if isinstance(each.dtype, np.dtype) else jax.random.key_data(each) for each in buffers]
            if not buffers or not buffers[0].size or is_offloaded(buffers[0].sharding):
                return (stats.reduce_numpy(self.to_numpy(each)) for each in buffers)
            return reduce_on_their_devices(buffers)


def _no_mesh() -> Any:
    """A mesh that the job has made current would refuse arrays that are not on it."""
    return (getattr(jax, "set_mesh", None) or jax.sharding.use_mesh)(jax.sharding.Mesh(np.empty((), object), ()))


def _key_name(key: Any) -> Any:
    return next((getattr(key, field) for field in ("key", "name", "idx") if hasattr(key, field)), key)


def _is_flax_box(node: Any) -> bool:
    """Flax wraps a single array to attach metadata; the wrapper is no level of the path."""
    return any(
        kind.__module__.startswith("flax.") and kind.__name__ in ("Variable", "VariableState", "AxisMetadata")
        for kind in type(node).__mro__
    )


def _with_flax_metadata(box: Any, hints: Hints) -> Hints:
    role = next(filter(None, (_FLAX_ROLES.get(kind.__name__) for kind in type(box).__mro__)), "")
    names = box.names if type(box).__name__ == "LogicallyPartitioned" else ()
    return hints._replace(role=hints.role or role, axis_names=tuple(str(name or "") for name in names))
