"""A training loop that runs out of memory after a while, for docs/walk-tensorflow.md.

TF_CPU_ALLOCATOR_USE_BFC=true TF_CPU_BFC_MEM_LIMIT_IN_MB=256 python oom_tensorflow.py runs/oom

Those variables give the CPU the allocator that TensorFlow uses on GPUs, and its size.
"""

import sys

import keras
import tensorflow as tf

import shardscope

CLASSES, BATCH, STEPS = 8192, 256, 40
LIMIT = 256 << 20

tf.config.threading.set_inter_op_parallelism_threads(1)  # so that every run fails at the same step
model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(64, "gelu"), keras.layers.Dense(CLASSES)], name="net")
optimizer = keras.optimizers.Adam()


@tf.function
def train_step(inputs: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        logits = model(inputs)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
    return logits


predictions = []
with shardscope.Recorder(sys.argv[1], None, framework="tensorflow", memory_limit=LIMIT) as recorder:
    for step in range(STEPS):
        recorder.step(step)
        inputs, labels = tf.random.normal((BATCH, 64)), tf.random.uniform((BATCH,), maxval=CLASSES, dtype=tf.int32)
        predictions.append(train_step(inputs, labels))
        recorder.sample()
    recorder.capture({"model": model, "predictions": predictions}, optimizer=optimizer)
print("Finished.")
