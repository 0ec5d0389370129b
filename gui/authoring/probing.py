"""The Probe button: finds the smallest size that breaks the kernel, and loads it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from warplens.analysis.probe import Probe, probe

from ..jobs import Jobs
from ..notice import Notice

if TYPE_CHECKING:
    from ..window import Window


class Probing(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._state = window.state
        self._jobs = Jobs(self)
        self.notice = Notice(window)
        self.action = QAction("Probe for the smallest size that breaks", self, iconText="Probe")
        self.action.setToolTip(
            "Try awkward sizes, and load the smallest that breaks the kernel. Needs no GPU."
        )
        self.action.triggered.connect(self._start)
        window.menu("Run").addAction(self.action)
        window.add_tool(self.action, "mdi6.target", 38)
        self._state.request_changed.connect(self._stop)
        window.closing.connect(self._stop)
        window.busy_checks.append(lambda: self._jobs.busy)

    def _start(self) -> None:
        if request := self._state.request:
            self.notice.say("Probing…", {"Cancel": self._stop})
            progress = self._jobs.poster(self._show_progress)
            self._jobs.start(
                lambda stopped: probe(request, cancelled=stopped, progress=progress),
                self._show,
                self.notice.refuse,
            )

    def _stop(self) -> None:
        self._jobs.drop()
        self.notice.hide()

    def _show_progress(self, text: str, share: float) -> None:
        self.notice.label.setText(f"Probing, {share:.0%}. {text}")

    def _show(self, result: Probe) -> None:
        if result.trace:
            self._state.set_request(result.trace.request)
        self.notice.say(result.summary, {"Close": self.notice.hide}, "error" if result.trace else "good")
