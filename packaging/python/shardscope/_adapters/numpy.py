"""NumPy's arrays, which are in host memory."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model import Array, BoxLayout
from . import stats
from .adapter import Adapter, Described, Handle, Hints, span_of
from .introspection import dtype_of


class NumpyAdapter(Adapter):
    """Leaves layouts to the collector, since they depend on which framework's devices are being recorded."""

    name = "numpy"
    array_types = (np.ndarray, np.generic)

    def describe(self, leaf: Any, hints: Hints) -> Described | None:
        if leaf.dtype.kind in "OSUTMm" or leaf.dtype.names is not None:
            return None
        array = Array(*dtype_of(leaf.dtype), leaf.shape, local=not hints.shared)
        if isinstance(leaf, np.generic) or not leaf.size:
            return array, Handle(leaf, leaf)
        base = leaf
        while isinstance(base.base, np.ndarray):
            base = base.base
        span, extent = span_of(leaf.__array_interface__["data"][0], leaf.shape, leaf.strides, leaf.itemsize)
        return array, Handle(leaf, base, extent, span)

    def pieces(self, array: Array, leaf: Any) -> list[tuple[int, Any]]:
        assert isinstance(array.layout, BoxLayout)
        return [(array.layout.boxes[0].device, np.asarray(leaf))]

    def to_numpy(self, buffer: Any) -> NDArray[Any]:
        return np.array(buffer)

    def reduce(self, buffers: Sequence[Any]) -> Iterable[Iterable[stats.ChunkStats]]:
        return map(stats.reduce_numpy, buffers)
