"""Rings and odd accounts, found without labels."""

from graphshape.scanning.ranking import Scan, scan

__all__ = ["Scan", "scan"]
