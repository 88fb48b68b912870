"""Statistics of a tensor, worked out on its device."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch

from .. import stats

_CHUNKS_PER_READ = 256  # reading a result waits for the device, so many are read at once


def reduce_tensor(tensor: Any) -> Iterator[stats.ChunkStats]:
    parts = map(_reduce_chunk, stats.chunks(tensor.detach()))
    while batch := list(itertools.islice(parts, _CHUNKS_PER_READ)):
        floats = torch.stack([torch.stack([p.low, p.high, p.scale, p.total, p.squares]) for p in batch]).tolist()
        integers = torch.stack([torch.stack([p.nonfinite, p.digest]) for p in batch]).tolist()
        for part, (low, high, scale, total, squares), (nonfinite, digest) in zip(batch, floats, integers, strict=True):
            yield stats.ChunkStats(part.size, nonfinite, low, high, scale, total, squares, digest)


def _reduce_chunk(chunk: Any) -> stats.ChunkStats:
    wide = chunk.resolve_conj().resolve_neg() if chunk.dtype.itemsize >= 4 else chunk.float()
    wide = wide.clone(memory_format=torch.contiguous_format).view(-1)
    words = wide.view(torch.int32)
    values = wide.abs() if wide.is_complex() else wide if wide.is_floating_point() else wide.double()
    positions = torch.arange(words.numel(), dtype=torch.int32, device=words.device)
    return stats.reduce_chunk(torch, values, words, positions)
