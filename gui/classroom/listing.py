"""Source lines, painted for a picture."""

from collections.abc import Mapping, Sequence

from pygments.lexers import CudaLexer
from pygments.styles import get_style_by_name
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from ..theme import Theme

LINE_PITCH = 1.5  # of the type's size


def paint_listing(
    painter: QPainter,
    area: QRectF,
    text: str,
    numbers: Sequence[int],
    font: QFont,
    colours: Theme,
    marked: Mapping[int, str],
) -> None:
    """The lines with these numbers, on the backgrounds in `marked`. What passes the right edge is cut."""
    lines, style = text.expandtabs(4).split("\n"), get_style_by_name(colours.code_style)
    width, pitch = QFontMetricsF(font).horizontalAdvance("0"), font.pixelSize() * LINE_PITCH
    gutter = len(str(max(numbers, default=0))) + 2
    room = int(area.width() / width) - gutter
    painter.setFont(font)
    for place, number in enumerate(numbers):
        row = QRectF(area.left(), area.top() + place * pitch, area.width(), pitch)
        base = row.center().y() + font.pixelSize() * 0.35
        if number in marked:
            painter.fillRect(row, QColor(marked[number]))
        painter.setPen(QColor(colours.muted))
        painter.drawText(QPointF(row.left() + (gutter - 1.5 - len(str(number))) * width, base), str(number))
        line = lines[number - 1].rstrip()
        for start, token, word in CudaLexer().get_tokens_unprocessed(
            line[: room - 1] + "…" if len(line) > room else line
        ):
            ink = style.style_for_token(token)["color"]
            painter.setPen(QColor(f"#{ink}" if ink else colours.text))
            if word.strip():
                painter.drawText(QPointF(row.left() + (gutter + start) * width, base), word)
