"""Tampering with the labels that a fold must not see."""

from graphshape.estimators import base
from graphshape.tasks.folds import plan_folds


def tamper_with_second_plan(monkeypatch):
    """In the second fit, change the first fold's held-out labels. Returns the plans."""
    planned = []

    def plan(*arguments):
        targets = plan_folds(*arguments)
        if planned:
            held_out = targets.folds[0].held_out
            targets.codes[held_out] = (targets.codes[held_out] + 1) % len(targets.classes)
        planned.append(targets)
        return targets

    monkeypatch.setattr(base, "plan_folds", plan)
    return planned
