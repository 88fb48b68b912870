"""Turns a tree into a capture: its arrays, and the statistics and values that were asked for."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._adapters.adapter import Adapter
from .._adapters.registry import Registry
from .._adapters.stats import ChunkStats, combine
from .._model import Array, Capture
from .._storable import plain
from .collector import Collector
from .selection import Selection, patterns_of, selector

AxisNames = Mapping[str, Sequence[str | None]]
VALUE_BUDGET = 64 << 20


class Options(NamedTuple):
    values: Selection = False
    stats: Selection = False
    value_budget: int = VALUE_BUDGET
    axis_names: AxisNames | None = None
    shared: Selection = False
    local: Selection = False


def collect(registry: Registry, tree: Any, optimizer: Any, options: Options) -> Collector:
    collector = Collector(registry, shared=options.shared, local=options.local).collect(tree, optimizer)
    _name_axes(collector.arrays, options.axis_names or {})
    _point_out_unused_patterns(collector, options)
    wants_stats, wants_values = selector(options.stats), selector(options.values)
    budget = options.value_budget
    for array, handle in collector.handles.items():
        stats, values = wants_stats(array.path), wants_values(array.path)
        if (stats or values) and handle.readable and array.layout and (adapter := collector.adapter_of(handle.leaf)):
            with registry.warner.instead_of_raising("read an array's data"):
                pieces = adapter.pieces(array, handle.leaf)
                if stats:
                    _add_stats(array, adapter, pieces)
                if values and not array.dtype.startswith("key<"):
                    budget -= _add_values(array, adapter, pieces, budget)
    return collector


def capture_of(registry: Registry, found: Collector, name: str, step: int | None, time: float) -> Capture:
    optimizers = [
        optimizer._replace(groups=[group._replace(settings=plain(group.settings)) for group in optimizer.groups])
        for optimizer in found.optimizers
    ]
    prediction = registry.current().runtime.prediction()
    return Capture(name, step, time, found.arrays, optimizers, stage=found.stage, prediction=prediction)


def _point_out_unused_patterns(collector: Collector, options: Options) -> None:
    paths = [array.path for array in collector.arrays]
    selections = (options.values, options.stats, options.shared, options.local)
    for pattern in (each for selection in selections for each in patterns_of(selection)):
        if paths and not any(map(selector(pattern), paths)):
            collector.warner.warn(("unused", pattern), f"the pattern {pattern!r} matches no path, such as {paths[0]!r}")


def _name_axes(arrays: Sequence[Array], axis_names: AxisNames) -> None:
    rules = [(selector(pattern), tuple(str(name or "") for name in names)) for pattern, names in axis_names.items()]
    if not rules:
        return
    for array in arrays:
        fitting = (names for matches, names in rules if len(names) == len(array.shape) and matches(array.path))
        array.axis_names = next(fitting, array.axis_names)
    for array in arrays:
        if array.owner and array.owner.shape == array.shape:
            array.axis_names = array.axis_names or array.owner.axis_names


def _add_stats(array: Array, adapter: Adapter, pieces: list[tuple[int, Any]]) -> None:
    parts: dict[int, list[ChunkStats]] = defaultdict(list)
    for (device, _), reduced in zip(pieces, adapter.reduce([buffer for _, buffer in pieces]), strict=True):
        parts[device] += reduced
    array.stats = {device: combine(each) for device, each in parts.items()}


def _add_values(array: Array, adapter: Adapter, pieces: list[tuple[int, Any]], budget: int) -> int:
    """Copies all of this process's shards or none, and returns the bytes spent."""
    size = sum(math.prod(buffer.shape) for _, buffer in pieces) * math.ceil(array.bits / 8)
    if size > budget:
        message = f"the values of {array.path} ({size:,} bytes), and perhaps others, do not fit in value_budget"
        adapter.runtime.warner.warn("value budget", f"{message} and are left out")
        return 0
    for device, buffer in pieces:
        array.values.setdefault(device, []).append(_in_stored_type(adapter.to_numpy(buffer)))
    return size


def _in_stored_type(data: NDArray[Any]) -> NDArray[Any]:
    if data.dtype.type.__module__ == "numpy":
        return data
    if data.dtype.name.startswith("int"):
        return data.astype(np.int8)
    return data.view(f"u{data.itemsize}")


def without_repeats(capture: Capture, rank: int) -> Capture:
    """Leaves out the rows that another process's file describes in full."""
    kept: set[Array] = set()
    pending = [a for a in capture.arrays if a.described_by in (None, rank) or a.stats or a.values]
    pending += [lookup.table for lookup in capture.lookups]
    first = capture.stage or 0
    optimizers = [
        optimizer
        for optimizer in capture.optimizers
        if rank == first or any(a.described_by != first for group in optimizer.groups for a in group.parameters)
    ]
    pending += [array for optimizer in optimizers for group in optimizer.groups for array in group.parameters]
    while pending:
        array = pending.pop()
        if array not in kept:
            kept.add(array)
            pending += filter(None, (array.owner, array.alias_of))
    return capture._replace(arrays=[array for array in capture.arrays if array in kept], optimizers=optimizers)
