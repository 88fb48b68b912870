"""Runs shardscope and its baseline in turn on each input, and prints the ratios of their median times."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import inputs

HERE = Path(__file__).resolve().parent
Line = list[str | Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def run_once(line: Line) -> Cost:
    """The memory is the peak of the largest process, the reading children included."""
    start = time.perf_counter()
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != 0:
        sys.exit(f"failed: {' '.join(map(str, line))}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def in_turn(lines: list[Line], runs: int) -> list[Cost]:
    rounds = [[run_once(line) for line in lines] for _ in range(runs + 1)][1:]  # the first warms the cache
    return [
        Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def print_row(name: str, ours: Cost, other_seconds: float, remark: str = "") -> None:
    times = f"{ours.seconds:6.3f} s {other_seconds:7.3f} s {ours.seconds / other_seconds:6.2f}"
    print(f"{name:<44}{times} {ours.mebibytes:6.0f} MiB  {remark}", flush=True)


def compare_with_reading(program: Path, folder: Path, runs: int) -> None:
    picture = ["-o", str(folder / "figure.png")]
    jobs = {
        "devices": ["export", "--view", "devices", *picture],
        "layout": ["export", "--view", "layout", *picture],
        "timeline": ["export", "--view", "memory", *picture],
        "check": ["check", "--fail-on", "never"],
        "memory": ["memory", "--json"],
    }
    for name, job in [
        ("arrays.h5", "devices"),
        ("arrays.h5", "check"),
        ("memory.h5", "timeline"),
        ("many_files", "memory"),
        ("huge_mesh.h5", "devices"),
        ("distinct_shapes.h5", "check"),
        ("boxes.h5", "check"),
        ("boxes.h5", "layout"),
        ("captures.h5", "check"),
    ]:
        lines: list[Line] = [
            [program, *jobs[job], folder / name],
            [sys.executable, HERE / "baseline.py", folder / name],
        ]
        tenth = name.replace(".h5", "_tenth.h5")
        if tenth != name and tenth in inputs.INPUTS:
            lines.append([program, *jobs[job], folder / tenth])
        ours, baseline, *small = in_turn(lines, runs)
        growth = [
            f"{ours.seconds / one.seconds:.1f}x the time, {ours.mebibytes / one.mebibytes:.1f}x the memory of a tenth"
            for one in small
        ]
        print_row(f"{name}: {' '.join(jobs[job][:3])}", ours, baseline.seconds, *growth)


def compare_with_treescope(program: Path, folder: Path, runs: int, python: Path) -> None:
    page = folder / "treescope.html"
    rendering = float(subprocess.check_output([python, HERE / "treescope_page.py", page]))
    browser: Line = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    browser += ["--virtual-time-budget=2000"]  # or the picture is taken before the page has drawn
    browser += ["--window-size=1600,900", f"--screenshot={folder / 'treescope.png'}", page.as_uri()]
    ours, shot = in_turn([[program, "export", folder / "layout.h5", "-o", folder / "figure.png"], browser], runs)
    print_row("layout.h5: export --view layout", ours, rendering + shot.seconds, "against treescope and Chromium")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="for the inputs, about 1 GB")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--treescope", type=Path, help="a Python that has JAX and treescope")
    options = parser.parse_args()
    folder = options.folder.resolve()
    # In a process of its own, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, HERE / "inputs.py", folder], check=True)
    print(f"{'':<44}{'ours':>8} {'baseline':>9} {'ratio':>6} {'peak':>10}")
    compare_with_reading(options.program, folder, options.runs)
    if options.treescope:
        compare_with_treescope(options.program, folder, options.runs, options.treescope)


if __name__ == "__main__":
    main()
