"""Splits the CPU while a recorder is already sampling. Exits with 3 if TensorFlow ignores the split."""

import os
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.experimental import dtensor

import shardscope

warnings.filterwarnings("error", "shardscope")
folder = Path(sys.argv[1])
recorder = shardscope.Recorder(folder / "run", None)
recorder.sample()
recorder.reset_peak()
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 6)  # raises if too late
if len(tf.config.list_logical_devices("CPU")) != 6:
    os._exit(3)

whole = np.arange(36, dtype=np.float32).reshape(6, 6)
order = [4, 0, 2, 5, 1, 3]
mesh = dtensor.create_mesh([("x", 2), ("y", 3)], devices=[f"CPU:{index}" for index in order])
state = {}
for name, spec in {"grid": ["y", "x"], "rows": ["x", dtensor.UNSHARDED], "copies": [dtensor.UNSHARDED] * 2}.items():
    copies = dtensor.copy_to_mesh(tf.constant(whole), dtensor.Layout.replicated(mesh, 2))
    state[name] = dtensor.relayout(copies, dtensor.Layout(spec, mesh))
buffers = {name: dtensor.unpack(tensor) for name, tensor in state.items()}
with tf.distribute.MirroredStrategy(["CPU:1", "CPU:4"]).scope():
    state["mirrored"] = tf.Variable(whole)
buffers["mirrored"] = state["mirrored"].values
with tf.device("CPU:5"):
    state["single"] = tf.Variable(whole)
buffers["single"] = [state["single"]]

recorder.capture(state, values=True, stats=True)
held = {name: (whole, {int(each.device[-1]): each.numpy() for each in buffers[name]}) for name in state}
(folder / "held").write_bytes(pickle.dumps(held))
