"""C-like records that Python and the compiled simulator share.

A subclass of Record lists its fields. Python sees a NumPy structured array, in which a pointer is an
address. Compiled code sees a pointer with named fields, which it can index like an array; there every
integer reads as int64, so that Numba never mixes signed with unsigned.
"""

import functools
import mmap
import typing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Generic, Self, TypeVar

import numpy as np

Scalar = TypeVar("Scalar", bound=np.integer)

Int32 = Annotated[int, np.int32]
Count16 = Annotated[int, np.uint16]
Mask32 = Annotated[int, np.uint32]


class Record:
    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Self: ...


class Array(Generic[Scalar]):
    """A pointer to integers. `Annotated[Array[np.int64], 32]` holds them in the record itself."""

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> int: ...

        def __setitem__(self, index: int, value: int) -> None: ...


@dataclass(frozen=True)
class Field:
    target: type  # a NumPy integer or a Record
    pointer: bool
    length: int = 0  # of an array held in place


@functools.cache
def fields_of(record: type) -> dict[str, Field]:
    return {name: _field(hint) for name, hint in typing.get_type_hints(record, include_extras=True).items()}


def _field(hint: typing.Any) -> Field:
    if hint is int:
        return Field(np.int64, pointer=False)
    if typing.get_origin(hint) is Annotated:
        inner, detail = typing.get_args(hint)
        return Field(detail, False) if inner is int else Field(_field(inner).target, False, detail)
    return Field(typing.get_args(hint)[0] if typing.get_origin(hint) is Array else hint, pointer=True)


@functools.cache
def dtype_of(target: type) -> np.dtype:
    if Record not in target.__mro__:
        return np.dtype(target)
    return np.dtype(
        [
            (
                name,
                np.int64 if field.pointer else dtype_of(field.target),
                (field.length,) if field.length else (),
            )
            for name, field in fields_of(target).items()
        ],
        align=True,
    )


def offset_of(record: type, name: str) -> int:
    fields: typing.Any = dtype_of(record).fields
    return fields[name][1]


def allocate(target: type, shape: int | tuple[int, ...] = ()) -> np.ndarray:
    return np.zeros(shape, dtype_of(target))


def reserve(target: type, count: int) -> np.ndarray:
    """Zeroed records of which few will be used. The system gives memory only to the pages that are."""
    dtype = dtype_of(target)
    return np.frombuffer(mmap.mmap(-1, count * dtype.itemsize + 1, access=mmap.ACCESS_COPY), dtype, count)


def address_of(array: np.ndarray) -> int:
    return array.ctypes.data
