"""One of the two processes of a jax.distributed job: FOLDER PORT INDEX."""

import os
import pickle
import sys
import warnings
from pathlib import Path

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

import shardscope

folder, address, process = Path(sys.argv[1]), f"127.0.0.1:{sys.argv[2]}", int(sys.argv[3])
warnings.filterwarnings("error", "shardscope")
os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
jax.config.update("jax_cpu_collectives_implementation", None)  # so that any gathering fails

with shardscope.Recorder(folder / "run", 0.01) as recorder:
    jax.distributed.initialize(
        address, 2, process, cluster_detection_method="deactivate", coordinator_bind_address=address
    )
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("hosts", "local"))
    whole = np.arange(24, dtype=np.float32).reshape(4, 6)
    specs = {"rows": P(("local", "hosts")), "columns": P(None, "hosts"), "copies": P()}
    tree = {
        name: jax.make_array_from_callback(whole.shape, NamedSharding(mesh, spec), whole.__getitem__)
        for name, spec in specs.items()
    }
    tree["batch"] = jax.numpy.arange(2.0 + process)
    recorder.capture(tree, 0)
    recorder.capture(tree, 1, values=True, stats=True)
    shardscope.save(folder / "saved/state.h5", tree)
    if process == 1:  # alone, and not the one that would write these to a recording
        assert shardscope.summary(tree["rows"]).data["arrays"][0]["bytes_per_device"] == whole.nbytes // 4

held = {name: {s.device.id: np.asarray(s.data) for s in array.addressable_shards} for name, array in tree.items()}
(folder / f"held-{process}").write_bytes(pickle.dumps(held))
