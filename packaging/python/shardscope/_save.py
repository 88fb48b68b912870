"""One snapshot in one call."""

import itertools
import os
import time
from pathlib import Path
from typing import Any

from ._adapters.registry import Registry
from ._collect.capture import VALUE_BUDGET, AxisNames, Options, capture_of, collect
from ._collect.selection import Selection
from ._model import Origin
from ._storable import step_number
from ._warnings import Warner
from ._write.files import local_path, write_whole
from ._write.launch import default_run
from ._write.snapshot import encode_snapshot

_shared_saves = itertools.count()


def save(
    path: str | os.PathLike[str],
    state: Any,
    *,
    optimizer: Any = None,
    values: Selection = False,
    stats: Selection = False,
    value_budget: int = VALUE_BUDGET,
    axis_names: AxisNames | None = None,
    shared: Selection = False,
    local: Selection = False,
    step: int | None = None,
    name: str | None = None,
    program: Any = None,
) -> Path:
    """Writes where the arrays of `state` are to one HDF5 file, replacing any that is there, and returns its path.

    The options are those of `Recorder.capture`, and `program` is that of `Recorder.program`.
    In a job of several processes each writes a file of its own, with `.process-N` before the suffix.
    Unlike a `Recorder`, this raises when it cannot do its work.
    """
    path = local_path(path)
    registry = Registry(Warner())
    found = collect(registry, state, optimizer, Options(values, stats, value_budget, axis_names, shared, local))
    programs = []
    if program is not None:
        adapter = registry.require("jax", "program=")
        programs = adapter.programs_to_write(adapter.describe_program(program, "", activations=False))
    elif not found.arrays:
        raise ValueError(f"found no arrays in this {type(state).__name__}")

    runtime = registry.current().runtime
    process = runtime.process()
    default_name = path.stem
    if process.size > 1:  # the name must be the same in every process, which the file's need not be
        default_name = f"capture {next(_shared_saves)}"
        path = path.with_name(f"{path.stem}.process-{process.rank}{path.suffix}")
    if step is not None:
        step = step_number(step)
        default_name += f", step {step}"

    capture = capture_of(registry, found, default_name if name in (None, "") else str(name), step, time.time())
    origin = Origin(default_run(path.parent), process, runtime.producer)
    write_whole(path, encode_snapshot(origin, registry.devices(), capture if found.arrays else None, programs))
    return path
