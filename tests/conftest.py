import os
import tempfile

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["WARPLENS_STATE"] = tempfile.mkdtemp(prefix="warplens-state-")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    needing_gpu = [item for item in items if item.get_closest_marker("gpu")]
    if not needing_gpu:
        return
    from warplens.gpu.diagnosis import gpu_problem

    if problem := gpu_problem():
        for item in needing_gpu:
            item.add_marker(pytest.mark.skip(reason=f"needs a GPU: {problem}"))
