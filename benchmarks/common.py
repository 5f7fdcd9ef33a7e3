"""What the benchmarks share: where the data is, timing, and printing tables."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("GRAPHSHAPE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def timed(work, repeats=1):
    """The median seconds over the repeats, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def run_command(*arguments):
    """Run `graphshape` in a new process; return its seconds and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "graphshape", *map(str, arguments)], stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The command failed.")
    return time.perf_counter() - start, usage.ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    ) / 1e9


def spread(fractions):
    return f"{100 * np.mean(fractions):.1f} ± {100 * np.std(fractions):.1f}"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
