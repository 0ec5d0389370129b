"""Makes a user's file into a lesson again after a change, keeping whatever still holds."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from warplens.analysis.arguments import slots_of
from warplens.analysis.guessing.indexing import entry_code
from warplens.analysis.own_file import Choices, choices_of, lesson_from_source, unfinished_lesson
from warplens.compiler.compile import compile_kernel, find_kernels, left_out_kernels
from warplens.compiler.kernel import Kernel
from warplens.compiler.launch_sites import launch_sites
from warplens.model.errors import WarpLensError
from warplens.model.lesson import Lesson
from warplens.model.plan import make_plan
from warplens.model.request import Request
from warplens.model.source import Source


@dataclass(frozen=True)
class Signature:
    """A file's kernels and the chosen one, as they last compiled."""

    source: Source
    kernels: tuple[Kernel, ...]
    kernel: Kernel
    left_out: tuple[str, ...]  # choosing one of these says why it cannot be run

    @functools.cached_property
    def basis(self) -> object:
        """What guesses rest on. While it stays the same, an edit leaves the launch and the buffers alone."""
        axes = set(re.findall(r"%(?:tid|ctaid)\.[xyz]|%envreg", entry_code(self.kernel)))
        sites = [
            (s.kernel, s.grid, s.block, s.shared_bytes, s.arguments, s.elements)
            for s in launch_sites(self.source)
        ]
        dynamic = any(array.shape[:1] == (0,) for array in self.kernel.shared_arrays)
        return self.kernel.name, self.kernel.parameters, axes, sites, dynamic


@dataclass(frozen=True)
class Built:
    signature: Signature
    choices: Choices
    lesson: Lesson  # after a refusal, the last good one with the new text
    refusal: WarpLensError | None = None
    guesses_hold: bool = True


def read_signature(
    source: Source, name: str, last: Signature | None, stopped: Callable[[], bool]
) -> Signature:
    """The named kernel; the first if none is named; the one in its place if it was just renamed."""
    kernels = find_kernels(source, stopped)
    names = [_bare(kernel.name) for kernel in kernels]
    if not name:
        kernel = kernels[0]
    elif last and name == last.kernel.name and _bare(name) not in names:
        line = last.kernel.line
        kernel = min(kernels, key=lambda each: abs(each.line - line))
    else:
        kernel = compile_kernel(source, name, cancelled=stopped)
    return Signature(source, kernels, kernel, tuple(left_out_kernels(source)))


def describe(request: Request, stopped: Callable[[], bool]) -> Built:
    """Takes over a user's file that was opened elsewhere, such as on the command line."""
    variant = request.lesson.variants[0]
    signature = read_signature(
        request.lesson.sources[variant.source], variant.launches[0].kernel, None, stopped
    )
    return Built(signature, choices_of(request.lesson), request.lesson)


def rebuild(source: Source, choices: Choices, last: Built | None, stopped: Callable[[], bool]) -> Built:
    signature = read_signature(source, choices.kernel, last.signature if last else None, stopped)
    if last and last.guesses_hold and choices == last.choices and signature.basis == last.signature.basis:
        return Built(signature, choices, replace(last.lesson, sources={source.name: source}))
    arguments, slots = choices.arguments, slots_of(signature.kernel)
    if last:
        gone = {
            name
            for name, slot in slots_of(last.signature.kernel).items()
            if name not in slots or slots[name].member.pointer != slot.member.pointer
        }
        arguments = {name: text for name, text in arguments.items() if name not in gone}
    choices = replace(choices, kernel=signature.kernel.name, arguments=arguments)
    try:
        lesson = lesson_from_source(source, choices, stopped)
        make_plan(Request(lesson))
    except WarpLensError as error:
        kept = replace(last.lesson, sources={source.name: source}) if last else unfinished_lesson(source)
        return Built(signature, choices, kept, error, guesses_hold=False)
    return Built(signature, choices, lesson)


def _bare(name: str) -> str:
    return re.split(r"[<(]", name)[0]
