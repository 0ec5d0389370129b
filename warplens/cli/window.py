"""`warplens [TARGET]`, which opens the window."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..model.errors import WarpLensError
from .options import TARGET_HELP, LaunchOptions, with_launch_options
from .target import make_request

FIRST_LESSON = "triangle"
_SIDES = range(320, 8193)


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))


def draw_off_screen() -> None:
    """Lets Qt make pictures with no display. Windows and macOS always have one, with better fonts."""
    if sys.platform not in ("win32", "darwin"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"


def _read_size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,5})[x×](\d{1,5})", text.strip().lower())
    if not sides or any(int(side) not in _SIDES for side in sides.groups()):
        raise WarpLensError(
            f"--window-size takes WIDTHxHEIGHT, each from {_SIDES[0]} to {_SIDES[-1]}, not '{text}'."
        )
    return int(sides[1]), int(sides[2])


@with_launch_options
def command(
    *,
    target: Annotated[str | None, Argument(metavar="TARGET", help=TARGET_HELP)] = None,
    launch: LaunchOptions,
    screenshot: Annotated[
        Path | None,
        Option(metavar="FILE.png", help="Save the window once it has settled, and exit. Needs no display."),
    ] = None,
    window_size: Annotated[str | None, Option(metavar="WxH", help="The window's size in pixels.")] = None,
) -> int:
    """Open the window. The word `open` may be left out."""
    size = _read_size(window_size) if window_size else None
    chosen = target is not None or launch != LaunchOptions()
    request = make_request(target or FIRST_LESSON, launch) if chosen else None
    if screenshot:
        draw_off_screen()
    elif not has_display():
        raise WarpLensError(
            "There is no display to open the window on. These need none: "
            "warplens list, trace, run, sweep, chart, probe, kernels and doctor, "
            "and warplens --screenshot FILE.png."
        )
    try:
        from warplens.gui.app import open_window
    except ImportError as error:
        raise WarpLensError(f"The window cannot start: {error}. `warplens doctor` says what to do.") from None
    return open_window(request, screenshot=screenshot, size=size)
