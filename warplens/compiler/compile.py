"""From a source to its kernels, their machine code and what they take of a GPU. Everything is cached."""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence

from ..model import limits
from ..model.errors import WarpLensError
from ..model.source import Source
from . import cache
from .assembling import assemble
from .errors import CompileError
from .headers import File, gather_files
from .kernel import Kernel, Resources
from .module import Module, decode, encode
from .shipped import shipped_module

_REMEMBERED = 48
_remembered: OrderedDict[str, Module | CompileError] = OrderedDict()
_lock = threading.Lock()


def _never() -> bool:
    return False


def find_kernels(source: Source, cancelled: Callable[[], bool] = _never) -> tuple[Kernel, ...]:
    """The file's kernels by line, then those of its local headers. A file without any is refused."""
    module = compile_module(source, "", (), cancelled)
    if not module.kernels:
        raise _no_such_kernel(source, "", module)
    return module.kernels


def find_templates(source: Source) -> tuple[str, ...]:
    """The file's kernel templates with the names of their parameters: "reduce<T, SIZE>"."""
    return compile_module(source).templates


def left_out_kernels(source: Source) -> dict[str, str]:
    """The kernels that use a part of CUDA which WarpLens lacks, each with a sentence on what that is."""
    return compile_module(source).left_out


def compile_kernel(
    source: Source, name: str, options: Sequence[str] = (), cancelled: Callable[[], bool] = _never
) -> Kernel:
    """`name` may be empty if the file has one kernel, and may give template arguments: `sum<float, 8>`."""
    return _choose(source, name, compile_module(source, name, options, cancelled))


def compile_cubin(source: Source, name: str, architecture: str, options: Sequence[str] = ()) -> bytes:
    """Machine code for an architecture such as "sm_90". It holds the kernel under its `entry`."""
    module = compile_module(source, name, options)
    _choose(source, name, module)
    return assemble(source.name, module.program, architecture).cubin


def kernel_resources(source: Source, name: str, architecture: str) -> Resources:
    module = compile_module(source, name)
    entry = _choose(source, name, module).entry
    return (
        module.resources.get(architecture) or assemble(source.name, module.program, architecture).resources
    )[entry]


def compile_module(
    source: Source, name: str = "", options: Sequence[str] = (), cancelled: Callable[[], bool] = _never
) -> Module:
    """The compiled file that should hold the named kernel."""
    files = gather_files(source)
    instantiation = instantiation_in(name)
    key = module_key(files, source.defines, instantiation, options)
    with _lock:
        module = _remembered.get(key)
    if module is None or (isinstance(module, CompileError) and module.name != source.name):
        module = shipped_module(key) or decode(cache.load(key) or b"")
    if module is None:
        from .building import build_module

        try:
            module = build_module(files, source.defines, instantiation, options, cancelled)
            cache.store(key, encode(module))
        except CompileError as error:
            module = CompileError(error.name, error.diagnostics, error.advice)  # less its traceback
    with _lock:
        _remembered[key] = module
        _remembered.move_to_end(key)
        if len(_remembered) > _REMEMBERED:
            _remembered.popitem(last=False)
    if isinstance(module, CompileError):
        raise CompileError(module.name, module.diagnostics, module.advice)
    return module


def module_key(
    files: Sequence[File], defines: Sequence[str], instantiation: str, options: Sequence[str]
) -> str:
    """The same on every machine, wherever the files lie."""
    return cache.digest([file.text for file in files], tuple(defines), instantiation, tuple(options))


def instantiation_in(name: str) -> str:
    """The name in its usual spelling if it gives a template's arguments; otherwise empty."""
    if "<" not in name.partition("(")[0]:
        return ""
    if (
        not re.fullmatch(r"[\w:]+\s*<[^;{}#\"\\\n\r\0]*>", name.strip())
        or len(name) > limits.EXPRESSION_CHARACTERS
    ):
        raise WarpLensError(f"Cannot read the kernel's name '{name}': write one such as reduce<float, 256>.")
    return re.sub(r"\s*,\s*", ", ", name.strip())


def _choose(source: Source, name: str, module: Module) -> Kernel:
    wanted = "".join(name.split())
    matches = [kernel for kernel in module.kernels if wanted == "".join(kernel.name.split())] or [
        kernel
        for kernel in module.kernels
        if not wanted
        or instantiation_in(name)
        or wanted == kernel.entry
        or f"::{re.split('[<(]', kernel.name)[0]}".endswith(f"::{wanted}")
    ]
    if not wanted:
        matches = [kernel for kernel in matches if not kernel.in_header] or matches
    if len(matches) > 1:
        choices = "; ".join(kernel.name for kernel in matches)
        named = f" named '{name}'" if name else ""
        raise WarpLensError(
            f"{source.name} has several kernels{named}. Choose one (--kernel) from: {choices}."
        )
    if not matches:
        raise _no_such_kernel(source, name, module)
    return matches[0]


def _no_such_kernel(source: Source, name: str, module: Module) -> WarpLensError:
    if reason := module.left_out.get(name.partition("<")[0].rpartition("::")[2]):
        return WarpLensError(f"{source.name}: the kernel {name} cannot be compiled. {reason}")
    templates = [each for each in module.templates if not name or each.partition("<")[0].endswith(name)]
    if templates:
        return WarpLensError(
            f"{source.name} has the template {'; '.join(templates)}, and no launch there makes its arguments "
            "plain. Name the kernel (--kernel) with values in their place."
        )
    if not module.kernels:
        return WarpLensError(f"{source.name} has no kernel: no __global__ function is defined in it.")
    choices = "; ".join(kernel.name for kernel in module.kernels)
    return WarpLensError(f"{source.name} has no kernel '{name}'. Choose from: {choices}.")
