"""kernels.cu for Numba's CUDA simulator. Run with a kernel's name and `n`, it prints the seconds taken."""

import os
import sys
import time
from typing import Any

import numpy as np

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
from numba import cuda

TILE = 16


@cuda.jit
def vector_add(a: Any, b: Any, c: Any, n: int) -> None:
    i = cuda.grid(1)
    if i < n:
        c[i] = a[i] + b[i]


@cuda.jit
def tree_sum(a: Any, unused: Any, sums: Any, n: int) -> None:
    part = cuda.shared.array(256, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    part[t] = a[i] if i < n else 0
    cuda.syncthreads()
    gap = cuda.blockDim.x // 2
    while gap > 0:
        if t < gap:
            part[t] += part[t + gap]
        cuda.syncthreads()
        gap //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = part[0]


@cuda.jit
def tiled_product(a: Any, b: Any, c: Any, n: int) -> None:
    left = cuda.shared.array((TILE, TILE), np.float32)
    right = cuda.shared.array((TILE, TILE), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = 0.0
    for start in range(0, n, TILE):
        left[y, x] = a[row * n + start + x]
        right[y, x] = b[(start + y) * n + column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    c[row * n + column] = total


if __name__ == "__main__":
    name, n = sys.argv[1], int(sys.argv[2])
    square = name == "tiled_product"
    shape = ((n // TILE, n // TILE), (TILE, TILE)) if square else (n // 256, 256)
    arrays = np.ones((3, n * n if square else n), np.float32)
    started = time.perf_counter()
    globals()[name][shape](*arrays, n)
    print(time.perf_counter() - started)
