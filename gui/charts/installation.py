"""Puts the charts into the window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from warplens.gpu.client import GpuWorker

from ..frame import Place
from .correctness.correctness_panel import CorrectnessPanel
from .correctness.verdicts import Verdicts
from .export_menu import ExportMenu
from .occupancy_panel import OccupancyPanel
from .plotting.chart_picture import chart_picture
from .timing.gpu_session import GpuSession
from .timing.timing_lab import TimingLab

if TYPE_CHECKING:
    from ..window import Window


class Charts(QObject):
    """`window.findChild(Charts)` finds it."""

    def __init__(self, window: "Window", worker: GpuWorker | None = None) -> None:
        super().__init__(window)
        self._window, state = window, window.state
        self.session = GpuSession(self, worker)
        self.lab = TimingLab(window, self.session)
        self.timings = timings = self.lab.timings
        self.verdicts = Verdicts(state, self.session, timings)
        self.correctness = CorrectnessPanel(state, self.verdicts)
        self.occupancy = OccupancyPanel(state, window.settings.get("occupancy device", ""))
        self.export = ExportMenu(window, timings)
        self._jobs = (self.verdicts.jobs, self.correctness.jobs, self.occupancy.jobs)

        window.add_panel(self.occupancy, "Occupancy", Place.BOTTOM_LEFT)
        window.add_panel(self.correctness, "Correctness", Place.BOTTOM_MIDDLE)
        window.pictures += [
            chart_picture("Timing chart", timings.charts, timings.caption),
            chart_picture("Error map and histogram", self.correctness.charts, self.correctness.caption),
            chart_picture("Occupancy chart", self.occupancy.charts, self.occupancy.caption),
        ]
        window.busy_checks.append(lambda: self.correctness.busy or any(jobs.busy for jobs in self._jobs))
        window.closing.connect(self._close)
        self.correctness.clicked.connect(lambda element: state.select(element=element))

    def _close(self) -> None:
        self._window.settings.set("occupancy device", self.occupancy.device.name)
        for jobs in self._jobs:
            jobs.drop()


def install(window: "Window") -> None:
    Charts(window)
