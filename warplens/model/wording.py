"""How counts and sizes are written for a reader."""

from collections.abc import Mapping


def counted(count: int, noun: str) -> str:
    """`1 sector`, `1,536 sectors`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def named_values(values: Mapping[str, object]) -> str:
    """`n = 4, m = 8`."""
    return ", ".join(f"{name} = {value}" for name, value in values.items())
