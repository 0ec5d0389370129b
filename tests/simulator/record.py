"""Records what a real GPU makes of the conformance suite: python tests/simulator/record.py"""

import io
import lzma
import sys
import tempfile
from pathlib import Path

import numpy as np
from conformance import RECORDED, all_trials

from warplens.gpu.client import GpuWorker
from warplens.gpu.diagnosis import gpu_problem

if __name__ == "__main__":
    if problem := gpu_problem():
        sys.exit(problem)
    arrays = {}
    with GpuWorker() as worker, tempfile.TemporaryDirectory() as folder:
        for trial in all_trials():
            arrays[trial.name], arrays[f"{trial.name}:printed"] = trial.on_gpu(worker, Path(folder))
            arrays[f"{trial.name}:fingerprint"] = trial.fingerprint
        arrays["device"] = worker.devices()[0].name
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    RECORDED.write_bytes(lzma.compress(packed.getvalue(), preset=9))
    print(f"{RECORDED}: {RECORDED.stat().st_size:,} bytes")
