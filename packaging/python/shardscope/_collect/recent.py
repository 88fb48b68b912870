"""Remembers what the arrays of a capture were called, without keeping any of them alive."""

import weakref
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from .._adapters.adapter import Handle
from .._model import Array, Capture
from .._names import UniqueNames


class Remembered(NamedTuple):
    path: str
    role: str
    local: bool
    anchor: "weakref.ref[Any]"


class RecentCapture:
    def __init__(self, capture: Capture, handles: Mapping[Array, Handle]) -> None:
        self.heading = capture._replace(arrays=(), optimizers=(), lookups=())
        self.lookup_names = UniqueNames()
        self._arrays: dict[Hashable, Remembered] = {}
        for array, handle in handles.items():
            with suppress(TypeError):  # NumPy's scalars take no weak reference
                remembered = Remembered(array.path, array.role, array.local, weakref.ref(handle.anchor))
                self._arrays.setdefault((handle.identity, array.shape), remembered)

    def find(self, array: Array, handle: Handle) -> Remembered | None:
        remembered = self._arrays.get((handle.identity, array.shape))
        return remembered if remembered and remembered.anchor() is handle.anchor else None
