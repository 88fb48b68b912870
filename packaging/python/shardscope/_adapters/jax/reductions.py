"""Statistics of JAX's shards, worked out on their devices."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from .. import stats


def reduce_on_their_devices(buffers: Sequence[Any]) -> list[list[stats.ChunkStats]]:
    """Poses the shards as replicas of one array, so that one program is compiled for all devices, not one for each.

    A replicated program does not communicate: every device works on its own buffer, and keeps its own result.
    """
    devices = [device for each in buffers for device in each.devices()]
    everywhere = jax.sharding.NamedSharding(jax.sharding.Mesh(devices, "shards"), jax.sharding.PartitionSpec())
    results = _reduce(jax.make_array_from_single_device_arrays(buffers[0].shape, everywhere, list(buffers)))
    columns, structure = jax.tree_util.tree_flatten(results)
    by_device = [{shard.device: shard.data for shard in each.addressable_shards} for each in columns]
    fetched = jax.device_get([structure.unflatten(each[device] for each in by_device) for device in devices])
    return [[stats.ChunkStats(*row) for stacked in each for row in zip(*stacked, strict=True)] for each in fetched]


def _reduce_chunks(buffer: Any) -> list[stats.ChunkStats]:
    """Each result has a row for each chunk. A loop visits the chunks, so that only one has temporaries at a time."""
    if buffer.size <= stats.CHUNK_ELEMENTS:
        return [jax.tree_util.tree_map(jnp.atleast_1d, _reduce_chunk(buffer))]
    axis, count = stats.cut_of(buffer.shape)
    full, rest = divmod(buffer.shape[axis], count)
    results = [_reduce_in_a_loop(buffer, axis, 0, count, full)]
    return results + ([_reduce_in_a_loop(buffer, axis, full * count, rest, 1)] if rest else [])


_reduce = jax.jit(_reduce_chunks)


def _reduce_in_a_loop(buffer: Any, axis: int, first: int, count: int, repeats: int) -> stats.ChunkStats:
    """Reduces `repeats` chunks of `count` slices from `first` on along `axis`, for every index of the axes before."""
    grid = (*buffer.shape[:axis], repeats)
    sizes = (1,) * axis + (count, *buffer.shape[axis + 1 :])
    narrow = (
        jnp.issubdtype(buffer.dtype, jnp.floating) and buffer.dtype.itemsize < 4 and jnp.finfo(buffer.dtype).bits >= 8
    )

    def reduce_one(number: Any) -> stats.ChunkStats:
        *leading, repeat = jnp.unravel_index(number, grid)
        starts = (*leading, first + repeat * count) + (jnp.zeros_like(number),) * (buffer.ndim - axis - 1)
        if not narrow:
            return _reduce_chunk(jax.lax.dynamic_slice(buffer, starts, sizes))
        # Sliced as integers, because XLA on a CPU would otherwise widen the whole array first.
        # The barrier keeps it from making that view before the loop, where it would be a copy.
        whole, starts = jax.lax.optimization_barrier((buffer, starts))
        words = jax.lax.bitcast_convert_type(whole, f"uint{8 * buffer.dtype.itemsize}")
        return _reduce_chunk(jax.lax.bitcast_convert_type(jax.lax.dynamic_slice(words, starts, sizes), buffer.dtype))

    return jax.lax.map(reduce_one, jnp.arange(math.prod(grid), dtype=jnp.int32))


def _reduce_chunk(chunk: Any) -> stats.ChunkStats:
    chunk = chunk.reshape(-1)
    wide = chunk if chunk.dtype.itemsize >= 4 else chunk.astype(jnp.float32)
    words = wide.view(jnp.int32)
    integral = jnp.issubdtype(wide.dtype, jnp.integer)
    values = wide.astype(float) if integral else jnp.abs(wide) if jnp.iscomplexobj(wide) else wide
    part = stats.reduce_chunk(jnp, values, words, jnp.arange(words.size, dtype=jnp.int32))
    return part._replace(low=wide.min(), high=wide.max()) if integral else part
