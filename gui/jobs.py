"""Work that must not hold up the window."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from warplens.model.errors import Cancelled, WarpLensError
from warplens.model.progress import IsCancelled

Work = Callable[[IsCancelled], Any]
Failed = Callable[[WarpLensError], None]


def readable(error: Exception) -> WarpLensError:
    """What the user is told of an error in background work."""
    if isinstance(error, WarpLensError):
        # Its frames, and those of the errors behind it, would keep the buffers alive.
        error.__context__ = error.__cause__ = None
        return error.with_traceback(None)
    if isinstance(error, MemoryError):
        return WarpLensError("This computer ran out of memory. Choose smaller sizes.")
    logging.getLogger("warplens").error("Background work failed", exc_info=error)
    return WarpLensError(f"WarpLens itself failed here, not your kernel: {type(error).__name__}: {error}")


class Jobs(QObject):
    """One job at a time on a thread of its own. A new job replaces the last, whose answer never comes."""

    _posted = Signal(int, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self._number = 0
        self._turn = threading.Lock()
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self, work: Work, done: Callable[[Any], None], failed: Failed) -> None:
        """`work` is given a function that says when it is no longer wanted."""
        self._number += 1
        self.busy = True
        threading.Thread(target=self._run, args=(self._number, work, done, failed), daemon=True).start()

    def drop(self) -> None:
        self._number += 1
        self.busy = False

    def poster(self, receive: Callable[..., None]) -> Callable[..., None]:
        """For the job that is started next: a function that hands its arguments to `receive`."""
        number = self._number + 1
        return lambda *values: self._post(number, partial(receive, *values))

    def _run(self, number: int, work: Work, done: Callable[[Any], None], failed: Failed) -> None:
        with self._turn:
            if number != self._number:
                return
            try:
                answer = partial(done, work(lambda: number != self._number))
            except Cancelled:
                answer = partial(failed, WarpLensError("Cancelled."))
            except Exception as error:
                answer = partial(failed, readable(error))
            self._post(number, partial(self._finish, answer))

    def _finish(self, answer: Callable[[], None]) -> None:
        self.busy = False
        answer()

    def _post(self, number: int, call: Callable[[], None]) -> None:
        if number == self._number:
            self._posted.emit(number, call)

    def _deliver(self, number: int, call: Callable[[], None]) -> None:
        if number == self._number:
            call()
