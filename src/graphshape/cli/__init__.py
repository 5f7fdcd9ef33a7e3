"""The `graphshape` command: argument parsing and printing."""

import io
import sys

from graphshape.cli.commands import app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an id may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="graphshape")
