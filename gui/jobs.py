"""Work that must not hold up the window."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from warplens.model.errors import Cancelled, WarpLensError

Stopped = Callable[[], bool]
Work = Callable[[Stopped], Any]
Failed = Callable[[WarpLensError], None]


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
            except WarpLensError as error:
                answer = partial(failed, error)
            except Exception as error:
                logging.exception("A background job failed")
                answer = partial(failed, WarpLensError(f"A fault in WarpLens: {error!r}"))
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
