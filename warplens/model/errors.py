"""The errors that a user is meant to read. Anything else that is raised is our bug."""


class WarpLensError(Exception):
    """A request that cannot be carried out. The message names the cause."""

    exit_status = 2

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class NoGpuError(WarpLensError):
    """The request needs a GPU, and none can be used."""

    exit_status = 3


class Cancelled(Exception):
    """The caller no longer wants the result."""
