"""Walks through a recorded block, forwards and backwards, and says what happens at each stop."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import TYPE_CHECKING

import numpy as np

from ..model.geometry import WARP_SIZE
from ..model.plan import Buffer
from .activity import rows_of

if TYPE_CHECKING:
    from .recording import Recording, WarpRequest
    from .trace import Trace

START = -1  # the position before anything has run
_NAMED_RESULTS = 2


class LaneState(IntEnum):
    READY = 0  # its warp is not the one that runs now
    ACTIVE = 1
    MASKED = 2  # its warp runs this line without it
    WAITING = 3
    FINISHED = 4


class Stride(Enum):
    LINE = "line"
    WARP = "warp"  # the lines of one warp
    BARRIER = "barrier"


@dataclass(frozen=True, eq=False)
class Moment:
    step: int  # of the recording: memory is as that step left it
    lanes: np.ndarray  # a LaneState for each thread
    line: int | None
    reads: dict[str, np.ndarray]  # flat indices, by buffer or shared array
    writes: dict[str, np.ndarray]
    sentence: str


class Stepping:
    """Positions run from START, through one for each line that a warp runs, to `end`."""

    def __init__(self, recording: "Recording", trace: "Trace", launch: int) -> None:
        self.recording = recording
        self.buffers: dict[str, Buffer] = {**trace.plan.buffers, **recording.shared}
        self.threads = trace.plan.launches[launch].block.volume
        self.warp_count = trace.plan.launches[launch].warps_per_block
        steps = recording.steps
        self._warps, self._lines, self._active, self._waiting, self._finished, self._intervals = (
            np.fromiter((getattr(step, name) for step in steps), np.int64, len(steps))
            for name in ("warp", "line", "active", "waiting", "finished", "interval")
        )
        self._at_barrier = np.fromiter((step.at_barrier for step in steps), bool, len(steps))
        self._of_warp = [np.flatnonzero(self._warps == warp) for warp in range(self.warp_count)]
        self._request_steps = np.array([request.step for request in recording.requests], np.int64)
        self._narrow_to_writers()
        self._steps = self._worth_a_stop()
        self.end = len(self._steps)
        self.outcome = self._judge(trace, launch)

    def _narrow_to_writers(self) -> None:
        """Every lane visits `if (lane < 8) s[lane] += …`, but only those that pass the guard do its work."""
        touching, writing = np.zeros_like(self._active), np.zeros(len(self._active), bool)
        for request in self.recording.requests:
            touching[request.step] |= int((1 << request.lanes.astype(np.int64)).sum())
            writing[request.step] |= request.kind != "read"
        self._active = np.where(writing, touching, self._active)

    def _worth_a_stop(self) -> np.ndarray:
        """All steps but those that only finish the line of the warp's last one."""
        worth = self._lines > 0
        for steps in self._of_warp:
            steps = steps[worth[steps]]
            worth[steps[1:]] = self._lines[steps[1:]] != self._lines[steps[:-1]]
        worth[self._request_steps] = True
        return np.flatnonzero(worth | self._at_barrier)

    def stops(self, stride: Stride, warp: int = 0) -> np.ndarray:
        """The positions to stop at, with both ends."""
        if stride is Stride.WARP:
            inner = np.flatnonzero(self._warps[self._steps] == warp)
        elif stride is Stride.BARRIER:
            inner = np.flatnonzero(np.diff(self._intervals[self._steps]) > 0)
        else:
            inner = np.arange(self.end)
        return np.concatenate([[START], inner, [self.end]]).astype(np.int64)

    def lane_states(self, positions: np.ndarray) -> np.ndarray:
        """[position, thread]"""
        steps = np.array([START, *self._steps, len(self._warps) - 1])[positions + 1]
        running = (positions > START) & (positions < self.end)
        states = np.full((len(positions), self.warp_count, WARP_SIZE), LaneState.READY, np.uint8)
        for warp, own in enumerate(self._of_warp):
            if not len(own):
                continue
            before = np.searchsorted(own, steps, "right") - 1
            last, begun, row = own[np.maximum(before, 0)], before >= 0, states[:, warp]
            runs = begun & running & (last == steps)
            # The barrier lets everyone go at once, though the warps then run one by one.
            held = begun & (self._intervals[last] == self._intervals[steps])
            row[runs] = LaneState.MASKED
            row[_lanes(self._finished[last] * begun)] = LaneState.FINISHED
            row[_lanes(self._active[last] * runs)] = LaneState.ACTIVE
            row[_lanes(self._waiting[last] * held)] = LaneState.WAITING
        return states.reshape(len(positions), -1)[:, : self.threads]

    def moment(self, position: int, since: int | None = None) -> Moment:
        """With `since`, the reads and writes are all those after that position."""
        lanes = self.lane_states(np.array([position]))[0]
        if position <= START:
            return Moment(START, lanes, None, {}, {}, "Nothing has run yet.")
        inside = position < self.end
        step = int(self._steps[position]) if inside else len(self._warps) - 1
        first = step + (not inside) if since is None else int(self._steps[since]) + 1 if since > START else 0
        low, high = np.searchsorted(self._request_steps, [first, step + 1])
        requests = [self.recording.requests[place] for place in range(low, high)]
        reads, writes = _touched(requests, writing=False), _touched(requests, writing=True)
        if not inside:
            return Moment(step, lanes, None, reads, writes, self.outcome)
        if since is None:
            sentence = self._tell_line(step, requests, reads, writes)
        else:
            wrote = f", having written {self._names(writes)}" * bool(writes)
            sentence = f"The block meets at barrier {self._intervals[step] + 1}{wrote}."
        return Moment(step, lanes, int(self._lines[step]) or None, reads, writes, sentence)

    def _tell_line(
        self,
        step: int,
        requests: list["WarpRequest"],
        reads: dict[str, np.ndarray],
        writes: dict[str, np.ndarray],
    ) -> str:
        count = int(self._active[step]).bit_count()
        ending = "s" * (count == 1)
        doings = [f"read{ending} {self._names(reads)}"] * bool(reads)
        doings += [f"write{ending} {self._names(writes)}"] * bool(writes)
        doings += [f"reach{'es' * (count == 1)} the barrier"] * bool(self._at_barrier[step])
        who = f"Warp {self._warps[step]}, line" if self.warp_count > 1 else "Line"
        lanes = f"{count} lane{'s' * (count != 1)}"
        text = f"{who} {self._lines[step]}: {lanes} {' and '.join(doings) or f'run{ending} it'}"
        if stray := sum(int(np.count_nonzero(~request.legal)) for request in requests):
            text += f"; {stray} of the accesses {'is' if stray == 1 else 'are'} illegal"
        if (victim := self._overwritten_warp(step, writes)) is not None:
            text += f", over warp {victim}'s values"
        return f"{text}."

    def _overwritten_warp(self, step: int, writes: dict[str, np.ndarray]) -> int | None:
        """Another warp whose plain store, with no barrier since, was the last to one of these elements."""
        if not writes or self.warp_count == 1:
            return None
        start = np.searchsorted(self._request_steps, step)
        left = dict(writes)
        for place in range(start - 1, max(start - 4 * self.warp_count, 0) - 1, -1):
            request = self.recording.requests[place]
            if self._intervals[request.step] != self._intervals[step]:
                break
            if request.kind == "write" and request.buffer in left:
                hit = np.isin(left[request.buffer], request.elements)
                if hit.any() and request.warp != self._warps[step]:
                    return int(request.warp)
                left[request.buffer] = left[request.buffer][~hit]
        return None

    def _names(self, touched: dict[str, np.ndarray]) -> str:
        return ", ".join(self._name(name, indices) for name, indices in touched.items())

    def _name(self, name: str, indices: np.ndarray) -> str:
        buffer = self.buffers.get(name)
        if buffer and len(indices) == 1:
            return buffer.name_of(int(indices[0]))
        if buffer and len(buffer.shape) == 1 and indices[-1] - indices[0] == len(indices) - 1:
            return f"{name}[{indices[0]}…{indices[-1]}]"
        return f"{len(indices):,} of {name}"

    def _judge(self, trace: "Trace", launch: int) -> str:
        """Holds what this order of the warps left against the reference, where the block has the last word."""
        if self.recording.truncated:
            return "The recording stops here, though the block runs on."
        stores = [request for request in self.recording.requests if request.kind == "write"]
        written, compared, faults, wrong = _touched(stores, writing=True), 0, [], 0
        for check in trace.check.buffers:
            later = [each.touches.get(check.name) for each in trace.launches[launch + 1 :]]
            if check.name not in written or any(touches and touches.written for touches in later):
                continue
            indices = written[check.name]
            indices = indices[(indices >= 0) & (indices < self.buffers[check.name].size)]
            indices = indices[
                trace.launches[launch].touches[check.name].writers(indices)[0] == self.recording.block
            ]
            rows = indices if check.indices is None else rows_of(check.indices, indices)
            indices, rows = indices[rows >= 0], rows[rows >= 0]
            values = np.ma.getdata(self.recording.contents(check.name)).ravel()[indices]
            expected = check.expected[rows]
            close = np.isclose(values, expected, 1e-4 * (values.dtype.kind == "f"), 0, equal_nan=True)
            bad = np.flatnonzero(np.where(values == check.actual[rows], check.wrong[rows], ~close))
            compared, wrong = compared + len(indices), wrong + len(bad)
            for place in bad[:_NAMED_RESULTS]:
                name = self.buffers[check.name].name_of(int(indices[place]))
                faults.append(f"{name} is {values[place]:.6g}, not {expected[place]:.6g}")
        if wrong:
            more = f"; {wrong - _NAMED_RESULTS:,} more are wrong" * (wrong > _NAMED_RESULTS)
            return f"Finished, wrongly: {'; '.join(faults[:_NAMED_RESULTS])}{more}."
        if compared:
            results = "The block's result is" if compared == 1 else f"The block's {compared:,} results are"
            return f"Finished. {results} right{', in this order' * (self.warp_count > 1)}."
        return "The block has finished."


def _lanes(masks: np.ndarray) -> np.ndarray:
    return masks[:, None] >> np.arange(WARP_SIZE) & 1 == 1


def _touched(requests: list["WarpRequest"], writing: bool) -> dict[str, np.ndarray]:
    pieces: dict[str, list[np.ndarray]] = {}
    for request in requests:
        if (request.kind != "read") == writing:
            pieces.setdefault(request.buffer, []).append(request.elements)
    return {name: np.unique(np.concatenate(each)) for name, each in pieces.items()}
