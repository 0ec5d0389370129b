"""The one model that every view mirrors. A view changes it through its methods and redraws on its signals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import structs
from PySide6.QtCore import QObject, QTimer, Signal

from warplens.analysis.activity import rows_of
from warplens.model.device import broken_limits
from warplens.model.errors import WarpLensError
from warplens.model.expression import Number
from warplens.model.finding import Element, Finding, ThreadId
from warplens.model.plan import Buffer, Plan, make_plan
from warplens.model.request import Override, Request

from .overlay import Overlay
from .selection import Selection
from .worker import Question, Worker

if TYPE_CHECKING:
    from warplens.analysis.recording import Recording
    from warplens.analysis.survey import Survey
    from warplens.analysis.trace import LaunchTrace, Trace
    from warplens.analysis.tracing import Tracer

SURVEY_SECONDS = 0.5
CLOSE_SURVEY_TURNS = 16
PROMPT_DETAIL_THREADS = 4096  # a larger launch gets its detail once the controls have been still for a moment
STILL_MILLISECONDS = 150


@dataclass(frozen=True)
class Progress:
    text: str
    share: float


class State(QObject):
    """`request` and `plan` are what the controls say. `trace` is the last good picture: while it is `stale`,
    it belongs to an earlier request, and so do `survey`, `recording` and `selection`.
    """

    request_changed = Signal()  # and the plan
    trace_changed = Signal()  # a new trace, a refined one, or another launch of it
    launch_changed = Signal()
    survey_changed = Signal()
    recording_changed = Signal()
    selection_changed = Signal()
    overlay_changed = Signal()
    status_changed = Signal()  # error, stale, progress, busy

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.request: Request | None = None
        self.plan: Plan | None = None
        self.trace: Trace | None = None
        self.launch = 0
        self.survey: Survey | None = None  # of the whole launch
        self.close_survey: Survey | None = None  # of blocks in view that `survey` does not cover
        self.recording: Recording | None = None  # of the selected thread's block, else of one that works
        self.detail_error: WarpLensError | None = None  # why there is no survey or recording
        self.selection = Selection()
        self.overlay: Overlay | None = None
        self.error: WarpLensError | None = None
        self.stale = False
        self.progress: Progress | None = None
        self._recorded_block: int | None = None
        self._close_blocks = np.empty(0, np.int64)
        self._detail_timer = QTimer(self, singleShot=True, interval=STILL_MILLISECONDS)
        self._detail_timer.timeout.connect(self._ask_for_detail)
        self._worker = Worker(self)
        self._worker.traced.connect(self._show_trace)
        self._worker.failed.connect(self.fail)
        self._worker.progressed.connect(self._show_progress)
        self._worker.rested.connect(self._rest)

    @property
    def busy(self) -> bool:
        return self._worker.busy or self._detail_timer.isActive()

    @property
    def launch_trace(self) -> "LaunchTrace | None":
        return self.trace.launches[min(self.launch, len(self.trace.launches) - 1)] if self.trace else None

    @property
    def launched(self) -> bool:
        """Whether there is a trace of a launch that a device would accept."""
        return self.launch_trace is not None and not broken_limits(self.launch_trace.launch)

    @property
    def buffers(self) -> dict[str, Buffer]:
        """The trace's buffers, and the recorded block's shared arrays."""
        shared = self.recording.shared if self.recording else {}
        return {**(self.trace.plan.buffers if self.trace else {}), **shared}

    @property
    def usual_buffer(self) -> str:
        """The output that the selected launch writes, or else whatever it writes or has."""
        traced, buffers = self.launch_trace, self.trace.plan.buffers if self.trace else {}

        def rank(name: str) -> tuple[bool, bool]:
            written = traced is not None and name in traced.touches and traced.touches[name].written
            return written, buffers[name].role in ("output", "in-place")

        return max(buffers, key=rank, default=next(iter(self.buffers), ""))

    @classmethod
    def showing(cls, trace: "Trace", launch: int, survey: "Survey | None") -> "State":
        """A finished trace, to draw without a simulator."""
        state = cls()
        state.request, state.plan, state.trace, state.launch = trace.request, trace.plan, trace, launch
        state.survey = survey
        return state

    def set_request(self, request: Request) -> None:
        """Starts on it at once, also if it equals the last one."""
        launch = self.launch
        if self.request is None or _place(request) != _place(self.request):
            self.launch = 0
        self.request, self.plan, self.error, self.progress = request, None, None, None
        self.stale = self.trace is not None
        try:
            self.plan = make_plan(request)
            self.launch = min(self.launch, len(self.plan.launches) - 1)
        except WarpLensError as error:
            self.error = error
        self._detail_timer.stop()
        self._worker.start(request if self.plan else None)
        self.set_overlay(None)
        if launch != self.launch:
            self._start_afresh(Selection())
        self.request_changed.emit()
        if launch != self.launch:
            self.launch_changed.emit()
        self.status_changed.emit()

    def set_sizes(self, given: Mapping[str, Number] | None = None, /, **named: Number) -> None:
        assert self.request
        sizes = {**(given or {}), **named}
        self.set_request(structs.replace(self.request, sizes=self.request.sizes | sizes))

    def overrule(self, **fields: Any) -> None:
        """Sets `grid`, `block` or `shared_bytes` of the selected launch. None gives it back."""
        assert self.request
        override = structs.replace(self.request.overrides.get(self.launch, Override()), **fields)
        overrides = self.request.overrides | {self.launch: override}
        kept = {launch: each for launch, each in overrides.items() if each != Override()}
        self.set_request(structs.replace(self.request, overrides=kept))

    def fail(self, error: WarpLensError) -> None:
        """Stops work and shows the error. The last good picture stays, marked stale."""
        self._detail_timer.stop()
        self._worker.start(None)
        self.error, self.progress, self.stale = error, None, self.trace is not None
        self.status_changed.emit()

    def set_launch(self, launch: int) -> None:
        if launch != self.launch and self.plan and 0 <= launch < len(self.plan.launches):
            self.launch = launch
            self._start_afresh(Selection(element=self.selection.element))
            self.launch_changed.emit()

    def select(
        self,
        thread: ThreadId | None = None,
        element: Element | None = None,
        line: int | None = None,
        finding: Finding | None = None,
    ) -> None:
        """Replaces the selection; with no arguments, clears it."""
        selection = Selection(thread, element, line, finding)
        if selection != self.selection:
            self.selection = selection
            self._record()
            self.selection_changed.emit()

    def select_finding(self, finding: Finding) -> None:
        self.set_launch(finding.launch)
        self.select(next(iter(finding.examples), None), finding.element, None, finding)

    def set_overlay(self, overlay: Overlay | None) -> None:
        if overlay is not self.overlay:
            self.overlay = overlay
            self.overlay_changed.emit()

    def ask(
        self,
        topic: str,
        work: Callable[["Tracer"], Any],
        answered: Callable[[Any], None],
        failed: Callable[[WarpLensError], None] | None = None,
    ) -> None:
        """Runs `work` in the background. The answer comes only if the request and launch are still these."""
        launch = self.launch

        def answer(result: Any) -> None:
            if launch == self.launch:
                answered(result)

        self._worker.ask(topic, Question(work, answer, failed or self._show_detail_error))

    def look_at(self, blocks: np.ndarray, closely: np.ndarray) -> None:
        """Has `blocks` simulated next, and finds the lines and variables of those looked at `closely`."""
        if self.stale or not self.launched or not self.launch_trace:
            return
        launch = self.launch
        if (rows_of(self.launch_trace.activity.detailed_blocks, blocks) < 0).any():
            self.ask("focus", lambda tracer: tracer.focus(launch, blocks), lambda _: None)
        self._close_blocks = closely
        self._survey_closely(CLOSE_SURVEY_TURNS)

    def _survey_closely(self, turns: int) -> None:
        """Slow blocks take several turns, each of which shows what it has."""
        blocks, launch = self._close_blocks, self.launch
        if not (turns and len(blocks) and self.survey and self.launch_trace):
            return
        last = np.array(self.launch_trace.launch.block.volume - 1)
        for survey in filter(None, (self.survey, self.close_survey)):
            unreached = survey.sampled and any(
                np.ma.is_masked(survey.values(name, blocks, last)) for name in survey.labels[:1]
            )
            if survey.covers(blocks).all() and not unreached:
                return

        def show(survey: "Survey") -> None:
            self.close_survey = survey
            self.survey_changed.emit()
            self._survey_closely(turns - 1)

        self.ask("close survey", lambda tracer: tracer.survey(launch, blocks, SURVEY_SECONDS), show)

    def survey_of(self, blocks: np.ndarray) -> "Survey | None":
        """Whichever survey knows more of these blocks."""
        surveys = [survey for survey in (self.survey, self.close_survey) if survey]
        if len(surveys) < 2:
            return next(iter(surveys), None)
        return max(reversed(surveys), key=lambda survey: int(survey.covers(blocks).sum()))

    def release(self) -> None:
        """Stops work and lets go of the trace, which may be large. The request stays, to be set again."""
        self._detail_timer.stop()
        self._worker.start(None)
        self.trace, self.stale, self.progress = None, False, None
        self._start_afresh(Selection())
        self.status_changed.emit()

    def close(self) -> None:
        self._worker.close()

    def _show_trace(self, trace: "Trace") -> None:
        earlier, refined = self.trace, self.trace is not None and not self.stale
        self.trace, self.stale = trace, False
        self.progress = Progress("Simulating", trace.progress) if trace.progress < 1 else None
        if refined:
            if (finding := self.selection.finding) and finding not in trace.findings:
                self.selection = replace(self.selection, finding=_same_finding(finding, trace))
                self.selection_changed.emit()
            if earlier and earlier.progress < 1 == trace.progress:
                self._ask_for_detail()  # what was found while the launch still ran may be partial
            self.trace_changed.emit()
        else:
            self._start_afresh(self._still_meant(earlier.plan, trace.plan) if earlier else Selection())
        self.status_changed.emit()

    def _still_meant(self, before: Plan, after: Plan) -> Selection:
        """The part of the selection that means the same under the new plan."""
        if _place(before.request) != _place(after.request) or self.launch >= len(before.launches):
            return Selection()
        old, new = before.launches[self.launch], after.launches[self.launch]
        thread, element, line = self.selection.thread, self.selection.element, self.selection.line
        same_buffer = element and before.buffers.get(element.buffer) == after.buffers.get(element.buffer, ())
        return Selection(
            thread if (old.grid, old.block) == (new.grid, new.block) else None,
            element if same_buffer else None,
            line if before.source.text == after.source.text else None,
        )

    def _start_afresh(self, selection: Selection) -> None:
        self.survey = self.close_survey = self.recording = self.detail_error = self._recorded_block = None
        selected, self.selection = self.selection, selection
        self.set_overlay(None)
        if self.launched and self.launch_trace and self.launch_trace.launch.threads > PROMPT_DETAIL_THREADS:
            self._detail_timer.start()
        else:
            self._ask_for_detail()
        self.trace_changed.emit()
        self.survey_changed.emit()
        self.recording_changed.emit()
        if selected != Selection():
            self.selection_changed.emit()

    def _ask_for_detail(self) -> None:
        if self.launched and not self.stale:
            launch, self._recorded_block = self.launch, None
            self.ask("survey", lambda tracer: tracer.survey(launch, None, SURVEY_SECONDS), self._show_survey)
            self._record()

    def _record(self) -> None:
        if self.stale or not self.launched or not self.launch_trace:
            return
        if self.selection.thread:
            block = self.selection.thread.block
        elif self._recorded_block is None and self.trace and self.trace.progress == 1:
            activity = self.launch_trace.activity
            block = int(activity.blocks[np.argmax(activity.working > 0)]) if len(activity.blocks) else 0
        else:
            return
        if block != self._recorded_block:
            self._recorded_block, launch = block, self.launch
            self.ask("recording", lambda tracer: tracer.record(launch, block), self._show_recording)

    def _show_survey(self, survey: "Survey") -> None:
        self.survey = survey
        self.survey_changed.emit()

    def _show_recording(self, recording: "Recording") -> None:
        self.recording = recording
        self.recording_changed.emit()

    def _show_detail_error(self, error: WarpLensError) -> None:
        self.detail_error = error
        self.survey_changed.emit()
        self.recording_changed.emit()

    def _show_progress(self, text: str, share: float) -> None:
        self.progress = Progress(text, share)
        self.status_changed.emit()

    def _rest(self) -> None:
        self.progress = None
        self.status_changed.emit()


def _place(request: Request) -> tuple[str, str, str]:
    """Which variant of which lesson, whatever its sizes and edits."""
    lesson = request.lesson
    return lesson.folder, lesson.name, request.variant_name or lesson.opens_with or lesson.variants[0].name


def _same_finding(finding: Finding, trace: "Trace") -> Finding | None:
    key = (finding.kind, finding.lines, finding.launch)
    return next((each for each in trace.findings if (each.kind, each.lines, each.launch) == key), None)
