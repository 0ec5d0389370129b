"""Values along an axis: a line for each series, in a band that shows its spread."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPolygonF

from .canvas import Canvas
from .chart import Chart, Colour, Key, Look, Mark, Rule, look_keys

_SYMBOLS = ("o", "s", "t1", "p", "t", "h", "t2")
_PIXELS_FOR_A_SYMBOL = 7


@dataclass(frozen=True)
class Line:
    name: str
    colour: Colour
    marks: Sequence[Mark]  # in rising x
    dashed: bool = False
    strong: bool = False
    joined: bool = True

    @property
    def symbol(self) -> str:
        return _SYMBOLS[self.colour % len(_SYMBOLS)] if isinstance(self.colour, int) else "o"


@dataclass(frozen=True, kw_only=True, eq=False)
class LineChart(Chart):
    lines: Sequence[Line]
    rule: Rule | None = None
    own_name: str = ""  # of the marks that look OWN
    zooms: bool = True

    def keys(self) -> list[Key]:
        joined = [line for line in self.lines if line.joined and line.name]
        keys = [Key(line.name, line.colour, line.symbol, len(joined) > 1) for line in joined]
        marks = [mark for line in self.lines for mark in line.marks]
        if any(mark.look is Look.OWN for mark in marks):
            keys.append(Key(self.own_name, "text", "d"))
        if self.rule:
            keys.append(Key(self.rule.name, "muted", "dashes"))
        return keys + look_keys(marks)

    def paint(self, canvas: Canvas) -> None:
        if self.rule:
            height = canvas.at(0, self.y.position(self.rule.value)).y()
            canvas.stroke(canvas.colour("muted"), dashed=True)
            canvas.painter.drawLine(QPointF(canvas.area.left(), height), QPointF(canvas.area.right(), height))
        lines = sorted(
            (line for line in self.lines if line.name not in canvas.hidden), key=lambda line: line.strong
        )
        for line in lines:
            for failed, marks in itertools.groupby(line.marks, lambda mark: mark.look is Look.FAILED):
                if line.joined and not failed:
                    self._paint_stretch(canvas, line, list(marks))
        failures: Counter[float] = Counter()  # by x, so that they stand side by side
        for line in lines:
            self._paint_marks(canvas, line, failures)

    def _place(self, canvas: Canvas, x: float, y: float) -> QPointF:
        return canvas.at(self.x.position(x), self.y.position(y))

    def _paint_stretch(self, canvas: Canvas, line: Line, marks: list[Mark]) -> None:
        colour = canvas.colour(line.colour)
        spreads = [(mark.x, *mark.spread) for mark in marks if mark.spread]
        if spreads:
            lower = [self._place(canvas, x, low) for x, low, _ in spreads]
            upper = [self._place(canvas, x, high) for x, _, high in reversed(spreads)]
            canvas.fill(QColor(colour.red(), colour.green(), colour.blue(), 60))
            canvas.painter.drawPolygon(QPolygonF(lower + upper))
        canvas.stroke(colour, 2.6 if line.strong else 1.4, line.dashed)
        canvas.painter.drawPolyline(QPolygonF([self._place(canvas, mark.x, mark.y) for mark in marks]))

    def _paint_marks(self, canvas: Canvas, line: Line, failures: Counter[float]) -> None:
        colour, reach = canvas.colour(line.colour), 7 * canvas.unit
        roomy = len(line.marks) * _PIXELS_FOR_A_SYMBOL * canvas.unit < canvas.area.width()
        for mark in line.marks:
            centre = self._place(canvas, mark.x, mark.y)
            if mark.look is Look.FAILED:
                centre = QPointF(centre.x() - failures[mark.x] * 1.3 * reach, canvas.area.top() + reach)
                failures[mark.x] += 1
                canvas.symbol("+", centre, colour)
            elif mark.look is Look.WRONG:
                canvas.symbol("x", centre, canvas.colour("wrong"), 6)
            elif mark.look is Look.PLAIN:
                if roomy:
                    canvas.symbol(line.symbol, centre, colour, 6.5 if line.strong else 5.5)
            else:
                canvas.symbol("star" if mark.look is Look.BEST else "d", centre, colour, 8, rim="text")
            canvas.offer(QRectF(centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach), mark, True)
