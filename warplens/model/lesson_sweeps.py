"""Turns the sweeps that a lesson declares into those that a GPU can run."""

from pathlib import Path

from .expression import Number
from .lesson import Lesson, RecordedSweep
from .request import Request
from .results import RunOptions
from .sweep import SweepSpec
from .sweep_axis import parse_axis


def at_full_size(lesson: Lesson, variant: str, sizes: dict[str, Number]) -> Request:
    """The variant at its full sizes, but for those of `sizes` that it has."""
    specs = Request(lesson, variant).size_specs
    full = {name: size.full for name, size in specs.items() if size.full is not None}
    return Request(lesson, variant, full | {name: value for name, value in sizes.items() if name in specs})


def sweep_spec(lesson: Lesson, declared: RecordedSweep, options: RunOptions) -> SweepSpec:
    names = declared.variants or [variant.name for variant in lesson.variants]
    requests = tuple(at_full_size(lesson, name, declared.sizes) for name in names)
    return SweepSpec(requests, tuple(map(parse_axis, declared.over)), options, title=declared.title)


def recording_path(lesson: Lesson, declared: RecordedSweep) -> Path:
    return Path(lesson.folder, "recorded", f"{declared.name}.json")
