"""Generated networks, and readers for the layouts of public benchmarks."""

from graphshape.datasets.payments import PaymentNetwork, payment_network
from graphshape.datasets.public import NodeTask, read_planetoid

__all__ = ["NodeTask", "PaymentNetwork", "payment_network", "read_planetoid"]
