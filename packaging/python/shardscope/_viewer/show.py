"""Draws in a notebook's cell, and prints anywhere else."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .executable import Reply, pass_on_warnings
from .inputs import Inputs, inputs_of

_OWN_VIEWS = {"array": "layout", "program": "peak"}
_MOST_LINES = 40


def show(x: Any, /, **options: Any) -> None:
    """Draws an array's layout in a notebook's cell, or prints its shards in a terminal. Summarises anything else.

    `x` is an array, a tree, a module, a lowered or compiled JAX function, or the path or paths of a run.
    `array="path"` shows one of its arrays, and `view="devices"` any view of `shardscope export`.
    The other options are those of `Recorder.capture`, such as `optimizer`, and that command's flags, such as `theme`.
    It exchanges nothing with other processes, so one rank may call it alone.
    """
    with inputs_of(x, options) as inputs:
        flags = inputs.flags
        view = flags.get("view") or ("layout" if flags.get("array") else _OWN_VIEWS.get(inputs.kind))
        if view is None or (inputs.kind == "program" and not flags.get("view")):
            reply = inputs.ask("summary", {} if view else flags)
            print(reply.output, end="\n\n" if view else "\n")
        if view:
            reply = _draw(inputs, view) if _in_notebook() else _print(inputs, view)
    pass_on_warnings(reply)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _draw(inputs: Inputs, view: str) -> Reply:
    from IPython.display import Image, display

    # Twice the pixels, shown at half their size, are sharp on dense screens.
    pixels = {"size": "860x600" if view == "peak" else "860x460", "scale": 2}
    if "preset" in inputs.flags or "dpi" in inputs.flags:
        pixels = {}
    png, reply = _export(inputs, ".png", pixels | inputs.flags | {"view": view})
    display(Image(png, retina=True))
    return reply


def _print(inputs: Inputs, view: str) -> Reply:
    flags = inputs.flags
    if view == "layout" and (inputs.kind == "array" or flags.get("array")):
        reply = inputs.ask("inspect", {"array": flags.get("array"), "capture": flags.get("capture"), "shards": True})
        text = reply.output.partition("\n\n")[2]  # the heading is about the whole run
    elif not flags.get("view"):
        reply = inputs.ask(view, {})
        text = reply.output
    else:
        table, reply = _export(inputs, ".csv", flags)
        text = table.decode()
    lines = text.splitlines()
    print("\n".join(lines[:_MOST_LINES]))
    if len(lines) > _MOST_LINES:
        print(f"… and {len(lines) - _MOST_LINES:,} more")
    return reply


def _export(inputs: Inputs, suffix: str, flags: Mapping[str, Any]) -> tuple[bytes, Reply]:
    with tempfile.TemporaryDirectory(prefix="shardscope-") as folder:
        file = Path(folder, f"figure{suffix}")
        reply = inputs.ask("export", {**flags, "output": file})
        return file.read_bytes(), reply
