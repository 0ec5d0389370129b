"""Hangs Compare in the window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QStackedWidget

from warplens.model.request import Request

from ..charts import Charts
from .compare_page import ComparePage
from .compare_picture import compare_picture
from .pairing import Pairing

if TYPE_CHECKING:
    from ..window import Window


class CompareTools(QObject):
    built = Signal()  # the page, which is made at its first use

    def __init__(self, window: "Window", charts: Charts) -> None:
        super().__init__(window)
        self._window, self._charts = window, charts
        self.pairing = Pairing(window.state)
        self.page: ComparePage | None = None
        self.toggle = window.menu("View").addAction("Compare side by side", "Ctrl+K")
        self.toggle.setIconText("Compare")
        self.toggle.setCheckable(True)
        self.toggle.triggered.connect(lambda on: self.start() if on else self.stop())
        window.add_tool(self.toggle, "mdi6.compare", 45)
        window.busy_checks.append(lambda: self.pairing.right.busy)
        window.closing.connect(self.pairing.right.close)
        pages = window.centralWidget()
        assert isinstance(pages, QStackedWidget)
        pages.currentChanged.connect(self._follow_page)
        alone = charts.lab.requests
        charts.lab.requests = lambda: self._both() if self.pairing.on else alone()

    def start(self, other: Request | None = None, step: str = "") -> None:
        if not self._window.state.request:
            self.toggle.setChecked(False)
            return
        self.pairing.start(other)
        if not self.page:
            self.page = ComparePage(self.pairing, self._charts.timings)
            self.page.leave.connect(self.stop)
            self.page.export.connect(lambda: self._charts.export.export_picture("Comparison"))
            self._window.pictures.append(compare_picture(self.page))
            self.built.emit()
        self.page.refresh()
        self.page.show_step(step)
        self.toggle.setChecked(True)
        self._window.show_page(self.page)

    def stop(self) -> None:
        self.pairing.stop()
        self.toggle.setChecked(False)
        if self._window.page is self.page:
            self._window.show_page(None)

    def _follow_page(self) -> None:
        if self.pairing.on and self._window.page is not self.page:
            self.stop()

    def _both(self) -> list[Request]:
        return [
            state.request for state in (self.pairing.right, self.pairing.left) if state.request and state.plan
        ]
