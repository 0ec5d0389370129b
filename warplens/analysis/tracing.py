"""Simulates a request, launch by launch, and gathers what the analyses say into a Trace."""

import functools
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..compiler.compile import compile_kernel
from ..compiler.kernel import Build
from ..model.errors import WarpLensError
from ..model.fills import make_buffers
from ..model.finding import Finding, Kind
from ..model.geometry import WARP_SIZE
from ..model.plan import make_plan
from ..model.request import Request
from ..simulator.machine import WarpOrder
from ..simulator.machine_code import Progress
from ..simulator.memory import Contents
from ..simulator.program import load_program
from ..simulator.state import Trouble
from .activity import collect_activity
from .check import check, required_elements, unchecked
from .closeups import Closeups
from .coverage import unwritten_outputs
from .explanations import Scene, explain
from .exploration import Exploration, Setting, total_of
from .hints import launch_hints, unread_inputs
from .incidents import Incident, group_incidents, read_incidents
from .recording import Recording
from .survey import Survey
from .touches import GlobalTouches
from .trace import LaunchTrace, ThreadCounts, Trace
from .traffic import Traffic, collect_traffic
from .validity import launch_problems

DEFAULT_BUDGET = 30.0

CHECKED_WHOLE = (
    "Every thread was checked for accesses out of bounds or misaligned, races, reads of undefined memory, "
    "barriers and warp masks that do not match, endless waits, failed assertions and unwritten outputs."
)
CHECKED_SAMPLE = (
    "Only a sample of the blocks was checked. Unwritten outputs, the result, and races between blocks or in large "
    "buffers need the whole launch: use smaller sizes or a larger budget."
)
CLOCK_FULL = " The launch synchronises so often that its last part was not checked for races."


def _never() -> bool:
    return False


def _silently(text: str, share: float) -> None:
    pass


class Tracer:
    """Works on a request a slice at a time. Use it from one thread."""

    def __init__(
        self,
        request: Request,
        budget: float = DEFAULT_BUDGET,
        cancelled: Callable[[], bool] = _never,
        progress: Progress = _silently,
    ) -> None:
        self.plan = plan = make_plan(request)
        self._budget, self._cancelled, self._progress = budget, cancelled, progress
        progress("Compiling", 0)
        self._kernels = [
            compile_kernel(plan.source, launch.kernel, cancelled=cancelled) for launch in plan.launches
        ]
        self._programs = [
            load_program(kernel, Build.OPTIMISED, False, cancelled, progress) for kernel in self._kernels
        ]
        self._invalid = [
            Finding(Kind.INVALID_LAUNCH, message, launch=position)
            for position, (launch, program) in enumerate(zip(plan.launches, self._programs, strict=True))
            for message in launch_problems(plan.source, launch, program)
        ]
        self._explorations: list[Exploration] = []
        self._closeups: list[Closeups] = []
        self._scenes: dict[tuple[int, bool], Scene] = {}
        self._settled: dict[int, LaunchTrace] = {}
        self._final: Trace | None = None
        self._inputs: Mapping[str, np.ndarray] = {}
        if not self._invalid:
            progress("Making the inputs", 0)
            self._inputs = make_buffers(plan)
            undefined = dict.fromkeys(name for name, buffer in plan.buffers.items() if buffer.undefined)
            self._contents = Contents(self._inputs, undefined)
            self._begin_next()

    def _begin_next(self) -> None:
        position = len(self._explorations)
        left = len(self.plan.launches) - position
        # Even with the budget spent, each launch gets a moment, so that it has a picture.
        budget = max(self._budget - sum(each.seconds for each in self._explorations), min(self._budget, 0.5))
        setting = Setting(
            self._programs[position], self.plan.launches[position], self.plan.buffers, self._contents
        )
        exploration = Exploration(setting, budget, self._cancelled, sample_share=1 / left)
        variant = self.plan.request.variant
        labels = self.plan.request.lesson.labels if variant.labels is None else variant.labels
        self._explorations.append(exploration)
        self._closeups.append(Closeups(self.plan, exploration, labels, self._cancelled, self._progress))

    @property
    def _explored(self) -> bool:
        if self._invalid or self._explorations[-1].stopped:
            return True
        return len(self._explorations) == len(self.plan.launches) and self._explorations[-1].done

    @property
    def done(self) -> bool:
        return self._final is not None and not any(each.focusing for each in self._explorations)

    def advance(self, seconds: float) -> Trace:
        """Works for about this long, and gives the best trace so far."""
        self.work(seconds)
        if self._final is None:
            trace = self._assemble()
            if not self._explored:
                return trace
            self._final = trace
        return self._final

    def work(self, seconds: float) -> float:
        """Like `advance`, but gives only the share that is done."""
        deadline = time.perf_counter() + seconds
        for position, exploration in enumerate(self._explorations):
            if exploration.focusing:
                exploration.advance_focus(seconds if self._explored else 0.7 * seconds)
                self._settled.pop(position, None)
                self._final = None
        while not self._explored:
            current = self._explorations[-1]
            if current.done:
                self._begin_next()
                continue
            current.advance(max(deadline - time.perf_counter(), 0.001))
            if current.complete and current.whole:
                self._contents = current.whole.contents
            if time.perf_counter() >= deadline:
                break
        return self._share

    def focus(self, launch: int, blocks: np.ndarray) -> None:
        if launch < len(self._explorations):
            self._explorations[launch].focus(blocks)

    def survey(self, launch: int, blocks: np.ndarray | None = None, seconds: float = 1.0) -> Survey:
        if launch >= len(self._closeups):
            return Survey(self._programs[launch], [], {}, not self._explored, ())
        return self._closeups[launch].survey(blocks, seconds)

    def record(
        self,
        launch: int,
        block: int,
        build: Build | None = Build.OPTIMISED,
        order: WarpOrder = WarpOrder.ASCENDING,
    ) -> Recording:
        """With no build given: the debug build, unless its result differs from the optimised one's."""
        while launch >= len(self._closeups) and not self._explored:
            self.work(0.05)
        if launch >= len(self._closeups):
            raise WarpLensError("This launch never starts, so there is nothing to follow.")
        if not 0 <= block < self.plan.launches[launch].grid.volume:
            raise WarpLensError(f"The grid has no block {block}.")
        return self._closeups[launch].record(block, build, order)

    def _follows_sample(self, position: int) -> bool:
        return not all(each.complete for each in self._explorations[:position])

    def _assemble(self) -> Trace:
        plan = self.plan
        launches = tuple(self._launch_trace(position) for position in range(len(plan.launches)))
        findings = list(self._invalid)
        incidents: list[Incident] = []
        for position, exploration in enumerate(self._explorations):
            if not self._follows_sample(position):
                own = list(_trusted_incidents(exploration))
                scene = self._scene(position, launches[position].sampled)
                findings += (explain(scene, group) for group in group_incidents(own))
                incidents += own
            if exploration.done and exploration.any_finished:
                findings += launch_hints(plan, position, launches[position], self._kernels[position])

        required: Mapping[str, np.ndarray | None] = {}
        checked = CHECKED_WHOLE
        if self._invalid:
            verdict, checked = (
                unchecked("The launch is invalid, so nothing ran."),
                "Only the launch was checked.",
            )
        elif self._explorations[-1].stopped or any(each.trouble == Trouble.TRAP for each in incidents):
            verdict = unchecked("The launch does not reach its end, so it has no result.")
        elif not self._explored or any(launch.sampled for launch in launches):
            verdict = unchecked(
                "Only a sample of the blocks has been simulated, so there is no result to check."
            )
            checked = CHECKED_SAMPLE
            if self._explored and not any(finding.severity == "error" for finding in findings):
                self._refuse_if_nothing_finished()
        else:
            required = required_elements(plan, self._inputs)
            findings += unwritten_outputs(plan, self._contents, required, launches)
            findings += unread_inputs(plan, launches, self._kernels)
            verdict = check(plan, self._inputs, launches[-1].buffers, self._run_variant)
            states = [each.whole.state for each in self._explorations if each.whole]
            checked += CLOCK_FULL * any(state["clock"] == state["last_time"] for state in states)
            if verdict.status == "correct":
                findings = [_despite_luck(finding) for finding in findings]
        findings.sort(key=lambda finding: (finding.kind.rank, finding.launch, finding.lines))
        return Trace(plan, launches, tuple(findings), verdict, required, checked, self._share)

    @property
    def _share(self) -> float:
        done = sum(each.progress for each in self._explorations) / len(self.plan.launches)
        return 1.0 if self._explored else min(done, 0.99)

    def _refuse_if_nothing_finished(self) -> None:
        for exploration in self._explorations:
            if not exploration.any_finished:
                lines = [line for machine in exploration.machines for line in machine.running_lines]
                place = f": it is still running on line {lines[0]}" if lines else ""
                raise WarpLensError(
                    f"No block of {exploration.setting.launch.kernel} finished within the budget of {self._budget:g} s"
                    f"{place}. Check that its loop ends, use smaller sizes, or raise the budget.",
                    lines[0] if lines else None,
                )

    def _run_variant(self, request: Request) -> Mapping[str, np.ndarray]:
        other = trace(request, self._budget, self._cancelled)
        if not other.buffers:
            raise WarpLensError(f"{request.target} could not be simulated to its end.")
        return other.buffers

    def _scene(self, position: int, sampled: bool) -> Scene:
        if (position, sampled) not in self._scenes:
            launch, names = (
                self.plan.launches[position],
                [each.name for each in self._kernels[position].parameters],
            )
            scalars = {name: value for name in names if isinstance(value := launch.arguments.get(name), int)}
            variables = functools.cache(self._closeups[position].variables)
            lines = self.plan.source.text.split("\n")
            self._scenes[position, sampled] = Scene(position, launch, scalars, lines, variables, sampled)
        return self._scenes[position, sampled]

    def _launch_trace(self, position: int) -> LaunchTrace:
        if position in self._settled:
            return self._settled[position]
        launch, buffers = self.plan.launches[position], self.plan.buffers
        if position >= len(self._explorations):
            waiting = not self._explored
            launched = launch.threads if min(*launch.grid, *launch.block) > 0 else 0
            counts = ThreadCounts(launched, 0, 0, waiting, launched * waiting)
            touches = {name: GlobalTouches(buffer, []) for name, buffer in buffers.items()}
            return LaunchTrace(
                launch, waiting, counts, collect_activity(launch, []), Traffic({}), 0.0, touches, {}
            )

        exploration = self._explorations[position]
        sampled = not (exploration.complete or exploration.stopped) or self._follows_sample(position)
        working, faulting = (
            exploration.estimate(total_of(name), launch.block.volume) for name in ("working", "faulting")
        )
        steps, lane_steps = (
            exploration.estimate(total_of(name), 0).value for name in ("steps", "lane_steps")
        )
        machines = exploration.machines
        arrays = machines[0].contents.arrays if exploration.complete and not sampled else {}
        trace = LaunchTrace(
            launch=launch,
            sampled=sampled,
            threads=ThreadCounts(
                launch.threads, round(working.value), round(faulting.value), sampled, round(working.margin)
            ),
            activity=collect_activity(launch, exploration.drawn_machines),
            traffic=collect_traffic(exploration.weights()),
            lane_use=lane_steps / max(WARP_SIZE * steps, 1),
            touches={name: GlobalTouches(buffer, machines) for name, buffer in buffers.items()},
            buffers={name: arrays[name] for name in buffers if name in arrays},
            printed=machines[0].services.printed,
        )
        if exploration.done:
            self._settled[position] = trace
        return trace


def _despite_luck(finding: Finding) -> Finding:
    if finding.kind != Kind.RACE:
        return finding
    return replace(
        finding, message=f"{finding.message} This run's result is right, but only by luck of order."
    )


def _trusted_incidents(exploration: Exploration) -> Iterator[Incident]:
    """A block run out of its turn may miss what earlier blocks would have written, or wait for them."""
    for machine in exploration.machines:
        for incident in read_incidents(machine):
            needs_others = incident.trouble == Trouble.ENDLESS_WAIT or (
                incident.trouble == Trouble.UNINITIALIZED and not incident.shared
            )
            if machine is exploration.whole or not needs_others:
                yield incident


def trace(
    request: Request,
    budget: float = DEFAULT_BUDGET,
    cancelled: Callable[[], bool] = _never,
    progress: Progress = _silently,
) -> Trace:
    tracer = Tracer(request, budget, cancelled, progress)
    while (share := tracer.work(0.1)) < 1:
        progress("Simulating", share)
    return tracer.advance(0)
