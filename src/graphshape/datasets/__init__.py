"""Generated networks, and readers for the layouts of public benchmarks."""

from graphshape.datasets.cashflows import CashFlows, cash_flows
from graphshape.datasets.payments import PaymentNetwork, payment_network
from graphshape.datasets.public import NodeTask, read_amlworld, read_planetoid

__all__ = [
    "CashFlows",
    "NodeTask",
    "PaymentNetwork",
    "cash_flows",
    "payment_network",
    "read_amlworld",
    "read_planetoid",
]
