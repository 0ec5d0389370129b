"""Turns `TARGET [LAUNCH]` into a request."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ..analysis import target as targets
from ..analysis.argument_text import read_number, read_sides, user_path
from ..model.errors import WarpLensError
from ..model.lesson import Lesson
from ..model.plan import make_plan
from ..model.request import Override, Request
from .options import LaunchOptions


def make_request(target: str, options: LaunchOptions) -> Request:
    lesson, part = targets.find_lesson(target, options.trust)
    if lesson:
        request = _lesson_request(lesson, part, options)
    else:
        request = _file_request(user_path(targets.split_target(target)[0]), part, options)
    if options.full:
        request = targets.at_full_size(request)
    overrides = _overrides(options)
    if overrides.keys() - {0}:
        count = len(make_plan(replace(request, overrides=overrides)).launches)
        if max(overrides) >= count:
            raise WarpLensError(
                f"--grid, --block or --shared-bytes names launch {max(overrides) + 1}, "
                f"and {request.target} has {count}."
            )
    return replace(request, overrides=overrides) if lesson else request


def include_folders(folders: Sequence[Path] | None) -> tuple[str, ...]:
    for folder in folders or ():
        if not folder.is_dir():
            raise WarpLensError(f"-I: there is no folder {folder}.")
    return tuple(str(folder.resolve()) for folder in folders or ())


def _lesson_request(lesson: Lesson, variant_name: str, options: LaunchOptions) -> Request:
    variant = lesson.variant(variant_name)
    kernels = list(dict.fromkeys(launch.kernel for launch in variant.launches))
    if options.kernel and [options.kernel] != kernels:
        raise WarpLensError(
            f"--kernel is for a source file; {lesson.name}:{variant.name} launches {', '.join(kernels)}. "
            f"Choose a variant with {lesson.name}:NAME, from: {', '.join(v.name for v in lesson.variants)}."
        )
    if options.defines or options.include_folders:
        folders = include_folders(options.include_folders)
        lesson = targets.with_compile_options(lesson, options.defines or (), folders)
    if reference := options.reference:
        lesson = targets.with_file_reference(lesson, variant, reference) or targets.with_reference(
            lesson, variant, f"variant:{lesson.variant(reference.removeprefix('variant:')).name}"
        )
    return targets.with_arguments(Request(lesson, variant.name), _arguments(options))


def _file_request(path: Path, kernel: str, options: LaunchOptions) -> Request:
    from ..analysis.own_file import Choices, lesson_from_file

    launch = _overrides(options).get(0, Override())
    choices = Choices(options.kernel or kernel, _arguments(options), launch, options.reference or "")
    folders = include_folders(options.include_folders)
    return Request(lesson_from_file(path, choices, options.defines or (), folders))


def _arguments(options: LaunchOptions) -> dict[str, str]:
    arguments = {}
    for text in options.arguments or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise WarpLensError(f"--arg takes NAME=VALUE, not '{text[:60]}'.")
        arguments[name.strip()] = value
    return arguments


def _overrides(options: LaunchOptions) -> dict[int, Override]:
    overrides: dict[int, Override] = {}
    for field, read in (("grid", read_sides), ("block", read_sides), ("shared_bytes", read_number)):
        flag = "--" + field.replace("_", "-")
        for text in getattr(options, field) or ():
            aimed = re.match(r"\s*([0-9]{1,9}):", text)
            position = int(aimed[1]) - 1 if aimed else 0
            if position < 0:
                raise WarpLensError(f"{flag}: launches are numbered from 1.")
            value = read(text[aimed.end() if aimed else 0 :], flag)
            overrides[position] = replace(overrides.get(position, Override()), **{field: value})
    return overrides
