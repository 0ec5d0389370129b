"""A value over two axes, as coloured cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .canvas import Canvas, ink_on, ramp_colour
from .chart import Chart, Key, Look, Mark
from .scale import Scale

_KEYS = {
    Look.BEST: Key("fastest", "waiting", "frame"),
    Look.WRONG: Key("wrong result", "wrong", "x"),
    Look.FAILED: Key("did not run", "idle", "box"),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class HeatChart(Chart):
    cells: Sequence[tuple[Mark, float]]  # each at its column and row, with its value
    values: Scale

    def keys(self) -> list[Key]:
        looks = {mark.look for mark, _ in self.cells}
        best = [mark.label for mark, _ in self.cells if mark.look is Look.BEST]
        named = {Look.BEST: replace(_KEYS[Look.BEST], name=f"fastest: {best[0]}")} if len(best) == 1 else {}
        return [key for look, key in (_KEYS | named).items() if look in looks]

    def colour_scale(self) -> Scale:
        return self.values

    def paint(self, canvas: Canvas) -> None:
        scale = self.values
        for mark, value in sorted(self.cells, key=lambda cell: cell[0].look is Look.BEST):
            box = canvas.box(mark.x - 0.5, mark.y - 0.5, mark.x + 0.5, mark.y + 0.5)
            if min(box.width(), box.height()) > 6:
                box.adjust(0.5, 0.5, -0.5, -0.5)
            # A wrong result has no colour of the ramp, so that it cannot look fast.
            if mark.look in (Look.WRONG, Look.FAILED):
                colour = canvas.colour("idle" if mark.look is Look.FAILED else "raised")
            else:
                share = (scale.position(value) - scale.low) / (scale.high - scale.low)
                colour = ramp_colour(share, canvas.theme)
            canvas.painter.fillRect(box, colour)
            if mark.look is Look.WRONG:
                canvas.symbol("x", box.center(), canvas.colour("wrong"), 6)
            elif box.height() > canvas.font.pixelSize():
                canvas.text(mark.label * (canvas.width_of(mark.label) < box.width() - 2), box, ink_on(colour))
            if mark.look is Look.BEST:
                canvas.stroke(canvas.colour("waiting"), 2.4)
                canvas.painter.drawRect(box)
            canvas.offer(box, mark)
