"""Follows a walk of the manual as a reader would, and fails unless the page quotes what its commands print.

SHARDSCOPE=build/shardscope python walk.py docs/walk-jax.md [--update]

It copies the first script that the page links to into an empty folder. There it runs each `$` line of the `console`
blocks, and applies each `diff` block to the script. `--update` rewrites the page's output and pictures instead.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

BLOCK = re.compile(r"^```(console|diff)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
DURATION = re.compile(r"\b[\d.]+ (?:ms|s|min)\b")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
WIDTH, WIDEST_TABLE = 120, 140
ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).resolve().parents[1] / "python"),
    "JAX_PLATFORMS": "cpu",
    "CUDA_VISIBLE_DEVICES": "",
    "TPU_SKIP_MDS_QUERY": "1",
    "NO_GCE_CHECK": "true",
}


class Reader:
    def __init__(self, script: Path, folder: Path) -> None:
        self._folder, self._script = folder, Path(shutil.copy(script, folder))
        self._exports = ""
        (folder / "shardscope").symlink_to(Path(os.environ["SHARDSCOPE"]).resolve())

    def follow(self, block: re.Match[str]) -> str:
        """The block as it should read."""
        if block[1] == "diff":
            self._edit(block[2].splitlines(keepends=True))
            return block[0]
        return "```console\n" + COMMAND.sub(lambda each: f"$ {each[1]}\n{self._run(each[1])}", block[2]) + "```"

    def _edit(self, lines: list[str]) -> None:
        before, after = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        source = self._script.read_text()
        if source.count(before) != 1:
            sys.exit(f"{self._script.name} does not have these lines exactly once:\n{before}")
        self._script.write_text(source.replace(before, after))

    def _run(self, command: str) -> str:
        if command.startswith("export "):
            self._exports += f"{command}\n"
            return ""
        path = os.pathsep.join([str(self._folder), str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            ["bash", "-c", self._exports + command],
            cwd=self._folder,
            env=os.environ | ENVIRONMENT | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        return "".join(f"{wrapped(line)}\n" for line in done.stdout.replace(f"{self._folder}/", "").splitlines())


def wrapped(line: str) -> str:
    """Keeps a long message within its column."""
    if len(line) <= WIDEST_TABLE:
        return line
    indent = " " * (line.rfind("  ", 0, WIDTH // 2) + 2 if "  " in line else 2)
    return textwrap.fill(line, WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)


def agree(quoted: str, real: str, tolerance: float) -> bool:
    """Durations and white space do not count, and other numbers may differ by the share `tolerance`."""
    quoted, real = (DURATION.sub("a while", " ".join(each.split())) for each in (quoted, real))
    numbers = zip(NUMBER.findall(quoted), NUMBER.findall(real), strict=False)
    return NUMBER.split(quoted) == NUMBER.split(real) and all(
        math.isclose(float(one), float(other), rel_tol=tolerance) for one, other in numbers
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--update", action="store_true")
    parser.add_argument("--tolerance", type=float, default=0, help="the share by which a number may differ")
    arguments = parser.parse_args()
    page, quoted = arguments.page, arguments.page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        real = BLOCK.sub(Reader(page.parent / re.findall(r"]\((\S+\.py)\)", quoted)[0], folder).follow, quoted)
        for picture in re.findall(r"]\(images/(\S+)\)", quoted):
            if not (folder / picture).exists():
                sys.exit(f"No command of {page} made {picture}:\n{real}")
            if arguments.update:
                shutil.copy(folder / picture, page.parent / "images")
    if arguments.update:
        page.write_text(real, "utf-8")
        return
    for one, other in zip(BLOCK.finditer(quoted), BLOCK.finditer(real), strict=True):
        if not agree(one[0], other[0], arguments.tolerance):
            sys.exit(f"{page} has\n{one[0]}\nbut that gives\n{other[0]}\n`packaging/examples/make walks` renews it.")


if __name__ == "__main__":
    main()
