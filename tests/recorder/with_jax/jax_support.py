import math

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

NEW_JAX = jax.__version_info__ >= (0, 7)
# Not in the order of their ids, so that a place in the mesh cannot pass for an id.
MESH = Mesh(np.array(jax.devices())[[3, 1, 4, 0, 7, 5, 2, 6]].reshape(2, 4), ("data", "model"))


def counting(*shape):
    return np.arange(math.prod(shape), dtype=np.float32).reshape(shape)


def on_mesh(data, *spec, **options):
    return jax.device_put(data, NamedSharding(MESH, PartitionSpec(*spec), **options))


def held(array):
    return {shard.device.id: np.asarray(shard.data) for shard in array.addressable_shards}
