"""What `learners=` means."""

from collections.abc import Callable
from typing import Any

from sklearn.base import is_classifier

from graphshape.estimators.networks import NetworkEstimator
from graphshape.features import FeatureStore
from graphshape.learners import LEARNERS, Learner, TrainingSet
from graphshape.learners.class_prior import ClassPrior
from graphshape.learners.registry import registered_learner
from graphshape.learners.scikit_learn import ScikitLearner, name_of
from graphshape.runtime.errors import InputError, listed, quoted
from graphshape.runtime.state import State


def as_list(choices: Any) -> list[Any]:
    return list(choices) if isinstance(choices, list | tuple) else [choices]


def chosen_learners(
    store: FeatureStore,
    training: TrainingSet,
    choices: Any,
    is_default: Callable[[Learner, FeatureStore, TrainingSet], bool],
) -> list[Learner]:
    """Return the unfitted learners to try: the user's choices, or else the defaults that apply."""
    task = store.task.key
    offered = {key: each for key, each in LEARNERS.items() if task in each.tasks or not each.tasks}
    if choices is None:
        usual = (each for each in offered.values() if is_default(each, store, training))
        learners = [each for each in usual if each.applies(store, training)]
        keys = {each.key for each in learners}
        learners = [each for each in learners if not each.teachers or keys & set(each.teachers)]
    else:
        learners = [as_learner(choice, offered) for choice in as_list(choices)]
        _check(learners, store, training)
    # Some learner must be able to predict where no label is known.
    return learners + [ClassPrior()] * all(learner.reads_labels for learner in learners)


def as_learner(choice: Any, offered: dict[str, Learner]) -> Learner:
    match choice:
        case str() if choice in offered:
            return offered[choice]
        case NetworkEstimator():
            return choice.learner()
        case (str(name), estimator) if _is_table_classifier(estimator):
            return ScikitLearner(name, estimator)
        case _ if _is_table_classifier(choice):
            return ScikitLearner(name_of(choice), choice)
        case Learner() if not isinstance(choice, type):
            return choice
    raise InputError(
        f"learners must be among {listed(offered, 20)}, or be scikit-learn classifiers, not "
        f"{quoted(choice)}."
    )


def plain_learner(choice: Any) -> str | State:
    """Return a choice as it is saved: a key, or a network's name and parameters."""
    if isinstance(choice, NetworkEstimator):
        return choice.recipe()
    if isinstance(learner := as_learner(choice, LEARNERS), ScikitLearner):
        return learner.state()
    return registered_learner(learner.key).key


def _is_table_classifier(estimator: Any) -> bool:
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    return is_instance and is_classifier(estimator) and not hasattr(estimator, "recipe")


def _check(learners: list[Learner], store: FeatureStore, training: TrainingSet) -> None:
    keys = [learner.key for learner in learners]
    if not keys:
        raise InputError("learners is empty. Name some, or pass None for the usual choice.")
    for learner in learners:
        key = quoted(learner.key)
        if keys.count(learner.key) > 1:
            raise InputError(f"Two learners are called {key}. Pass a pair of name and classifier.")
        if learner.teachers and not set(learner.teachers) & set(keys):
            raise InputError(f"The learner {key} needs one of {listed(learner.teachers)} too.")
        serves_task = store.task.key in learner.tasks or not learner.tasks
        if not (serves_task and learner.applies(store, training)):
            raise InputError(
                f"The learner {key} finds nothing to read in these {store.task.key}: they lack "
                "the edges, attributes or features that it needs. Leave it out."
            )
