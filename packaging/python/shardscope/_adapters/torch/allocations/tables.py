"""Turns a trace into the format's tables."""

import bisect
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._model import UNKNOWN, Table
from .context import Context
from .origins import Buffer, Origin, Origins
from .trace import Frame, Stack, Trace


def tables_of(trace: Trace, context: Context) -> dict[str, Table]:
    """Leaves out the tables that have no rows."""
    origins = Origins(trace, context)
    rows: dict[Origin, int] = {}

    def origin_rows(buffers: Iterable[Buffer | None]) -> NDArray[np.int64]:
        return _integers(rows.setdefault(origins.of(each), len(rows)) if each else UNKNOWN for each in buffers)

    entries, blocks = trace.entries, trace.blocks
    older = {address: each for address, each in origins.older.items() if each.size != UNKNOWN}
    ticks = [each.tick for each in entries]
    annotations = [each for each in context.annotations if ticks and each.stop > ticks[0]]
    tables: dict[str, Table] = {
        "entries": {
            "action": np.array([each.action for each in entries], np.uint8),
            **_columns(entries, "address", "size", "stream"),
            "origin": origin_rows(map(origins.by_entry.get, range(len(entries)))),
            "time": np.array([each.time for each in entries], np.float64),
        },
        "older": {
            "address": _integers(older),
            **_columns(older.values(), "size"),
            "origin": origin_rows(older.values()),
        },
        "blocks": {
            **_columns(blocks, "address", "size", "block_size", "pending"),
            "origin": origin_rows(origins.at_end.get(b.address) or Buffer(b.site, None, b.size) for b in blocks),
        },
        "segments": _columns(trace.segments, "address", "size", "stream", "expandable"),
        "annotations": {
            "name": [each.name for each in annotations],
            "start": _integers(bisect.bisect_left(ticks, each.start) for each in annotations),
            "stop": _integers(bisect.bisect_left(ticks, each.stop) for each in annotations),
        },
    }
    tables |= _origin_tables(list(rows))
    return {name: table for name, table in tables.items() if len(next(iter(table.values())))}


def _origin_tables(origins: list[Origin]) -> dict[str, Table]:
    frames: dict[Frame, int] = {}
    stacks: dict[Stack, str] = {}
    for origin in origins:
        if origin.stack not in stacks:
            stacks[origin.stack] = ",".join(str(frames.setdefault(frame, len(frames))) for frame in origin.stack)
    texts: Table = {name: [getattr(each, name) for each in origins] for name in Origin._fields if name != "stack"}
    return {
        "origins": {"stack": [stacks[each.stack] for each in origins], **texts},
        "frames": {
            "file": [file for file, _, _ in frames],
            "line": _integers(line for _, line, _ in frames),
            "function": [function for _, _, function in frames],
        },
    }


def _columns(rows: Iterable[Any], *names: str) -> Table:
    return {name: _integers(getattr(row, name) for row in rows) for name in names}


def _integers(numbers: Iterable[int]) -> NDArray[np.int64]:
    """As int64, with the bits of an address from 2^63 on kept as they are."""
    return np.array([number % 2**64 for number in numbers], np.uint64).view(np.int64)
