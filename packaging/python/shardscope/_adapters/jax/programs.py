"""Compiled JAX functions: their modules, XLA's totals, and their meshes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.compilation_cache import compilation_cache
from numpy.typing import NDArray

from ..._model import Table, TableSet
from ..._warnings import Warner

_TOTALS = [
    f"{where}{what}" for where in ("", "host_") for what in ("argument", "output", "alias", "temp", "generated_code")
]


def describe_program(program: Any, name: str, activations: bool, warner: Warner) -> TableSet:
    """`program` is compiled, or is lowered and gets compiled here. An empty name is replaced by the module's."""
    tables: dict[str, Table] = {}
    if isinstance(program, jax.stages.Lowered):
        program, unpartitioned = _compile_with_dump(program) if activations else (program.compile(), b"")
        if unpartitioned:
            tables["unpartitioned"] = {"text": _bytes(unpartitioned)}
        elif activations:
            warner.warn("no dump", "XLA dumped no module before partitioning, as for a program on one device")
    elif not isinstance(program, jax.stages.Compiled):
        raise TypeError(f"a program is jax.jit(f).lower(...) or its .compile(), not this {type(program).__name__}")
    elif activations:
        warner.warn("compiled", "activations=True needs jax.jit(f).lower(...) before .compile(), so they are left out")

    executable = program.runtime_executable()
    module = executable.hlo_modules()[0]
    tables["module"] = {"proto": _bytes(module.as_serialized_hlo_module_proto())}
    analysis = program.memory_analysis()
    if assignment := getattr(analysis, "serialized_buffer_assignment_proto", b""):
        tables["assignment"] = {"proto": _bytes(assignment)}

    mesh, devices = _mesh_and_devices(program)
    if mesh is not None:
        tables["mesh_axes"] = {"name": list(map(str, mesh.axis_names)), "size": np.array(mesh.devices.shape, np.int64)}
    tables["mesh_devices"] = {"id": np.array([device.id for device in devices], np.int64)}
    attributes = {f"{total}_bytes": getattr(analysis, f"{total}_size_in_bytes", None) for total in _TOTALS}
    return TableSet("program", name or module.name, {**attributes, "platform": devices[0].platform}, tables)


def _bytes(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def _mesh_and_devices(compiled: Any) -> tuple[Any, list[Any]]:
    """The mesh of the arguments and results with the most axes, or None; and the devices in the program's order."""
    shardings = jax.tree_util.tree_leaves((compiled.input_shardings, compiled.output_shardings))
    meshes = [each.mesh for each in shardings if isinstance(getattr(each, "mesh", None), jax.sharding.Mesh)]
    mesh = max((each for each in meshes if each.axis_names), key=lambda each: len(each.axis_names), default=None)
    if mesh is not None:
        return mesh, list(mesh.devices.flat)
    with suppress(IndexError, AttributeError):  # it has neither arguments nor results, or JAX has renamed this
        return None, list(shardings[0]._device_assignment)
    return None, compiled.runtime_executable().local_devices()


def _compile_with_dump(lowered: Any) -> tuple[Any, bytes]:
    """Also returns the module's text from just before partitioning, which has global shapes and their shardings."""
    with tempfile.TemporaryDirectory() as folder, _without_persistent_cache():
        options = {"xla_dump_to": folder, "xla_dump_hlo_pass_re": "spmd-partitioning", "xla_dump_hlo_as_text": True}
        compiled = lowered.compile(compiler_options=options)
        dumps = sorted(Path(folder).glob("*before_spmd-partitioning.txt"))
        return compiled, dumps[-1].read_bytes() if dumps else b""


@contextmanager
def _without_persistent_cache() -> Iterator[None]:
    """The options of a dump are not in the cache's key, so a hit would dump nothing."""
    enabled = jax.config.jax_enable_compilation_cache
    jax.config.update("jax_enable_compilation_cache", False)
    compilation_cache.reset_cache()  # makes JAX read the setting again; the files stay
    try:
        yield
    finally:
        jax.config.update("jax_enable_compilation_cache", enabled)
        compilation_cache.reset_cache()
