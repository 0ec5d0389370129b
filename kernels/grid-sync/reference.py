from types import SimpleNamespace

import numpy as np

from warplens import Expected


def scaled(given: SimpleNamespace) -> dict[str, Expected]:
    x = np.sqrt(given.x + given.weights.sum(dtype=np.float64)).astype(np.float32)

    def table(which: np.ndarray | slice) -> np.ndarray:
        if isinstance(which, slice):
            return given.table * x[:, None]
        return given.table.ravel()[which] * x[which // given.n]

    return {"x": Expected(x, terms=given.n), "table": Expected(table, terms=given.n)}
