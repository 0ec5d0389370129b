"""The two maps, as the rest of the window uses them."""

from .data_panel import DataPanel
from .threads_panel import ThreadsPanel

__all__ = ["DataPanel", "ThreadsPanel"]
