"""For teaching: stepping through a block, comparing two mappings, and presenting a lesson."""

from .installation import Classroom, install

__all__ = ["Classroom", "install"]
