"""Compiles a file's two builds, taking out the host code that NVRTC rejects until the rest goes through."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..model import limits
from ..model.errors import WarpLensError
from .debug_info import describe_kernels, without_folders
from .draft import Draft
from .dwarf import without_dwarf
from .errors import read_log
from .headers import File
from .jobs import Job, run_jobs
from .kernel import Build
from .module import Module, Program
from .shared_arrays import with_witnesses
from .stand_ins import PRELUDE
from .templates import template_names

SIMULATED_ARCHITECTURE = "compute_90"

_MOST_ROUNDS = 20
# The seed fixes the names in anonymous namespaces, which must agree between the builds.
_OPTIONS = (f"--pre-include={PRELUDE}", "--frandom-seed=1")
_LIBRARY_VARIABLE = re.compile(r"^(?:\.weak |\.visible )?\.global \.align \d+ \.\w+ (_ZN\w+).*;\n", re.M)
_DEFINE = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?(=[^\n\r\0]*)?", re.ASCII)


def build_module(
    files: Sequence[File],
    defines: Sequence[str],
    instantiation: str,
    options: Sequence[str],
    cancelled: Callable[[], bool],
) -> Module:
    """`instantiation` names one template with its arguments; without it, the file's launches name them."""
    deadline = time.monotonic() + limits.COMPILE_SECONDS
    for define in defines:
        if not _DEFINE.fullmatch(define):
            raise WarpLensError(f"Cannot read the definition '{define}': write NAME or NAME=VALUE.")
    draft = Draft(files, defines, instantiation)
    options = (*_OPTIONS, *(f"-D{define}" for define in defines), *options)
    # The option exists only on Linux, so it is given only where it is needed.
    options += ("--device-int128",) * any("int128" in file.text for file in files)
    target = (f"-arch={SIMULATED_ARCHITECTURE}", *options)
    for round in range(_MOST_ROUNDS + 1):
        program = Program(draft.texts(), options, tuple(draft.expressions))
        witnessed = program.files | {file.name: with_witnesses(file.text) for file in draft.files}
        debug_job = Job(witnessed, (*target, "-G"), program.expressions)
        optimised, debug = run_jobs(
            [Job(program.files, (*target, "-lineinfo"), program.expressions), debug_job], deadline, cancelled
        )
        if optimised.code is not None and debug.code is None:
            (debug,) = run_jobs([replace(debug_job, files=program.files)], deadline, cancelled)
        if optimised.code is not None and debug.code is not None:
            break
        complaints = read_log(debug.log if optimised.code else optimised.log)
        if round == _MOST_ROUNDS or not draft.mend([each for each in complaints if each.severity == "error"]):
            raise draft.failure(complaints)
    assert optimised.code is not None and debug.code is not None
    debug_ptx = without_folders(debug.code.decode(errors="replace"))
    ptx = {
        Build.OPTIMISED: _without_unused_variables(without_folders(optimised.code.decode(errors="replace"))),
        Build.DEBUG: _without_unused_variables(without_dwarf(debug_ptx)),
    }
    kernels = describe_kernels(debug_ptx, files, dict(zip(debug.symbols, program.expressions, strict=True)))
    if instantiation:
        kernels = tuple(kernel for kernel in kernels if kernel.entry in debug.symbols)
    if draft.left_out and all(kernel.in_header for kernel in kernels) and not instantiation:
        raise draft.nothing_left()
    return Module(kernels, ptx, program, template_names(files), draft.left_out).with_ptx(ptx)


def _without_unused_variables(ptx: str) -> str:
    """CUDA's C++ library leaves hundreds, which would each be an allocation in the simulator."""
    uses = Counter(re.findall(r"\b_ZN\w+", ptx))
    return _LIBRARY_VARIABLE.sub(lambda found: found[0] if uses[found[1]] > 1 else "", ptx)
