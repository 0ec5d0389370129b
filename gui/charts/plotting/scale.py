"""An axis: its range, where its ticks stand, and how they read."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MARGIN = 0.06
_WITHIN_A_DECADE = ((0.3, (1, 2, 5)), (0.47, (1, 3)))  # the ticks that gaps of up to so many decades allow
_SMALLEST = 1e-300  # stands for 0 on a logarithmic scale


def power(base: int, exponent: int) -> str:
    return f"{base}{str(exponent).translate(_SUPERSCRIPTS)}"


def number_tick(value: float) -> str:
    if abs(value) >= 2**17 and math.log2(abs(value)).is_integer():
        return power(-2 if value < 0 else 2, int(math.log2(abs(value))))
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if size <= abs(value) < size * 1e3:
            return f"{value / size:.4g}{suffix}"
    return f"{value:,.6g}"


def time_tick(seconds: float) -> str:
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    size, unit = next((pair for pair in units if abs(seconds) >= pair[0] * 0.9999), units[-1])
    return f"{seconds / size:,.4g} {unit}" if seconds else "0"


def ratio_text(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


@dataclass(frozen=True)
class Scale:
    """`low` and `high` are positions: values, or their logarithms on a `log` scale."""

    label: str
    low: float
    high: float
    log: bool = False
    text: Callable[[float], str] = number_tick
    marked: Sequence[float] = ()  # the values to tick, where round numbers would not do
    reversed: bool = False
    grid: bool = False
    shown: bool = True

    def position(self, value: float) -> float:
        return math.log10(max(value, _SMALLEST)) if self.log else value

    def positions(self, values: ArrayLike) -> np.ndarray:
        numbers = np.asarray(values, float)
        return np.log10(np.maximum(numbers, _SMALLEST)) if self.log else numbers

    def ticks(self, low: float, high: float, fit: float) -> list[tuple[float, str]]:
        """Positions and their labels between two positions, at most about `fit` of them."""
        gap = (high - low) / max(fit, 1)
        if self.marked:
            values: list[float] = []
            for value in sorted(self.marked):
                apart = not values or self.position(value) - self.position(values[-1]) >= gap
                if apart and low <= self.position(value) <= high:
                    values.append(value)
        elif self.log and high - low > 0.7:
            values = _decades(low, high, gap)
        elif self.log:
            values = _round_numbers(10**low, 10**high, 1.3 * (10**high - 10**low) / max(fit, 1))
        else:
            values = _round_numbers(low, high, gap)
        return [
            (self.position(each), self.text(each)) for each in values if low <= self.position(each) <= high
        ]


def span(values: Iterable[float], log: bool, from_zero: bool = False) -> tuple[float, float]:
    """The `low` and `high` that hold these values, with a margin."""
    held = [value for value in values if value > 0 or not log]
    low, high = (min(held), max(held)) if held else (0.0, 1.0)
    if log and held:
        low, high = math.log10(low), math.log10(high)
    if from_zero and not log:
        return 0.0, high * (1 + _MARGIN) or 1.0
    margin = (high - low) * _MARGIN or (0.2 if log else abs(high) * 0.2 or 1.0)
    return low - margin, high + margin


def categories(label: str, names: Sequence[str], reverse: bool = False) -> Scale:
    """The names stand at 0, 1, 2 and so on."""
    return Scale(
        label,
        -0.5,
        max(len(names), 1) - 0.5,
        text=lambda place: names[round(place)],
        marked=range(len(names)),
        reversed=reverse,
        shown=bool(names),
    )


def wants_log(values: Iterable[float], ratio: float = 20) -> bool:
    values = list(values)
    return bool(values) and min(values) > 0 and max(values) / min(values) >= ratio


def _round_numbers(low: float, high: float, gap: float) -> list[float]:
    if not gap > 0:
        return []
    unit = 10.0 ** math.floor(math.log10(gap))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= gap * 0.999)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _decades(low: float, high: float, gap: float) -> list[float]:
    factors = next((factors for widest, factors in _WITHIN_A_DECADE if gap <= widest), (1,))
    every = max(math.ceil(gap), 1)
    decades = [decade for decade in range(math.floor(low), math.ceil(high) + 1) if decade % every == 0]
    return [factor * 10.0**decade for decade in decades for factor in factors]
