"""Compiles a file's two builds, taking out the host code that NVRTC rejects until the rest goes through."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..model import limits
from ..model.errors import WarpLensError
from .debug_info import describe_kernels, without_folders
from .declarations import Declaration, declarations
from .dwarf import without_dwarf
from .errors import CompileError, Complaint, place, read_log
from .headers import File
from .host_code import blank_code, device_words, host_functions, is_device_code, without_host_functions
from .jobs import Job, run_jobs
from .kernel import Build
from .lexing import bare_code
from .module import Module, Program
from .shared_arrays import with_witnesses
from .stand_ins import PRELUDE, addition_for, stand_in_headers
from .templates import instantiations, template_names

SIMULATED_ARCHITECTURE = "compute_90"

_MOST_ROUNDS = 20
# The seed fixes the names in anonymous namespaces, which must agree between the builds.
_OPTIONS = (f"--pre-include={PRELUDE}", "--frandom-seed=1")
_DEFINE = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?(=[^\n\r\0]*)?", re.ASCII)
_SYNTAX_ERROR = re.compile(
    r"expected |unrecognized token|missing closing|comment unclosed|#error|the #|this declaration has no"
)
_EXPRESSION_FILE = "__nv_name_map"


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
    draft = _Draft(files, defines, instantiation)
    options = (*_OPTIONS, *(f"-D{define}" for define in defines), *options)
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
        Build.OPTIMISED: without_folders(optimised.code.decode(errors="replace")),
        Build.DEBUG: without_dwarf(debug_ptx),
    }
    kernels = describe_kernels(debug_ptx, files, dict(zip(debug.symbols, program.expressions, strict=True)))
    if instantiation:
        kernels = tuple(kernel for kernel in kernels if kernel.entry in debug.symbols)
    return Module(kernels, ptx, program, template_names(files)).with_ptx(ptx)


class _Draft:
    """The files as they stand after the repairs so far."""

    def __init__(self, files: Sequence[File], defines: Sequence[str], instantiation: str) -> None:
        self._originals = files
        self._marks = device_words((file.text for file in files), defines)
        self._asked_for = instantiation
        self._additions: list[str] = []
        self._removed: list[tuple[set[str], Complaint]] = []  # the names that went with each declaration
        self.files = [replace(file, text=without_host_functions(file.text, self._marks)) for file in files]
        self.expressions = {instantiation: True} if instantiation else instantiations(files, defines)

    def texts(self) -> dict[str, str]:
        texts = {file.name: file.text + "\n" for file in self.files}
        return texts | stand_in_headers(texts.values(), self._additions)

    def mend(self, errors: list[Complaint]) -> bool:
        return self._supply_names(errors) or self._remove_declarations(errors) or self._drop_instances(errors)

    def _supply_names(self, errors: list[Complaint]) -> bool:
        additions = {addition_for(error.message) for error in errors} - {"", *self._additions}
        self._additions += sorted(additions)
        return bool(additions)

    def _remove_declarations(self, errors: list[Complaint]) -> bool:
        count = len(self._removed)
        for position, file in enumerate(self.files):
            spans = []
            for error in errors:
                if error.file != file.name or _SYNTAX_ERROR.match(error.message) or error.callers:
                    continue
                declaration = _declaration_at(file.text, error)
                if declaration and self._may_remove(declaration, file.text):
                    spans.append((declaration.start, declaration.end))
                    names = re.findall(r"\w+", bare_code(file.text)[declaration.start : declaration.end])
                    self._removed.append(({declaration.name, *names[-1:]}, error))
            if spans:
                self.files[position] = replace(file, text=blank_code(file.text, spans))
        return len(self._removed) > count

    def _may_remove(self, declaration: Declaration, text: str) -> bool:
        words = re.findall(r"\w+", bare_code(text)[declaration.start : declaration.end])
        if declaration.kind == "unfinished" or "static_assert" in words[:1]:
            return False
        return not is_device_code(declaration, self._marks) and self._marks.isdisjoint(words)

    def _drop_instances(self, errors: list[Complaint]) -> bool:
        """Gives up the template arguments that were misread from the host code, or guessed and do not fit."""
        if self._asked_for:
            return False
        misread = {error.line for error in errors if error.file == _EXPRESSION_FILE}
        unfit = {line for error in errors for file, line in error.callers if file == _EXPRESSION_FILE}
        before, self.expressions = self.expressions, {}
        for line, (name, launched) in enumerate(before.items(), 1):
            if line in unfit and not launched:
                # Where int does not fit either, the fault is the template's own and is shown.
                self.expressions[re.sub(r"(?<=[< ])float\b", "int", name)] = True
            elif line not in misread:
                self.expressions[name] = launched
        return list(self.expressions) != list(before)

    def failure(self, complaints: list[Complaint]) -> CompileError:
        """The error to show, led by the reasons why anything that the device code needs was removed."""
        missed = {
            name
            for each in complaints
            if each.severity == "error"
            for name in re.findall(r'"(\w+)"', each.message)
        }
        causes = [_plainly(error) for names, error in self._removed if names & missed]
        advice = [
            f"'{name}' is a host function. Mark it __device__ to call it from a kernel."
            for name in sorted(missed & self._host_function_names())
        ]
        if missing := [name for file in self._originals for name in file.missing]:
            advice.append(f"Not found: {', '.join(dict.fromkeys(missing))}. Add a header's folder with -I.")
        shown = [
            replace(each, message=f"{self._asked_for}: {each.message}")
            if each.file == _EXPRESSION_FILE
            else each
            for each in causes + complaints
        ]
        diagnostics = dict.fromkeys(place(complaint, self._originals) for complaint in shown)
        return CompileError(self._originals[0].title, list(diagnostics), "\n".join(advice))

    def _host_function_names(self) -> set[str]:
        return {
            function.name
            for file in self._originals
            for function in host_functions(file.text, self._marks)
            if not function.member
        }


def _declaration_at(text: str, error: Complaint) -> Declaration | None:
    """The innermost one."""
    rest = text.split("\n", max(error.line - 1, 0))[-1]
    line = rest.partition("\n")[0]
    column = error.column - 1 if 0 < error.column <= len(line) else len(line) - len(line.lstrip())
    position = len(text) - len(rest) + column
    return next((each for each in declarations(text) if each.start <= position < each.end), None)


def _plainly(error: Complaint) -> Complaint:
    if "considered a host variable" in error.message:
        advice = (
            "a kernel cannot use this host variable: make it const or __device__, or pass it as an argument"
        )
        return replace(error, message=advice)
    return error
