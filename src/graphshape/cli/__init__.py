"""The `graphshape` command: argument parsing and printing."""

import gc
import io
import os
import sys

from graphshape.cli.commands import app

INTERRUPTED = 130


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an id may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # loading the libraries makes a million objects, and no garbage
    try:
        app(prog_name="graphshape")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:  # Python would wait for any kernel that is still running
            os._exit(INTERRUPTED)
        raise
    finally:
        gc.freeze()  # nor need they be collected at exit
