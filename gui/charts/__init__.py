"""Timing, correctness and occupancy as charts, the GPU's tools, and export."""

from .installation import Charts, install

__all__ = ["Charts", "install"]
