from collections.abc import Callable
from types import ModuleType, SimpleNamespace

import numpy as np

from warplens import Expected


def weighted_ratio(given: SimpleNamespace) -> Expected:
    def values(which: np.ndarray | slice) -> np.ndarray:
        kept = (given.a > 0) & (given.b > 0)
        weights = np.stack([kept, np.divide(given.b, given.a, out=np.zeros(given.height), where=kept)])
        down, up = np.einsum("wi,ij->wj", weights, given.source[:, which] ** 2)
        return given.out[which] * np.divide(up, down, out=np.ones_like(up), where=down > 0)

    return Expected(values, terms=2 * given.height)


def cupy_baseline(variant: str) -> tuple[str, Callable]:
    def expression(cupy: ModuleType, sizes: dict, buffers: dict) -> dict:
        a, b, source, out = (buffers[name] for name in ("a", "b", "source", "out"))
        kept = (a > 0) & (b > 0)
        squares = source**2
        down = (squares * kept[:, None]).sum(axis=0)
        up = (squares * cupy.where(kept, b / a, 0)[:, None]).sum(axis=0)
        return {"out": cupy.where(down > 0, out * up / down, out)}

    return "CuPy expression", expression
