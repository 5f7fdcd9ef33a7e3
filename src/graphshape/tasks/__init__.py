"""What is labelled, such as nodes or whole graphs, and how its labels are split."""

from collections.abc import Iterable

from graphshape.graph import Graph, GraphSet, TransferTable
from graphshape.tasks.base import Task
from graphshape.tasks.graphs import GraphClassification
from graphshape.tasks.nodes import NodeClassification
from graphshape.tasks.transfers import TransferClassification

TASKS: dict[str, type[Task]] = {
    NodeClassification.key: NodeClassification,
    GraphClassification.key: GraphClassification,
    TransferClassification.key: TransferClassification,
}
__all__ = [
    "TASKS",
    "GraphClassification",
    "NodeClassification",
    "Task",
    "TransferClassification",
    "task_of",
]


def task_of(data: Task | Graph | TransferTable | Iterable[Graph]) -> Task:
    """Return the usual task for the data: a graph's nodes, a table's transfers, or whole graphs."""
    if isinstance(data, TransferTable):
        return TransferClassification(data)
    if isinstance(data, Graph):
        return NodeClassification(data)
    return GraphClassification(GraphSet.of(data)) if not isinstance(data, Task) else data
