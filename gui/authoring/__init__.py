"""Bringing one's own kernel: opening, editing, probing and saving."""

from .installation import install

__all__ = ["install"]
