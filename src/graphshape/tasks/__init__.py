"""What is labelled, such as nodes or whole graphs, and how its labels are split."""

from collections.abc import Iterable

from graphshape.graph import Graph, GraphSet
from graphshape.tasks.base import Task
from graphshape.tasks.graphs import GraphClassification
from graphshape.tasks.nodes import NodeClassification

TASKS: dict[str, type[Task]] = {
    NodeClassification.key: NodeClassification,
    GraphClassification.key: GraphClassification,
}
__all__ = ["TASKS", "GraphClassification", "NodeClassification", "Task", "task_of"]


def task_of(data: Task | Graph | Iterable[Graph]) -> Task:
    """Return the usual task for the data: a graph's nodes, or a collection's whole graphs."""
    if isinstance(data, Graph):
        return NodeClassification(data)
    return GraphClassification(GraphSet.of(data)) if not isinstance(data, Task) else data
