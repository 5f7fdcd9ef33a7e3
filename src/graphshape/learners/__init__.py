"""The methods that a blend tries, one to a file. None loads torch until it trains or predicts."""

from graphshape.learners.base import Learner, TrainingSet
from graphshape.learners.registry import LEARNERS as LEARNERS

__all__ = ["Learner", "TrainingSet"]
