from collections.abc import Callable
from types import ModuleType, SimpleNamespace

from warplens import Expected


def updated(given: SimpleNamespace) -> Expected:
    return Expected(lambda i: 2 * given.matrix.ravel()[i] + 1, terms=2)


def cupy_baseline(variant: str) -> tuple[str, Callable]:
    def expression(cupy: ModuleType, sizes: dict, buffers: dict) -> dict:
        return {"matrix": 2 * buffers["matrix"] + 1}

    return "CuPy expression", expression
