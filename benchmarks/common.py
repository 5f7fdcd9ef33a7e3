"""What the benchmarks share: where the data is, timing, and printing tables."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("GRAPHSHAPE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Ratio:
    """A row of the table of speeds: seconds for a peer and for us, and the least ratio wanted."""

    job: str
    peer: str
    theirs: float
    ours: float
    target: float = 2
    remark: str = ""

    def cells(self):
        ratio = self.theirs / self.ours
        shown = f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.2g}x"
        target = f"{self.target}x" if ratio >= self.target else f"**{self.target}x**"
        times = (
            f"{1000 * t:.3g} ms" if t < 0.1 else f"{t:.3g} s" for t in (self.theirs, self.ours)
        )
        return self.job, self.peer, *times, shown, target, self.remark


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
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_python(*arguments):
    """Run Python in a new process; return its seconds and its peak memory in GB."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *arguments]
    seconds, peak = map(float, subprocess.check_output([str(part) for part in command]).split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def run_command(*arguments):
    return run_python("-m", "graphshape", *arguments)


def spread(fractions):
    return f"{100 * np.mean(fractions):.1f} ± {100 * np.std(fractions):.1f}"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
