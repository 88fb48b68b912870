"""Finds the viewer and runs one of its commands."""

import os
import shutil
import subprocess
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

_BUNDLED = Path(__file__).resolve().parents[1] / "_app/bin/shardscope"
_FOUND_SOMETHING, _BAD_INPUT = 1, 2  # exit statuses
_PREFIX = "shardscope: "


class Reply(NamedTuple):
    output: str
    found_something: bool
    warnings: list[str]


def find_viewer() -> str:
    if _BUNDLED.is_file():
        return str(_BUNDLED)
    named = os.environ.get("SHARDSCOPE")
    if found := shutil.which(os.path.expanduser(named or "shardscope")):
        return found
    problem = f"SHARDSCOPE is {named!r}, which is no program" if named else "there is none on PATH"
    raise FileNotFoundError(
        f"show, summary and check need the shardscope program, and {problem}. Install the manylinux wheel, which "
        "includes it, or build it and set SHARDSCOPE to its path: see docs/installing.md in shardscope's source. "
        "save and Recorder work without it."
    )


def run(command: str, paths: Sequence[str], flags: Mapping[str, Any], *, temporary: bool) -> Reply:
    """`flags` are named as in Python: `replicated_mib` is `--replicated-mib`. Messages name no `temporary` path."""
    done = subprocess.run(
        [find_viewer(), command, *_spelled(flags), "--", *paths],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        # These are meant for the job's own Qt. Importing OpenCV, for one, points them at its plugins.
        env={name: value for name, value in os.environ.items() if not name.startswith("QT_")},
    )
    errors = done.stderr.replace(f"{paths[0]}: ", "") if temporary else done.stderr
    messages = [line.removeprefix(_PREFIX) for line in errors.splitlines()]
    if done.returncode == _BAD_INPUT:
        raise ValueError("\n".join(messages).replace("see --help", f"see `shardscope {command} --help`"))
    if done.returncode and not (done.returncode == _FOUND_SOMETHING and done.stdout):
        raise RuntimeError(f"{done.args[0]} {command} ended with status {done.returncode}: {errors.strip()}")
    return Reply(done.stdout.rstrip("\n"), bool(done.returncode), [each.removeprefix("warning: ") for each in messages])


def pass_on_warnings(reply: Reply) -> None:
    """Attributes them to whoever called the caller."""
    for message in reply.warnings:
        warnings.warn(_PREFIX + message, RuntimeWarning, stacklevel=3)


def _spelled(flags: Mapping[str, Any]) -> Iterator[str]:
    for name, given in flags.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                yield flag
            elif value is not None and value is not False:
                yield from (flag, str(value))
