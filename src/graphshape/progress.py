"""What the library has to say while it works, through the `graphshape` logger."""

import logging

logger = logging.getLogger("graphshape")


def note(message: str) -> None:
    """A choice made for the user, or input left out. The command keeps these on screen."""
    logger.info("%s", message)


def step(message: str) -> None:
    """What is running now. The command shows only the latest."""
    logger.debug("%s", message)
