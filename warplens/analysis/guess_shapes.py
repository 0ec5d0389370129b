"""Guesses buffers' shapes by running the kernel at two sizes and seeing how far it reaches.

Both sizes are whole multiples of the block, where a missing guard does no harm. So the shape that is found is
the one that was meant, and the missing guard shows at the size that the user then sees.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ..model.errors import WarpLensError
from ..model.expression import Expression
from ..model.finding import Kind
from ..model.geometry import ceil_div
from ..model.plan import make_plan
from ..model.request import Request
from .argument_text import Contents
from .arguments import Setup, Sides
from .guess_names import holds_offsets

_SECONDS = 1.5
_LEAST_ROOM, _MOST_ROOM = 2**13, 2**23  # elements of a trial buffer
_MOST_FACTORS = 4


@dataclass(frozen=True)
class Use:
    reach: int  # how many things pointed to it takes to hold all that was touched
    written: int
    read: bool


@dataclass(frozen=True)
class Trial:
    factors: Mapping[str, int]  # the whole-number sizes, and the sides of the grid and the block
    uses: Mapping[str, Use]
    faults: int  # kinds of error that more room would not mend
    threads: int
    instructions: int


def run_trial(setup: Setup, fills: Mapping[str, str], cancelled: Callable[[], bool]) -> Trial | None:
    """Runs with room to spare in every buffer. None if the launch cannot be simulated whole, and soon."""
    from .tracing import trace

    def request(room: Mapping[str, int]) -> Request:
        pointers = {name: Contents(fill, (room[name],)) for name, fill in fills.items()}
        return Request(replace(setup, pointers=pointers).lesson())

    try:
        threads = make_plan(request(dict.fromkeys(fills, 1))).launches[0].threads
        room = dict.fromkeys(fills, min(max(4 * threads, _LEAST_ROOM), _MOST_ROOM))
        for _ in range(6):
            result = trace(request(room), _SECONDS, cancelled)
            beyond = {
                finding.element.buffer: max(finding.element.index, int(finding.elements.max(initial=0)))
                for finding in result.errors
                if finding.kind is Kind.OUT_OF_BOUNDS and finding.element and finding.element.buffer in room
            }
            more = {
                name: min(max(8 * room[name], 2 * index), _MOST_ROOM)
                for name, index in beyond.items()
                if room[name] <= index < _MOST_ROOM
            }
            if result.sampled or not more:
                break
            room |= more
    except WarpLensError:
        return None
    if result.sampled or any(finding.kind is Kind.INVALID_LAUNCH for finding in result.errors):
        return None
    launch, uses = result.launches[0], {}
    for name, touches in launch.touches.items():
        everywhere, width = np.arange(touches.buffer.size), setup.slots[name].member.width
        written = np.flatnonzero(touches.writes(everywhere)) if touches.written else everywhere[:0]
        read = np.flatnonzero(touches.readers(everywhere)[0] >= 0) if touches.read else everywhere[:0]
        reach = max(written.max(initial=-1), read.max(initial=-1)) + 1
        uses[name] = Use(ceil_div(int(reach), width), written.size // width, touches.read)
    factors = {name: value for name, value in result.plan.sizes.items() if isinstance(value, int)}
    for name, sides in (("grid", launch.launch.grid), ("block", launch.launch.block)):
        factors |= {f"{name}.{axis}": side for axis, side in zip("xyz", sides, strict=True)}
    faults = len({finding.kind for finding in result.errors})
    return Trial(factors, uses, faults, launch.launch.threads, int(launch.activity.lane_steps.sum()))


def fit_shape(name: str, trials: Sequence[Trial], inner: Sequence[str]) -> Sides | None:
    """The simplest product of sizes that holds what every trial touched. `inner` orders its sides."""
    reaches = [trial.uses[name].reach for trial in trials]
    if not all(reaches):
        return None
    names = [factor for factor in trials[0].factors if all(trial.factors[factor] > 1 for trial in trials)]
    fits = []
    for count in range(_MOST_FACTORS + 1 if len(names) < 16 else 3):
        for factors in itertools.combinations_with_replacement(names, count):
            products = [math.prod(trial.factors[factor] for factor in factors) for trial in trials]
            ratio = Fraction(reaches[-1], products[-1])
            scales = {
                Fraction(math.ceil(ratio)),
                Fraction(round(ratio) or 1),
                Fraction(1, round(1 / ratio) or 1),
            }
            for scale in scales:
                gaps = [reach - scale * product for reach, product in zip(reaches, products, strict=True)]
                if (quality := _quality(gaps, reaches, len(set(products)) > 1)) and _plausible(
                    factors, scale
                ):
                    launch_factors = sum("." in factor for factor in factors)
                    order = (quality, scale != 1 and count > 0, launch_factors, count, abs(gaps[-1]))
                    fits.append((order, factors, scale, int(gaps[-1])))
    if not fits:
        # A reach that the data decides, as in a histogram, comes close to a round number.
        return (2 ** (max(reaches) - 1).bit_length(),) if min(reaches) > 0.8 * max(reaches) else None
    _, factors, scale, gap = min(fits)
    # One element too far is the commonest of faults, and must stay visible. A longer margin is a halo.
    meant = gap > 0 and not trials[-1].uses[name].written and (gap > 1 or holds_offsets(name))
    return _sides(factors, scale, gap if meant else 0, inner)


def _quality(gaps: Sequence[Fraction], reaches: Sequence[int], varied: bool) -> int:
    """1 is best, and 0 no fit."""
    shares = [gap / reach for gap, reach in zip(gaps, reaches, strict=True)]
    if not any(gaps):
        return 1
    if varied and len(set(gaps)) == 1 and all(abs(share) < 0.1 for share in shares):
        return 2
    return 3 if varied and all(-0.3 < share <= 0 for share in shares) else 0


def _plausible(factors: Sequence[str], scale: Fraction) -> bool:
    launch = [factor for factor in factors if "." in factor]
    return len(set(launch)) == len(launch) and (scale >= 1 or (len(factors) <= 2 and not launch))


def _sides(factors: Sequence[str], scale: Fraction, margin: int, inner: Sequence[str]) -> Sides:
    def along(axis: str) -> list[str]:
        own = [factor for factor in factors if factor.endswith(f".{axis}")]
        return ["*".join(own)] if own else []

    sizes = sorted((f for f in factors if "." not in f), key=lambda f: inner.index(f) if f in inner else -1)
    sides: list[Expression] = [*along("z"), *along("y"), *along("x"), *sizes]
    if not sides or (scale > 1 and (len(sides) > 1 or scale in (3, 4))):
        sides.append(int(scale))
    elif scale != 1:
        sides[-1] = f"{scale}*{sides[-1]}" if scale > 1 else f"ceil_div({sides[-1]}, {1 / scale})"
    return ("*".join(map(str, sides)) + f"+{margin}",) if margin else tuple(sides)
