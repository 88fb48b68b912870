"""Statistics of a shard, in operations that every framework can run where the shard is."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model import Stats

CHUNK_ELEMENTS = 1 << 20  # bounds the temporaries on a device that may be nearly full


class ChunkStats(NamedTuple):
    """The reduction of one chunk; `total` and `squares` are in units of `scale`, so that they cannot overflow."""

    size: Any
    nonfinite: Any
    low: Any
    high: Any
    scale: Any
    total: Any
    squares: Any
    digest: Any


def cut_of(shape: Sequence[int]) -> tuple[int, int]:
    """The first axis whose slices fit in a chunk, and how many of them do."""
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= CHUNK_ELEMENTS)
    return axis, min(shape[axis], CHUNK_ELEMENTS // math.prod(shape[axis + 1 :]))


def chunks(buffer: Any) -> Iterator[Any]:
    """Views that cover the buffer. They follow its shape, since flattening a strided buffer would copy all of it."""
    shape = tuple(buffer.shape)
    if math.prod(shape) <= CHUNK_ELEMENTS:
        yield from [buffer] if math.prod(shape) else []
        return
    axis, count = cut_of(shape)
    for leading in np.ndindex(*shape[:axis]):
        for start in range(0, shape[axis], count):
            yield buffer[(*leading, slice(start, start + count))]


def reduce_chunk(xp: Any, values: Any, words: Any, positions: Any) -> ChunkStats:
    """`values` are floats, `words` the same data as int32, `positions` counts the words, and `xp` is like NumPy."""
    finite = xp.isfinite(values)
    kept = xp.where(finite, values, 0.0)
    largest = xp.max(xp.abs(kept))
    scale = xp.where(largest > 1e-36, largest / 4, 1.0)  # a quarter, so that its reciprocal is a normal number too
    scaled = kept / scale

    # Each step is one-to-one, so that any one changed word changes the sum; positions make it see a swap too.
    mixed = (words ^ (positions * 0x3C6EF35F)) * 0x2C1B3C6D
    mixed = (mixed ^ ((mixed // 0x8000) & 0x1FFFF)) * 0x297A2D39
    return ChunkStats(
        size=values.shape[0],
        nonfinite=xp.sum(xp.where(finite, 0, 1)),
        low=xp.min(xp.where(finite, values, math.inf)),
        high=xp.max(xp.where(finite, values, -math.inf)),
        scale=scale,
        total=xp.sum(scaled),
        squares=xp.sum(scaled * scaled),
        digest=xp.sum(mixed),
    )


def reduce_numpy(buffer: NDArray[Any]) -> Iterator[ChunkStats]:
    for chunk in map(np.ravel, chunks(buffer)):
        wide = chunk if chunk.itemsize >= 4 else chunk.astype(np.float32)
        words = wide.view(np.int32)
        values = (np.abs(wide) if wide.dtype.kind == "c" else wide).astype(np.float64)
        with np.errstate(all="ignore"):
            part = reduce_chunk(np, values, words, np.arange(words.size, dtype=np.int32))
        yield part


def combine(parts: Iterable[ChunkStats]) -> Stats:
    parts = [ChunkStats(*(number.item() if hasattr(number, "item") else number for number in part)) for part in parts]
    nonfinite = sum(part.nonfinite for part in parts)
    count = sum(part.size for part in parts) - nonfinite
    checksum = 0
    for part in parts:
        checksum = (checksum * 0x100000001B3 + part.digest % 2**32) % 2**64
    if count == 0:
        return Stats(math.nan, math.nan, math.nan, math.nan, nonfinite, checksum)
    return Stats(
        min=min(part.low for part in parts),
        max=max(part.high for part in parts),
        mean=sum(part.total / count * part.scale for part in parts),
        rms=math.hypot(*(math.sqrt(part.squares / count) * part.scale for part in parts)),
        nonfinite=nonfinite,
        checksum=checksum,
    )
