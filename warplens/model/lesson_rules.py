"""The mistakes that a lesson.toml can hold, each told by its key and what was expected."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec
from msgspec import inspect

from .errors import WarpLensError
from .fills import parse_fill
from .lesson import FOLDER_FIELDS, BufferSpec, Lesson, Size, Variant

_TOML_WORDS = {"object": "a table", "array": "a list", "str": "text in quotes", "bool": "true or false"}
_TOML_WORDS |= {"int": "a whole number", "float": "a number"}


class Mistake(WarpLensError):
    """Something wrong in a lesson.toml, told without the file's name."""


def explain_invalid(table: Mapping[str, Any], error: msgspec.ValidationError) -> str:
    """msgspec's complaint with the real key, which it writes as `[...]`, and with the valid choices."""
    complaint, _, path = str(error).partition(" - at ")
    key, expected = "", inspect.type_info(Lesson)
    value: Any = table
    for field, index in re.findall(r"\.(\w+)|\[(\d+|\.\.\.)\]", path):
        kind = _container(expected)
        if isinstance(kind, inspect.StructType):
            expected = next(entry.type for entry in kind.fields if entry.name == field)
        elif isinstance(kind, inspect.DictType):
            expected = kind.value_type
            field = next(name for name, entry in value.items() if not _fits(entry, expected))
        elif isinstance(kind, inspect.VarTupleType):
            expected = kind.item_type
        key, value = (f"{key}.{field}", value[field]) if field else (f"{key}[{index}]", value[int(index)])
    expected = _container(expected)
    choices: Iterable[Any] = ()
    if match := re.search(r"(unknown|missing required) field `(.*)`", complaint, re.DOTALL):
        key += f".{match[2]}"
        complaint = "this key is missing"
        if match[1] == "unknown" and isinstance(expected, inspect.StructType):
            complaint = "there is no such key"
            hidden = FOLDER_FIELDS if expected.cls is Lesson else ()
            choices = [entry.name for entry in expected.fields if entry.name not in hidden]
    elif isinstance(expected, inspect.LiteralType | inspect.EnumType):
        complaint = f"got {value!r}"
        choices = expected.values if isinstance(expected, inspect.LiteralType) else expected.cls
    else:
        complaint = re.sub(r"`([\w |]+)`", _in_toml_words, complaint[0].lower() + complaint[1:])
    listed = ", ".join(choices)
    return f"`{key.removeprefix('.')}`: {complaint}" + (f"; expected one of {listed}." if listed else ".")


def _in_toml_words(match: re.Match[str]) -> str:
    return " or ".join(_TOML_WORDS.get(name, name) for name in match[1].split(" | ") if name != "null")


def _container(kind: inspect.Type) -> inspect.Type:
    """The table or list among a union's members, since only that can hold further keys."""
    containers = inspect.StructType | inspect.DictType | inspect.VarTupleType
    members = kind.types if isinstance(kind, inspect.UnionType) else ()
    return next((member for member in members if isinstance(member, containers)), kind)


def _fits(value: Any, kind: inspect.Type) -> bool:
    try:
        msgspec.convert(value, _python_type(kind))
    except msgspec.ValidationError:
        return False
    return True


def _python_type(kind: inspect.Type) -> Any:
    match kind:
        case inspect.StructType():
            return kind.cls
        case inspect.VarTupleType():
            return tuple[_python_type(kind.item_type), ...]  # type: ignore[misc]
        case inspect.UnionType():
            first, *others = map(_python_type, kind.types)
            for other in others:
                first |= other
            return first
    return {inspect.IntType: int, inspect.FloatType: float, inspect.StrType: str}[type(kind)]


def check_lesson(lesson: Lesson) -> None:
    """What the types alone cannot say: that every name is sound and leads somewhere."""
    names = [variant.name for variant in lesson.variants]
    _check_choice("opens_with", lesson.opens_with, names)
    _check_reference("reference", lesson.reference, names)
    _check_data("", lesson.sizes, lesson.buffers)
    for position, variant in enumerate(lesson.variants):
        key = f"variants[{position}]"
        if not variant.name or names.index(variant.name) != position:
            raise Mistake(f"`{key}.name`: expected a name that no other variant has, got '{variant.name}'.")
        _check_variant(key, variant, lesson, names)
    for position, sweep in enumerate(lesson.sweeps):
        for name in sweep.variants:
            _check_choice(f"sweeps[{position}].variants", name, names)


def _check_variant(key: str, variant: Variant, lesson: Lesson, names: list[str]) -> None:
    sizes, buffers = lesson.sizes | variant.sizes, lesson.buffers | variant.buffers
    _check_data(f"{key}.", variant.sizes, variant.buffers)
    _check_reference(f"{key}.reference", variant.reference or "", names)
    _check_choice(f"{key}.repaired_by", variant.repaired_by, names)
    for name in variant.opens_at:
        _check_choice(f"{key}.opens_at", name, sizes)
    if variant.focus:
        _check_choice(f"{key}.focus.buffer", variant.focus.buffer, buffers)
    for name in sizes.keys() & buffers.keys():
        raise Mistake(f"`buffers.{name}`: expected a name that no size has.")


def _check_data(prefix: str, sizes: Mapping[str, Size], buffers: Mapping[str, BufferSpec]) -> None:
    for name, size in sizes.items():
        if not size.min <= size.max:
            raise Mistake(f"`{prefix}sizes.{name}.min`: expected at most `max`, {size.max}, got {size.min}.")
    for name, buffer in buffers.items():
        key = f"{prefix}buffers.{name}"
        # A buffer's name is also a file's name when it is saved.
        if not re.fullmatch(r"\w[\w.\[\]]*", name):
            raise Mistake(f"`{key}`: expected a name of letters, digits and underscores.")
        try:
            parse_fill(buffer.fill)
        except WarpLensError as error:
            raise Mistake(f"`{key}.fill`: {error}") from None
        if buffer.fill == "empty" and buffer.role in ("input", "in-place"):
            raise Mistake(
                f'`{key}.fill`: expected contents such as "random", since its role is "{buffer.role}". '
                'If the kernel only writes it, say role = "output".'
            )


def _check_reference(key: str, reference: str, variants: list[str]) -> None:
    kind, _, name = reference.partition(":")
    if reference and (kind not in ("python", "variant", "file") or not name):
        raise Mistake(
            f'`{key}`: expected "python:FUNCTION", "variant:NAME" or "file:NAME.npy", got "{reference}".'
        )
    if kind == "variant":
        _check_choice(key, name, variants)


def _check_choice(key: str, given: str, choices: Collection[str]) -> None:
    if given and given not in choices:
        raise Mistake(f"`{key}`: got '{given}'; expected one of {', '.join(choices) or '(there are none)'}.")
