"""The public Python API: the command line's verbs, with its options as keywords."""

import functools
import hashlib
import io
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .cli.options import LaunchOptions
from .cli.target import changed_request, make_request
from .model.errors import WarpLensError
from .model.expression import Expression, Number
from .model.request import Request

if TYPE_CHECKING:
    from .analysis.trace import Trace
    from .model.results import Run
    from .model.sweep_results import Sweep

Target = str | os.PathLike[str] | Request
Sides = Expression | Sequence[Expression]


def load(
    target: Target,
    /,
    *,
    kernel: str | None = None,
    grid: Sides | None = None,
    block: Sides | None = None,
    shared_bytes: Expression | None = None,
    args: Mapping[str, Any] | None = None,
    full: bool = False,
    reference: str | os.PathLike[str] | np.ndarray | None = None,
    defines: Iterable[str] = (),
    include_folders: Iterable[str | os.PathLike[str]] = (),
    trust: bool = False,
    **arguments: Any,
) -> Request:
    """Describes a launch, for `trace`, `run` or `sweep`.

    `target` is "LESSON", "LESSON:VARIANT", a path, CUDA source text, or an earlier request. Any other keyword
    is a size or a kernel's parameter: a number, an expression, "FILL[SHAPE]" or a NumPy array. Use `args` for
    one whose name is taken. What a source file needs and is not given is guessed.
    """
    texts = {name: _text(value) for name, value in {**(args or {}), **arguments}.items()}
    options = LaunchOptions(
        kernel=kernel,
        grid=None if grid is None else [_text(grid)],
        block=None if block is None else [_text(block)],
        shared_bytes=None if shared_bytes is None else [_text(shared_bytes)],
        arguments=[f"{name}={text}" for name, text in texts.items()],
        full=full,
        reference=None if reference is None else _text(reference),
        defines=list(defines),
        include_folders=[Path(folder) for folder in include_folders],
        trust=trust,
    )
    if isinstance(target, Request):
        return changed_request(target, options)
    if isinstance(target, str) and "__global__" in target and "{" in target:
        target = _stored(target.encode(), "kernel.cu")
    return make_request(os.fspath(target), options)


def trace(target: Target, /, *, budget: float = 30, **settings: Any) -> "Trace":
    """Simulates a launch, with no GPU. It takes what `load` takes, and samples after `budget` seconds."""
    from .analysis import tracing

    return tracing.trace(load(target, **settings), budget)


def run(target: Target, /, **settings: Any) -> "Run":
    """Launches on the GPU, checks the result and times it. It takes what `load` takes."""
    from .gpu import client

    return client.run(load(target, **settings))


def sweep(
    *targets: Target, over: Mapping[str, str | Iterable[Number]] | None = None, **settings: Any
) -> "Sweep":
    """Times each target on the GPU at every point of one or two axes: `over={"n": [256, 1024]}`."""
    from .gpu import client
    from .model.sweep import SweepSpec
    from .model.sweep_axis import parse_axis

    axes = [
        parse_axis(f"{name}={values if isinstance(values, str) else _text(list(values))}")
        for name, values in (over or {}).items()
    ]
    return client.sweep(SweepSpec(tuple(load(target, **settings) for target in targets), tuple(axes)))


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            raise WarpLensError(f"An array holds {value.dtype}; expected integers or floats.")
        data = io.BytesIO()
        np.save(data, value)
        return str(_stored(data.getvalue(), "array.npy"))
    return ",".join(map(_text, value)) if isinstance(value, list | tuple) else str(value)


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="warplens-", ignore_cleanup_errors=True)


def _stored(data: bytes, name: str) -> Path:
    """A file with this data, kept until Python ends, so that the GPU's process can read it too."""
    path = Path(_scratch().name, hashlib.sha256(data).hexdigest()[:16], name)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    return path
