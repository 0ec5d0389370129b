"""Kernels that must give the same on the simulator as on a GPU."""

import functools
from pathlib import Path

from . import instructions, programs, random_kernels

RECORDED = Path(__file__).parent / "recorded.npz.xz"


@functools.cache
def all_trials():
    return [*instructions.trials(), *programs.trials(), *random_kernels.trials()]
