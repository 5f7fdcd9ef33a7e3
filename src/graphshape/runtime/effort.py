"""How much a fit may try."""

from graphshape.runtime.errors import InputError, check_between, check_choice

EFFORTS = {"quick": 0.5, "normal": 1.0, "best": 2.0}  # the factor on how long a network trains
QUICK_FOLDS = 3


def check_effort(effort: str, time_limit: float | None) -> None:
    check_choice("The effort", effort, EFFORTS)
    if time_limit is not None:
        check_between("The time limit", time_limit, 0)
        if time_limit == 0:
            raise InputError("The time limit is in seconds, and must be above 0.")
