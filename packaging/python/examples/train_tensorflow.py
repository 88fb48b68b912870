"""Trains a small Keras model and follows the allocator's peak from step to step.

TF_CPU_ALLOCATOR_USE_BFC=true python train_tensorflow.py runs/tensorflow
"""

import sys

import keras
import tensorflow as tf

import shardscope

model = keras.Sequential([keras.Input((256,)), keras.layers.Dense(1024, "gelu"), keras.layers.Dense(10)])
model.compile(keras.optimizers.Adam(1e-3), keras.losses.SparseCategoricalCrossentropy(from_logits=True))

with shardscope.Recorder(sys.argv[1], framework="tensorflow") as recorder:
    for step in range(11):
        recorder.step(step)
        model.train_on_batch(tf.random.normal((32, 256)), tf.random.uniform((32,), maxval=10, dtype=tf.int32))
        recorder.reset_peak()
        if step % 5 == 0:
            recorder.capture(model, optimizer=model.optimizer, stats=True)
