"""The `graphshape` command: argument parsing and printing."""

from graphshape.cli.commands import app


def main() -> None:
    app(prog_name="graphshape")
