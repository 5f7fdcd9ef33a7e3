"""Generated networks, and readers for the layouts of public benchmarks."""

from graphshape.datasets.cashflows import CashFlows, cash_flows
from graphshape.datasets.ledger import Ledger, bank_ledger
from graphshape.datasets.payments import PaymentNetwork, payment_network
from graphshape.datasets.public import NodeTask, read_amlworld, read_planetoid

__all__ = [
    "CashFlows",
    "Ledger",
    "NodeTask",
    "PaymentNetwork",
    "bank_ledger",
    "cash_flows",
    "payment_network",
    "read_amlworld",
    "read_planetoid",
]
