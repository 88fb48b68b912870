"""Walks a tree of containers, modules and optimizers, and lists the arrays in it."""

import itertools
import math
import types
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from .._adapters.adapter import Adapter, Handle, Hints
from .._adapters.containers import items_of
from .._adapters.optax import OptaxStates
from .._adapters.registry import Registry
from .._model import Array, BoxLayout, Keys, Optimizer
from .._names import UniqueNames
from .._storable import storable
from .overlaps import count_views_once
from .selection import Selection, selector
from .state_links import StateLinks

_ROLES_BY_KEY = {
    key: role
    for role, keys in {
        "parameter": ("params", "parameters"),
        "gradient": ("grads", "gradients"),
        "optimizer": ("opt_state", "optimizer_state"),
        "buffer": ("batch_stats", "buffers"),
        "activation": ("activations", "intermediates"),
        "input": ("batch", "inputs"),
        "output": ("outputs",),
    }.items()
    for key in keys
}
_NEVER_ARRAYS = frozenset({type(None), bool, int, float, complex, str, bytes})
_MOST_AXES = 32  # the viewer's limit
_MOST_SEARCHED = 100  # children of each unknown object, when looking for arrays to warn about

_Notes = TypeVar("_Notes")


class Collector:
    """The `Visitor` that adapters are given. It holds the live arrays, so it must not outlast the capture."""

    def __init__(
        self, registry: Registry, *, shared: Selection = False, local: Selection = False, quiet: bool = False
    ) -> None:
        """`quiet` passes over unknown objects in silence, for a tree that the user did not choose."""
        self.arrays: list[Array] = []
        self.handles: dict[Array, Handle] = {}
        self.optimizers: list[Optimizer] = []
        self.stage: int | None = None
        self.warner = registry.warner
        self._registry = registry
        self._imported = [*registry.imported(), registry.numpy]
        self._expanders = [*registry.library_expanders(), *(adapter.expand for adapter in self._imported)]
        self._is_shared, self._is_local, self._quiet = selector(shared), selector(local), quiet
        self._adapters: dict[type, Adapter | None] = {}
        self._by_identity: dict[Hashable, Array] = {}
        self._paths = UniqueNames("{}#{}")
        self._ancestors: set[int] = set()
        self._postponed: list[Callable[[], object]] = []
        self._notes: dict[Any, Any] = {}
        self._optimizer: Any = None
        self._optimizer_seen = False

    def collect(self, tree: Any, optimizer: Any = None, *, live: Sequence[Any] = ()) -> "Collector":
        """`live` arrays are listed last, so that those which the tree or an optimizer holds get their paths there."""
        self._optimizer = optimizer
        try:
            self.visit(tree, (), Hints())
            if optimizer is not None and not self._optimizer_seen:
                self.visit(optimizer, ("optimizer",), Hints())
            for action in self._postponed:
                action()
            self.visit(live, ("live",), Hints())
            self.optimizers += StateLinks(self.notes(OptaxStates)).resolve(self.arrays)
            self.stage = self._registry.current().finish(self)
        finally:  # these refer back to the collector, and a cycle would hold device memory until the next collection
            self._postponed.clear()
            self._notes.clear()
        self._place_host_arrays()
        for storage in count_views_once(self.handles):
            self._list(storage, Handle(None, None, readable=False))
        for array in self.arrays:
            while array.alias_of and array.alias_of.alias_of:
                array.alias_of = array.alias_of.alias_of
        return self

    def postpone(self, action: Callable[[], object]) -> None:
        self._postponed.append(action)

    def notes(self, kind: Callable[[], _Notes]) -> _Notes:
        if kind not in self._notes:
            self._notes[kind] = kind()
        return self._notes[kind]

    def adapter_of(self, leaf: Any) -> Adapter | None:
        kind = type(leaf)
        if kind not in self._adapters:
            self._adapters[kind] = next((each for each in self._imported if isinstance(leaf, each.array_types)), None)
        return self._adapters[kind]

    def find(self, leaf: Any) -> Array | None:
        adapter = self.adapter_of(leaf)
        described = adapter.describe(leaf, Hints()) if adapter else None
        return self._by_identity.get(described[1].identity) if described else None

    def visit(self, node: Any, keys: Keys, hints: Hints) -> Array | None:
        if type(node) in _NEVER_ARRAYS or id(node) in self._ancestors:
            return None
        if node is self._optimizer:
            self._optimizer_seen = True
            hints = hints._replace(role="optimizer")
        adapter = self.adapter_of(node)
        self._ancestors.add(id(node))
        try:
            if adapter is None:
                self._expand(node, keys, hints)
            elif not adapter.expand(node, keys, hints, self):
                return self._add(adapter, node, keys, hints)
            return None
        finally:
            self._ancestors.discard(id(node))

    def visit_items(self, items: Iterable[tuple[Any, Any]], keys: Keys, hints: Hints) -> None:
        for key, child in items:
            role = None if hints.role else _ROLES_BY_KEY.get(key)
            self.visit(child, keys + (str(key),), hints._replace(role=role) if role else hints)

    def _expand(self, node: Any, keys: Keys, hints: Hints) -> None:
        if any(expand(node, keys, hints, self) for expand in self._expanders):
            return
        if (items := items_of(node)) is not None:
            self.visit_items(items, keys, hints)
        elif not self._quiet and (node is self._optimizer or self._holds_arrays(node, depth=3)):
            self.warner.warn(
                ("unknown", type(node)),
                f"{'/'.join(keys) or 'the state'} is a {type(node).__qualname__}, which is not understood, so what it "
                "holds is left out; pass its arrays, or see shardscope.register_container",
            )

    def _holds_arrays(self, node: Any, depth: int) -> bool:
        if type(node) in _NEVER_ARRAYS or isinstance(node, type | types.ModuleType):
            return False
        if self.adapter_of(node) or (hasattr(type(node), "shape") and hasattr(type(node), "dtype")):
            return True
        if isinstance(node, Mapping):
            children: Iterable[Any] = node.values()
        elif isinstance(node, Collection) and type(node).__module__ in ("builtins", "collections"):
            children = node
        else:
            children = getattr(node, "__dict__", {}).values()
        return depth > 0 and any(
            self._holds_arrays(each, depth - 1) for each in itertools.islice(children, _MOST_SEARCHED)
        )

    def _add(self, adapter: Adapter, leaf: Any, keys: Keys, hints: Hints) -> Array | None:
        path = "/".join(keys)
        if self._is_local(path):
            hints = hints._replace(local=True, shared=False, replicated_over=None)
        described = adapter.describe(leaf, hints)
        if described is None:
            return None
        array, handle = described
        if len(array.shape) > _MOST_AXES or math.prod(array.shape) * max(array.bits, 8) >= 2**66:
            self.warner.warn("too large", f"{path} has more axes or bytes than a snapshot can hold, and is left out")
            return None
        array.keys, array.role, array.owner, array.slot = keys, hints.role or array.role, hints.owner, hints.slot
        if len(hints.axis_names) == len(array.shape):
            array.axis_names = hints.axis_names
        if adapter is not self._registry.numpy and not self._registry.follow(adapter):
            handle = self._leave_unplaced(array, handle, adapter)
        if array.local and not hints.local and self._is_shared(path):
            array.local = False
        first = self._by_identity.setdefault(handle.identity, array)
        array.alias_of = None if first is array else first
        self._list(array, handle)
        return array

    def _list(self, array: Array, handle: Handle) -> None:
        array.path = self._paths.take(storable("/".join(array.keys)) or "array")
        self.arrays.append(array)
        self.handles[array] = handle

    def _leave_unplaced(self, array: Array, handle: Handle, adapter: Adapter) -> Handle:
        array.layout, array.described_by, array.local = None, None, True
        self.warner.warn(
            "another framework's arrays",
            f"{'/'.join(array.keys)} is a {adapter.name} array, but another framework's devices are being recorded, so "
            f"it is listed without a layout; framework={adapter.name!r} chooses that one",
        )
        return handle._replace(readable=False)

    def _place_host_arrays(self) -> None:
        numpy, followed = self._registry.numpy, self._registry.current()
        devices = followed.runtime.devices()
        alone = followed.runtime.process().size == 1
        for array, handle in self.handles.items():
            array.local = array.local and not alone
            if self.adapter_of(handle.leaf) is numpy:
                array.layout = BoxLayout.whole(array.shape, devices[0].id) if devices else None
                array.memory_kind = "" if followed is numpy else "host"
