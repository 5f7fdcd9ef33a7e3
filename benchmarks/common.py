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


# A child inherits its parent's peak memory, so a small process starts the command and measures it.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_command(*arguments):
    """Run `graphshape` in a new process; return its seconds and its peak memory in GB."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "graphshape", *arguments]
    seconds, peak = timed(lambda: subprocess.check_output([str(part) for part in command]))
    return seconds, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e9


def spread(fractions):
    return f"{100 * np.mean(fractions):.1f} ± {100 * np.std(fractions):.1f}"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
