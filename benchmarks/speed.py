"""The table of speeds: each job beside its peer, in one run.

Usage: speed.py [JOB ...]. Peers need the extra `benchmarks`.
"""

import sys

import alignment_speed
import command_speed
import reading_speed
import topology_speed
import training_speed
from common import print_header, print_row

JOBS = {
    job.__name__: job
    for job in (
        *(topology_speed.diagrams, topology_speed.pairs, topology_speed.nearest),
        *(training_speed.epochs, training_speed.cora, training_speed.nci1),
        *(alignment_speed.alignment, reading_speed.reading, command_speed.eth),
    )
}

if __name__ == "__main__":
    print_header("Job", "Peer", "Peer's time", "Ours", "Ratio", "Target", "The peer's, and ours")
    for name in sys.argv[1:] or JOBS:
        for row in JOBS[name]():
            print_row(*row.cells())
