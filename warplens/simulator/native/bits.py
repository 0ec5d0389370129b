"""Processor instructions that Numba has no word for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ..state import LANES
from .pointers import BYTES, INT64, Pointer

DEFINED_AT_ZERO = ir.IntType(1)(0)
VECTOR = ir.VectorType(INT64, LANES)


def _on_integers(build: Callable[..., Any], result: Any = types.int64) -> Any:
    """An intrinsic over int64 values, from a function of an LLVM builder and those values."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, *values)

    if build.__code__.co_argcount == 2:
        return intrinsic(lambda typing, a: (result(types.int64), code))
    return intrinsic(lambda typing, a, b: (result(types.int64, types.int64), code))


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    return builder.trunc(
        builder.lshr(builder.mul(builder.zext(a, wide), builder.zext(b, wide)), wide(64)), INT64
    )


count_bits = _on_integers(lambda builder, a: builder.ctpop(a))
lowest_bit = _on_integers(lambda builder, a: builder.cttz(a, DEFINED_AT_ZERO))
leading_zeros = _on_integers(lambda builder, a: builder.ctlz(a, DEFINED_AT_ZERO))
reverse_bits = _on_integers(lambda builder, a: builder.bitreverse(a))
unsigned_less = _on_integers(lambda builder, a, b: builder.icmp_unsigned("<", a, b), types.boolean)
unsigned_shift = _on_integers(lambda builder, a, b: builder.lshr(a, b))
unsigned_divide = _on_integers(lambda builder, a, b: builder.udiv(a, b))
unsigned_high_product = _on_integers(_high_product)


@intrinsic
def fused(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        return builder.call(
            builder.module.declare_intrinsic("llvm.fma", [kind], ir.FunctionType(kind, [kind] * 3)), values
        )

    return a(a, a, a), build


@intrinsic
def fill_zeros(typing: Any, start: Any, size: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cgutils.memset(builder, builder.inttoptr(values[0], BYTES), values[1], 0)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64), build


def _load_row(builder: Any, row: Any) -> Any:
    return builder.load(builder.bitcast(row, VECTOR.as_pointer()), align=8)


def _as_vector(builder: Any, value: Any) -> Any:
    """A row, or one number in every lane."""
    if value.type != INT64:
        return _load_row(builder, value)
    first = builder.insert_element(VECTOR(None), value, INT64(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _row_or_number(kind: Any) -> Any:
    return kind if isinstance(kind, Pointer) else types.int64


def _lane_update(update: Callable[[Any, Any, Any], Any]) -> Any:
    """An intrinsic of a row, a mask and an operand, which gives the row new values in the mask's lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row, mask, operand = values
        old = _load_row(builder, row)
        new = update(builder, old, _as_vector(builder, operand))
        chosen = builder.bitcast(builder.trunc(mask, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))
        builder.store(builder.select(chosen, new, old), builder.bitcast(row, VECTOR.as_pointer()), align=8)
        return context.get_dummy_value()

    def typed(typing: Any, row: Any, mask: Any, operand: Any) -> Any:
        return types.void(row, types.int64, _row_or_number(operand)), build

    return intrinsic(typed)


put_in_lanes = _lane_update(lambda builder, old, operand: operand)
add_to_lanes = _lane_update(lambda builder, old, operand: builder.add(old, operand))


def _lane_test(test: Callable[[Any, Any, Any], Any]) -> Any:
    """An intrinsic that tests a row against a number or another row, and gives the mask of the lanes that pass."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        passed = test(builder, _load_row(builder, values[0]), _as_vector(builder, values[1]))
        return builder.zext(builder.bitcast(passed, ir.IntType(LANES)), INT64)

    return intrinsic(lambda typing, row, value: (types.int64(row, _row_or_number(value)), build))


lanes_equal = _lane_test(lambda builder, row, value: builder.icmp_unsigned("==", row, value))
lanes_below = _lane_test(lambda builder, row, value: builder.icmp_unsigned("<", row, value))
lanes_with_bits = _lane_test(
    lambda builder, row, value: builder.icmp_unsigned("!=", builder.and_(row, value), VECTOR(None))
)
