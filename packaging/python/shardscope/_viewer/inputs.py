"""Gives the viewer files to read, whatever the user asks about."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .._adapters.registry import Registry
from .._collect.capture import Options, capture_of, collect
from .._collect.collector import Collector
from .._model import Origin, Process
from .._warnings import Warner
from .._write.snapshot import encode_snapshot
from .executable import Reply, run

_CAPTURE_OPTIONS = ("optimizer", *Options._fields)

Kind = Literal["files", "array", "tree", "program"]


class Inputs(NamedTuple):
    kind: Kind
    paths: list[str]
    flags: dict[str, Any]  # those of the user's options that are for the viewer

    def ask(self, command: str, flags: Mapping[str, Any]) -> Reply:
        return run(command, self.paths, flags, temporary=self.kind != "files")


@contextmanager
def inputs_of(x: Any, options: Mapping[str, Any]) -> Iterator[Inputs]:
    """Paths stand for themselves. Anything else is saved to a snapshot that lasts as long as the block."""
    capturing = {name: value for name, value in options.items() if name in _CAPTURE_OPTIONS}
    flags = {name: value for name, value in options.items() if name not in capturing}
    items = x if isinstance(x, list | tuple) else [x]
    if items and all(isinstance(each, str | os.PathLike) for each in items):
        if capturing:
            raise TypeError(f"only live arrays are captured, so a path takes no {' or '.join(capturing)}")
        yield Inputs("files", [os.path.expanduser(each) for each in items], flags)
        return
    kind, content = _snapshot(x, **capturing)
    with tempfile.TemporaryDirectory(prefix="shardscope-") as folder:
        path = Path(folder, "snapshot.h5")
        path.write_bytes(content)
        yield Inputs(kind, [str(path)], flags)


def _snapshot(x: Any, optimizer: Any = None, **options: Any) -> tuple[Kind, memoryview]:
    """Uses only what this process knows, so that one rank can ask without the others."""
    registry = Registry(Warner())
    stages = sys.modules.get("jax.stages")
    is_program = stages is not None and isinstance(x, stages.Lowered | stages.Compiled)
    programs = [registry.require("jax", "a program").describe_program(x, "", activations=False)] if is_program else []
    found = collect(registry, None if is_program else x, optimizer, Options(**options))
    if not is_program and not found.arrays:
        hint = "; for a JAX function, pass jax.jit(f).lower(...)" if callable(x) else ""
        raise ValueError(f"found no arrays in this {type(x).__name__}{hint}")

    runtime = registry.current().runtime
    process = Process() if _covers_every_process(found) else runtime.process()
    origin = Origin("python", process, runtime.producer, title=programs[0].name if programs else type(x).__name__)
    capture = capture_of(registry, found, "now", None, time.time()) if found.arrays else None
    kind: Kind = "program" if is_program else "tree" if any(array.keys for array in found.arrays) else "array"
    return kind, encode_snapshot(origin, registry.devices(), capture, programs)


def _covers_every_process(found: Collector) -> bool:
    """Whether other processes would have nothing to add. If they would, the viewer must say that they are missing."""
    return found.stage is None and all(
        array.described_by is not None and not array.stats and not array.values for array in found.arrays
    )
