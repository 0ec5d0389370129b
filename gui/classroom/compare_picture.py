"""A comparison as one picture."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from warplens.model.wording import counted

from .. import theme
from ..charts.plotting.chart_picture import page_font, write_above, write_below
from ..charts.timing.reading import sizes_text
from ..maps.page import paint_figure
from ..picture import Picture
from .compare_side import CompareSide
from .compare_table import ROW_PITCH, paint_table
from .listing import LINE_PITCH, Listing

if TYPE_CHECKING:
    from .compare_page import ComparePage

_WIDTH, _HEIGHT_LESS_CODE = 1200, 570
_CODE_PIXELS = 14
_MOST_LINES = 16
_MARGIN, _GAP = 22, 36


def compare_picture(page: "ComparePage") -> Picture:
    def code_height() -> int:
        rows = max(len(_listing(*pair).rows) for pair in zip(page.sides, page.differences, strict=True))
        return round(min(rows, _MOST_LINES) * _CODE_PIXELS * LINE_PITCH)

    def paint(painter: QPainter, whole: QRectF) -> None:
        colours, request = theme.LIGHT, page.pairing.left.request
        painter.save()
        painter.fillRect(whole, QColor(colours.panel))
        area = whole.adjusted(_MARGIN, 14, -_MARGIN, -12)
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
    code, listing = area.adjusted(0, area.height() - code_height, 0, 0), _listing(side, numbers)
    rows = listing.rows if len(listing.rows) <= _MOST_LINES else listing.rows[: _MOST_LINES - 1]
    listing.paint(painter, code, rows, colours, dict.fromkeys(numbers, QColor(colours.raised)))
    if left_out := sum(row.first for row in listing.rows[len(rows) :]):
        code.setTop(code.bottom() - listing.pitch)
        write_above(painter, code, f"and {counted(left_out, 'line')} more", page_font(12), colours.muted)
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


def _listing(side: CompareSide, numbers: list[int]) -> Listing:
    text = side.state.plan.source.text if side.state.plan else ""
    return Listing(text, numbers, (_WIDTH - 2 * _MARGIN - _GAP) / 2, _CODE_PIXELS)
