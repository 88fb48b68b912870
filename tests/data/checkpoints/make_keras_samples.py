"""Writes the Keras samples in this folder. Run it with Keras 3, after deleting what it makes."""

import json
import os
from pathlib import Path

import h5py
import keras
import numpy as np

os.chdir(Path(__file__).parent)
model = keras.Sequential([keras.Input((5,)), keras.layers.Dense(3), keras.layers.Dense(2)])
model.set_weights([np.arange(weight.size).reshape(weight.shape) for weight in model.get_weights()])
os.mkdir("keras_split")
model.save_weights("keras_split/net.weights.json", max_shard_size=80 / 2**30)
model.compile("adam", "mse")
model.optimizer.build(model.trainable_variables)
model.save("model.keras")
print("bytes of optimizer state:", sum(np.asarray(variable).nbytes for variable in model.optimizer.variables))

# Layers of like shapes, in an order that their names do not give. The first is frozen, and like the last.
layers = keras.layers
tokens = keras.Input((2, 4))
hidden = layers.LayerNormalization()(layers.Dense(4, use_bias=False, trainable=False)(tokens))
hidden = layers.BatchNormalization()(layers.MultiHeadAttention(2, 3, use_bias=False)(hidden, hidden))
model = keras.Model(tokens, layers.Dense(4, use_bias=False)(hidden))
model.compile(keras.optimizers.AdamW(), "mse")
model.optimizer.build(model.trainable_variables)
state = [variable for variable in model.optimizer.variables if variable.shape]
variables = model.weights + state
# Each variable is filled with its own number, which tells its dataset.
for number, variable in enumerate(variables):
    variable.assign(np.full(variable.shape, number))
model.save_weights("attention.weights.h5")
with h5py.File("attention.weights.h5") as file:
    names: list[str] = []
    file.visit(names.append)
    paths = {variables[int(file[name][...].flat[0])].path: name for name in names if getattr(file[name], "shape", ())}
links = {}
for weight in model.trainable_weights[:-1]:
    prefix = weight.path.replace("/", "_") + "_"
    for slot in state:
        if slot.name.startswith(prefix):
            links[paths[slot.path]] = [paths[weight.path], slot.name.removeprefix(prefix)]
Path("attention.json").write_text(json.dumps(links) + "\n")
