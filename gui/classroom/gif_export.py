"""A stepped run as an animated GIF."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image
from PySide6.QtCore import QObject, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QProgressDialog

from warplens.analysis.stepping import Stepping

from .. import theme
from ..charts.export import picture_image, save_bytes
from ..charts.plotting.chart_picture import page_font, write_above, write_below
from ..jobs import Jobs
from ..maps.page import paint_figure
from ..picture import Picture
from .code_slide import tinted
from .listing import fitted_listing, lines_to_show
from .stepper import PLAY_MILLISECONDS, Stepper
from .timeline import CAPTION, TimelineDrawing

if TYPE_CHECKING:
    from ..window import Window

FRAME = QSize(1060, 450)
MOST_FRAMES = 200
_LAST_FRAME_MILLISECONDS = 3000
_CODE_SHARE = 0.43


class GifExport(QObject):
    """Draws one frame at each turn of the event loop, so that the window stays alive."""

    def __init__(self, window: "Window", stepper: Stepper) -> None:
        super().__init__(window)
        self._window, self._stepper = window, stepper
        self._jobs = Jobs(self)
        self._progress: QProgressDialog | None = None

    @property
    def busy(self) -> bool:
        return self._progress is not None or self._jobs.busy

    def save(self, path: Path) -> None:
        stepper, stepping = self._stepper, self._stepper.stepping
        if not stepping or self.busy:
            return
        stepper.play(False)
        stops, before = stepper.stops.tolist(), stepper.position
        cut = len(stops) > MOST_FRAMES
        if cut:
            first = min(sum(stop < before for stop in stops), len(stops) - MOST_FRAMES)
            stops = stops[first : first + MOST_FRAMES]
        timeline = TimelineDrawing(stepping, theme.LIGHT)
        picture = Picture(
            "", lambda painter, area: self._paint(painter, area, stepping, timeline), lambda: FRAME
        )
        frames: list[Image.Image] = []
        progress = self._progress = QProgressDialog(
            "Drawing the steps…", "Cancel", 0, len(stops) + 1, self._window
        )
        progress.setWindowModality(Qt.WindowModality.WindowModal)
        progress.show()

        def draw_next() -> None:
            wanted = not progress.wasCanceled() and stepper.stepping is stepping
            if wanted and len(frames) < len(stops):
                stepper.go_to(stops[len(frames)])
                frames.append(_to_pillow(picture_image(picture, 1)))
                progress.setValue(len(frames))
                QTimer.singleShot(0, self, draw_next)
                return
            self._progress = None
            progress.close()
            progress.deleteLater()
            if stepper.stepping is stepping:
                stepper.go_to(before)
            if wanted:
                limit = f" It holds {MOST_FRAMES} steps, the limit, from where you stood." * cut
                self._jobs.start(
                    lambda _: save_bytes(_encode(frames), path),
                    lambda _: self._window.tell(f"Saved {path}.{limit}"),
                    lambda error: self._window.tell(str(error)),
                )

        QTimer.singleShot(0, self, draw_next)

    def _paint(self, painter: QPainter, page: QRectF, stepping: Stepping, timeline: TimelineDrawing) -> None:
        window, moment, colours = self._window, self._stepper.moment, theme.LIGHT
        trace, traced = window.state.trace, window.state.launch_trace
        if not (moment and trace and traced):
            return
        area = page.adjusted(16, 10, -16, -8)
        block = traced.launch.grid.name_of(stepping.recording.block)
        write_above(painter, area, f"{trace.request.target}, block {block}", page_font(13), colours.muted)
        sentence = QRectF(area.left(), area.top(), area.width(), 46)
        area.setTop(sentence.top() + 32)
        write_above(
            painter,
            sentence,
            moment.sentence,
            page_font(18 if len(moment.sentence) < 85 else 13, True),
            colours.text,
        )
        write_below(painter, area, f"{CAPTION} {stepping.recording.note}")
        height = min(14 + 20 * stepping.warp_count, 70)
        area.setBottom(area.bottom() - height + 4)
        timeline.paint(
            painter,
            QRectF(area.left(), area.bottom(), area.width(), height),
            page_font(11),
            self._stepper.position,
        )
        area.setBottom(area.bottom() - 8)

        code = QRectF(area.left(), area.top(), area.width() * _CODE_SHARE, area.height())
        text, survey = trace.plan.source.text, window.state.survey
        listing = fitted_listing(
            text, lines_to_show(text, survey.line_threads if survey else ()), code, range(15, 10, -1)
        )
        rows = listing.page_with(moment.line, code.height())
        listing.paint(painter, code, rows, colours, {moment.line or 0: tinted(colours.waiting, 0.35)})
        left, half = code.right() + 14, (area.right() - code.right()) / 2
        for place, panel in enumerate((window.threads, window.data)):
            if scene := panel.scene(colours):
                box = QRectF(left + place * half, area.top(), half - 14, area.height())
                name = "Threads" if panel is window.threads else f"Data: {window.data.buffer.currentData()}"
                write_above(painter, box, name, page_font(12, True), colours.muted)
                paint_figure(painter, box, scene, panel.map.camera)


def _to_pillow(image: QImage) -> Image.Image:
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    size = image.width(), image.height()
    return Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "RGB", image.bytesPerLine())


def _encode(frames: list[Image.Image]) -> bytes:
    """One palette for all the frames keeps colours steady, and lets the file hold only what changes."""
    samples = frames[:: max(len(frames) // 6, 1)] + frames[-1:]
    sheet = Image.new("RGB", (FRAME.width(), FRAME.height() * len(samples)))
    for place, frame in enumerate(samples):
        sheet.paste(frame, (0, FRAME.height() * place))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [PLAY_MILLISECONDS] * len(rest) + [_LAST_FRAME_MILLISECONDS]
    data = io.BytesIO()
    first.save(data, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return data.getvalue()
