"""A map as a figure: light, with its title and legend."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from ..state import State
from ..theme import LIGHT
from .camera import Camera
from .legend import Legend
from .painting import paint_map
from .rulers import ruler_margins
from .scene import Scene
from .strokes import pixel_font

PAGE_SIZE = QSize(640, 680)
MARGIN = 18


def map_view(scene: Scene, area: QRectF, legend: Legend) -> QRectF:
    """What the rulers and the legend leave of the area."""
    view = area.adjusted(0, 0, 0, -legend.height - 4).marginsRemoved(ruler_margins(scene))
    return QRectF(view.x(), view.y(), max(view.width(), 8), max(view.height(), 8))


@contextmanager
def page(painter: QPainter, area: QRectF, size: QSize, title: str, subtitle: str) -> Iterator[QRectF]:
    """Scales the painter so that `size` fills the area, and gives the room that the headings leave."""
    painter.save()
    painter.fillRect(area, QColor(LIGHT.panel))
    painter.translate(area.topLeft())
    zoom = min(area.width() / size.width(), area.height() / size.height())
    painter.scale(zoom, zoom)
    inner = QRectF(0, 0, area.width() / zoom, area.height() / zoom).adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
    for text, font, colour in (
        (title, pixel_font(16, bold=True), LIGHT.text),
        (subtitle, pixel_font(12), LIGHT.muted),
    ):
        painter.setFont(font)
        painter.setPen(QColor(colour))
        used = QFontMetricsF(font).boundingRect(inner, Qt.TextFlag.TextWordWrap, text)
        painter.drawText(inner, Qt.TextFlag.TextWordWrap, text)
        inner.setTop(inner.top() + used.height() + 5)
    yield inner
    painter.restore()


def paint_page(painter: QPainter, area: QRectF, scene: Scene, subtitle: str, like: Camera | None) -> None:
    """Shows the cells that the camera `like` does, or else all."""
    with page(painter, area, PAGE_SIZE, scene.title, subtitle) as inner:
        paint_figure(painter, inner, scene, like)


def paint_figure(painter: QPainter, area: QRectF, scene: Scene, like: Camera | None) -> None:
    """The map and its legend alone."""
    legend = Legend(scene.legend(), area.width(), scene.theme)
    camera = Camera(scene.sheet, map_view(scene, area, legend))
    if like and not like.fitted:
        larger = min(camera.view.width() / like.view.width(), camera.view.height() / like.view.height())
        camera = replace(camera, zoom=like.zoom * larger, centre=like.centre)
    paint_map(painter, scene, camera)
    legend.paint(painter, QPointF(area.left(), area.bottom() - legend.height))


def subtitle_of(state: State) -> str:
    assert state.trace and state.launch_trace
    plan, launch = state.trace.plan, state.launch_trace.launch
    sizes = "".join(f", {name} = {value:,}" for name, value in plan.sizes.items())
    phase = f", {launch.title or launch.kernel}" if len(plan.launches) > 1 else ""
    return f"{plan.request.target}{phase}{sizes}; grid {launch.grid}, block {launch.block}"
