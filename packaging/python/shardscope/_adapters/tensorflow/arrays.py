"""TensorFlow's tensors, variables, modules and DTensors."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.experimental import dtensor

from ..._model import Array, BoxLayout, Keys, Layout, Mesh, MeshLayout, Shape
from .. import stats
from ..adapter import Adapter, Described, Handle, Hints, Visitor
from ..introspection import dtype_of
from .runtime import TensorFlowRuntime

_LIKE_NUMPY = SimpleNamespace(
    isfinite=tf.math.is_finite, where=tf.where, abs=tf.abs, min=tf.reduce_min, max=tf.reduce_max, sum=tf.reduce_sum
)


class TensorFlowAdapter(Adapter):
    name = "tensorflow"
    array_types = (tf.Tensor, tf.Variable)
    runtime: TensorFlowRuntime

    def __init__(self, runtime: TensorFlowRuntime) -> None:
        super().__init__(runtime)
        self._meshes: dict[Any, Mesh | None] = {}

    def expand(self, node: Any, keys: Keys, hints: Hints, visitor: Visitor) -> bool:
        if isinstance(node, tf.distribute.DistributedValues) and not _is_mirrored(node):
            visitor.visit_items(enumerate(node.values), keys, hints)
        elif isinstance(node, tf.IndexedSlices | tf.SparseTensor):
            visitor.visit_items([("indices", node.indices), ("values", node.values)], keys, hints)
        elif isinstance(node, tf.Module):
            attributes = ((name, value) for name, value in vars(node).items() if not name.startswith("_self_"))
            visitor.visit_items(attributes, keys, hints)
        else:
            return False
        return True

    def describe(self, leaf: Any, hints: Hints) -> Described | None:
        if not (leaf.dtype.is_numeric or leaf.dtype.is_bool) or not leaf.shape.is_fully_defined():
            return None
        shape = tuple(leaf.shape)
        layout = None if tf.is_symbolic_tensor(leaf) else self._layout(leaf, shape)
        name, bits = dtype_of(np.dtype(leaf.dtype.as_numpy_dtype))
        role = ("parameter" if leaf.trainable else "buffer") if isinstance(leaf, tf.Variable) else ""
        local = hints.local or not (_is_mirrored(leaf) and isinstance(leaf, tf.distribute.DistributedValues))
        return Array(name, bits, shape, layout=layout, local=local, role=role), Handle(leaf, leaf)

    def _layout(self, leaf: Any, shape: Shape) -> Layout | None:
        if _is_dtensor(leaf):
            return self._dtensor_layout(leaf)
        devices = [self.runtime.device_id(each.device) for each in _replicas(leaf)]
        own = [device for device in devices if device is not None]
        return BoxLayout.whole(shape, *own) if own else None

    def _dtensor_layout(self, leaf: Any) -> MeshLayout | None:
        layout = leaf.layout if isinstance(leaf, dtensor.DVariable) else dtensor.fetch_layout(leaf)
        if layout.mesh not in self._meshes:
            self._meshes[layout.mesh] = self._mesh(layout.mesh)
        mesh = self._meshes[layout.mesh]
        spec = tuple(() if axis == dtensor.UNSHARDED else (axis,) for axis in layout.sharding_specs)
        return MeshLayout(mesh, spec, source=f"Layout({list(layout.sharding_specs)})") if mesh else None

    def _mesh(self, mesh: Any) -> Mesh | None:
        """The mesh in device ids; None if it spans several clients."""
        by_place = dict(zip(mesh.local_device_ids(), map(self.runtime.device_id, mesh.local_devices()), strict=True))
        ids = [by_place.get(place) for place in mesh.global_device_ids().flat]
        return None if None in ids else Mesh(tuple(mesh.dim_names), np.array(ids).reshape(mesh.shape()))

    def pieces(self, array: Array, leaf: Any) -> list[tuple[int, Any]]:
        if _is_dtensor(leaf):
            value = tf.convert_to_tensor(leaf)
            buffers = zip(dtensor.fetch_layout(value).mesh.local_devices(), dtensor.unpack(value), strict=True)
            return [(device, each) for name, each in buffers if (device := self.runtime.device_id(name)) is not None]
        pieces = []
        for replica in _replicas(leaf):
            if (device := self.runtime.device_id(replica.device)) is not None:
                with tf.device(replica.device):
                    pieces.append((device, tf.convert_to_tensor(replica)))
        return pieces

    def to_numpy(self, buffer: Any) -> NDArray[Any]:
        return np.array(buffer.numpy())

    def reduce(self, buffers: Sequence[Any]) -> Iterator[list[stats.ChunkStats]]:
        for buffer in buffers:
            with tf.device(buffer.device):
                parts = [stats.ChunkStats(*map(np.asarray, part)) for part in _reduce_chunks(buffer)]
            yield parts


def _reduce_chunks(buffer: Any) -> Iterator[stats.ChunkStats]:
    for chunk in stats.chunks(tf.reshape(buffer, [-1])):
        wide = chunk if chunk.dtype.size >= 4 else tf.cast(chunk, tf.float32)
        words = tf.reshape(tf.bitcast(wide, tf.int32), [-1])
        values = tf.cast(tf.abs(wide) if wide.dtype.is_complex else wide, tf.float64)
        yield stats.reduce_chunk(_LIKE_NUMPY, values, words, tf.range(words.shape[0]))


def _is_dtensor(leaf: Any) -> bool:
    # dtensor.is_dtensor() would start DTensor's own device in a job that has none.
    return isinstance(leaf, dtensor.DVariable) or (isinstance(leaf, tf.Tensor) and ":CUSTOM:" in leaf.device)


def _is_mirrored(value: Any) -> bool:
    return isinstance(value, tf.Variable) and value.synchronization != tf.VariableSynchronization.ON_READ


def _replicas(leaf: Any) -> tuple[Any, ...]:
    return leaf.values if isinstance(leaf, tf.distribute.DistributedValues) else (leaf,)
