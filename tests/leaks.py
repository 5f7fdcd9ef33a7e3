"""Tampering with the labels that a fold must not see."""

from graphshape.models.folds import plan_targets


def tamper_with_second_plan(monkeypatch, module):
    """In a module's second fit, change the first fold's held-out labels. Returns the plans."""
    planned = []

    def plan(*arguments):
        targets = plan_targets(*arguments)
        if planned:
            held_out = targets.folds[0].held_out
            targets.codes[held_out] = (targets.codes[held_out] + 1) % len(targets.classes)
        planned.append(targets)
        return targets

    monkeypatch.setattr(module, "plan_targets", plan)
    return planned
