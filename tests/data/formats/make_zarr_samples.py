"""Writes the samples of zarr values in this folder, each with the values that TensorStore or Orbax reads back.

Run it with jax and orbax-checkpoint installed, after deleting the folders that it makes.
"""

import json
import os
import shutil
from pathlib import Path
from typing import Any

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import numpy as np
import orbax.checkpoint as ocp
import tensorstore as ts
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

HERE = Path(__file__).resolve().parent
SHAPE = [5, 4, 3]
Settings = dict[str, Any]


def codec(name: str, **configuration: Any) -> Settings:
    return {"name": name, "configuration": configuration}


def version2(dtype: str, compressor: str | None, **more: Any) -> Settings:
    packing = {"compressor": compressor and {"id": compressor}}
    return {"driver": "zarr", "metadata": {"shape": SHAPE, "chunks": [3, 3, 2], "dtype": dtype, **packing, **more}}


def version3(dtype: str, *codecs: Settings, **more: Any) -> Settings:
    grid = codec("regular", chunk_shape=[4, 4, 2])
    metadata = {"shape": SHAPE, "chunk_grid": grid, "data_type": dtype, "codecs": list(codecs), **more}
    return {"driver": "zarr3", "metadata": metadata}


def packed(*codecs: Settings, **more: Any) -> Settings:
    return codec("sharding_indexed", chunk_shape=[2, 2, 1], codecs=list(codecs), **more)


LITTLE, BIG = codec("bytes", endian="little"), codec("bytes", endian="big")
ARRAYS = {
    "v2/raw": version2("<f4", None),
    "v2/zstd": version2("bfloat16", "zstd"),
    "v2/gzip": version2("<i2", "gzip", dimension_separator="/"),
    "v2/zlib": version2(">f8", "zlib", order="F"),
    "v2/blosc": version2("<u4", "blosc"),
    "v2/int4": version2("int4", "zstd"),
    "v2/scalar": version2("<i8", None, shape=[], chunks=[]),
    "v2/sparse": version2("<f2", "zstd", fill_value=-1.5),
    "v3/zstd": version3("float8_e4m3fn", codec("bytes"), codec("zstd"), codec("crc32c")),
    "v3/gzip": version3("complex64", BIG, codec("gzip"), chunk_key_encoding=codec("v2")),
    "v3/blosc": version3("float32", codec("transpose", order=[1, 2, 0]), LITTLE, codec("blosc")),
    "v3/packed": version3("int32", packed(codec("transpose", order=[2, 0, 1]), BIG, codec("zstd"))),
    "v3/index_first": version3(
        "bool", packed(index_location="start"), chunk_key_encoding=codec("default", separator=".")
    ),
    "v3/sparse": version3("bfloat16", packed(LITTLE), fill_value=3),
    "v3/sparse_integers": version3("int8", fill_value=-2),
}


def listed(values: Any) -> list[Any]:
    values = np.asarray(values).ravel()
    return [float(x) if np.isfinite(x) else None for x in (abs(values) if values.dtype.kind == "c" else values)]


def write_codecs() -> None:
    """One OCDBT store, in which the longer values lie in data files."""
    base = {"driver": "ocdbt", "base": f"file://{HERE}/zarr_codecs/", "config": {"max_inline_value_bytes": 40}}
    context, answers = ts.Context(), {}
    with ts.Transaction(atomic=True) as transaction:
        for name, settings in ARRAYS.items():
            spec = {**settings, "kvstore": {**base, "path": name + "/"}}
            array = ts.open(spec, create=True, context=context, transaction=transaction).result()
            values = (np.arange(array.size).reshape(array.shape) * 7 + 5) % 61 - (0 if name == "v2/blosc" else 20)
            part = np.s_[:2, :2] if "sparse" in name else np.s_[...]
            array[part] = values[part].astype(array.dtype.numpy_dtype)
            answers[name] = listed(array.read().result())
    (HERE / "zarr_codecs.json").write_text(json.dumps(answers) + "\n")


def write_checkpoints() -> None:
    """A NaN and an infinity lie in the shard [0:4, 3:6] of `kernel`, which devices 1 and 3 hold."""
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("data", "model"))
    kernel = np.arange(24, dtype=np.float32).reshape(4, 6)
    kernel[0, 4], kernel[3, 5] = np.nan, np.inf
    tree = {"kernel": jax.device_put(kernel, NamedSharding(mesh, P(None, "model"))), "step": 7}
    tree["zeros"] = jax.device_put(np.zeros(4, np.int16), NamedSharding(mesh, P()))
    for name, in_ocdbt in (("orbax_values_zarr2", False), ("orbax_values_zarr3", True)):
        checkpointer = ocp.Checkpointer(ocp.PyTreeCheckpointHandler(use_ocdbt=in_ocdbt, use_zarr3=in_ocdbt))
        checkpointer.save(HERE / name, tree)
        restored = checkpointer.restore(HERE / name)
        (HERE / f"{name}.json").write_text(json.dumps({path: listed(leaf) for path, leaf in restored.items()}) + "\n")
        shutil.rmtree(HERE / name / "array_metadatas")


if __name__ == "__main__":
    write_codecs()
    write_checkpoints()
