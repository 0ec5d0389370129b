"""Brings in the charts, the editor and the classroom once the first map is on the screen."""

import contextlib
import importlib
import threading
import time
from typing import TYPE_CHECKING

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, QTimer, Signal

if TYPE_CHECKING:
    from .window import Window

PACKAGES = (".charts", ".authoring", ".classroom")
# If there is still no map by then. Sooner would take a core from the first start's compiling.
LATEST_MILLISECONDS = 10_000
TURN_SECONDS = 0.015


class Extensions(QObject):
    started = Signal()  # the first map is on the screen, or is not going to be
    installed = Signal()
    _imported = Signal()

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._waiting = window, list(PACKAGES)
        self._importer = threading.Thread(target=self._import, name="imports", daemon=True)
        self._started = False
        self._unbuilt = ((module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module))
        self._imported.connect(self._install_next)
        window.closing.connect(self._waiting.clear)

    @property
    def pending(self) -> bool:
        return bool(self._waiting)

    def install_after_first_map(self) -> None:
        self._window.threads.map.painted.connect(self._start)
        self._window.state.status_changed.connect(self._start_after_error)
        QTimer.singleShot(LATEST_MILLISECONDS, self, self._start)

    def install_now(self) -> None:
        self._started = True
        self.started.emit()
        while self._waiting:
            self._install_next()

    def _start_after_error(self) -> None:
        if not self._window.state.busy:
            self._start()

    def _start(self) -> None:
        if not self._started:
            self._started = True
            QTimer.singleShot(0, self, self.started.emit)
            QTimer.singleShot(0, self, self._build_classes)

    def _build_classes(self) -> None:
        """PySide builds a class at its first use, and crashes if another thread meets it half built.
        So they are all built here, a few to a turn, before the importing thread asks for any."""
        deadline = time.perf_counter() + TURN_SECONDS
        for module, name in self._unbuilt:
            getattr(module, name)
            if time.perf_counter() > deadline:
                QTimer.singleShot(0, self, self._build_classes)
                return
        self._importer.start()

    def _import(self) -> None:
        # A failure is raised again, and seen, when the window's thread imports the same package.
        with contextlib.suppress(Exception):
            for package in (*PACKAGES, "qtawesome"):
                importlib.import_module(package, __package__)
        self._imported.emit()

    def _install_next(self) -> None:
        """One package to a turn of the event loop, so that the window keeps answering."""
        if not self._waiting:
            return
        package = self._waiting.pop(0)
        QTimer.singleShot(0, self, self._install_next)
        try:
            importlib.import_module(package, __package__).install(self._window)
        finally:
            if not self._waiting:
                self.installed.emit()
