"""A comparison as one picture."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from .. import theme
from ..charts.plotting.chart_picture import page_font, write_above, write_below
from ..charts.timing.reading import sizes_text
from ..maps.page import paint_figure
from ..picture import Picture
from .compare_side import CompareSide
from .compare_table import ROW_PITCH, paint_table
from .listing import LINE_PITCH, paint_listing

if TYPE_CHECKING:
    from .compare_page import ComparePage

_WIDTH, _HEIGHT_LESS_CODE = 1200, 570
_CODE_PIXELS = 13
_MOST_LINES = 16
_GAP = 36


def compare_picture(page: "ComparePage") -> Picture:
    def code_height() -> int:
        return round(min(max(map(len, page.differences)), _MOST_LINES) * _CODE_PIXELS * LINE_PITCH)

    def paint(painter: QPainter, whole: QRectF) -> None:
        colours, request = theme.LIGHT, page.pairing.left.request
        painter.save()
        painter.fillRect(whole, QColor(colours.panel))
        area = whole.adjusted(22, 14, -22, -12)
        if request:
            write_above(
                painter,
                area,
                f"{request.lesson.title}, {sizes_text(request.all_sizes)}",
                page_font(20, True),
                colours.text,
            )
        write_above(painter, area, page.pairing.sentence, page_font(14), colours.muted)
        write_below(painter, area, page.table.table.note)
        height = 3 * ROW_PITCH * QFontMetricsF(page_font(14)).height()
        area.setBottom(area.bottom() - height)
        paint_table(
            painter,
            QRectF(area.left(), area.bottom(), area.width(), height),
            page.table.table,
            page_font(14),
            colours,
        )
        width = (area.width() - _GAP) / 2
        for place, (side, numbers) in enumerate(zip(page.sides, page.differences, strict=True)):
            half = QRectF(area.left() + place * (width + _GAP), area.top() + 10, width, area.height() - 24)
            _paint_side(painter, half, side, numbers, code_height())
        painter.restore()

    def available() -> bool:
        return page.pairing.on and all(side.state.launched and not side.state.stale for side in page.sides)

    return Picture("Comparison", paint, lambda: QSize(_WIDTH, _HEIGHT_LESS_CODE + code_height()), available)


def _paint_side(
    painter: QPainter, area: QRectF, side: CompareSide, numbers: list[int], code_height: float
) -> None:
    colours, trace, traced = theme.LIGHT, side.state.trace, side.state.launch_trace
    if not trace or not traced:
        return
    launch = traced.launch
    phase = f"{launch.title or launch.kernel}: " * (len(trace.launches) > 1)
    write_above(
        painter, area, f"{trace.request.variant.name}: {traced.threads}", page_font(16, True), colours.text
    )
    write_above(
        painter, area, f"{phase}grid {launch.grid}, block {launch.block}", page_font(12), colours.muted
    )
    font = theme.code_font()
    font.setPixelSize(_CODE_PIXELS)
    code = QRectF(area.left(), area.bottom() - code_height, area.width(), code_height)
    shown = numbers if len(numbers) <= _MOST_LINES else numbers[: _MOST_LINES - 1]
    paint_listing(
        painter, code, trace.plan.source.text, shown, font, colours, dict.fromkeys(shown, colours.raised)
    )
    if len(shown) < len(numbers):
        code.setTop(code.bottom() - _CODE_PIXELS * LINE_PITCH)
        write_above(
            painter, code, f"and {len(numbers) - len(shown)} more lines", page_font(12), colours.muted
        )
    panels = [panel for panel in (side.threads, side.data) if not panel.isHidden()]
    width = area.width() / len(panels)
    for place, panel in enumerate(panels):
        if scene := panel.scene(colours):
            box = QRectF(
                area.left() + place * width, area.top() + 6, width - 10, area.height() - code_height - 16
            )
            name = "Threads" if panel is side.threads else f"Data: {side.data.buffer.currentData()}"
            write_above(painter, box, name, page_font(12, True), colours.muted)
            paint_figure(painter, box, scene, panel.map.camera)
