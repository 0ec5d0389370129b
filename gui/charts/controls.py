"""The small controls at the top of a chart panel."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QSizePolicy, QToolButton, QWidget

from ..labels import plain_tip, set_role


class Picker(QComboBox):
    """A quiet combo box. One that `shrinks` takes what room is left, and its list still shows whole names."""

    def __init__(self, name: str, shrinks: bool = False) -> None:
        super().__init__()
        self.setProperty("role", "quiet")
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._shrinks = shrinks
        self._values: list[object] = []
        if shrinks:
            self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    @property
    def value(self) -> object:
        return self._values[self.currentIndex()] if self._values else None

    def offer(self, choices: Sequence[tuple[str, object]], current: object) -> None:
        """Changes nothing that is already so, which keeps an open list open."""
        names, self._values = [name for name, _ in choices], [value for _, value in choices]
        if names != [self.itemText(row) for row in range(self.count())]:
            self.clear()
            self.addItems(names)
        self.setCurrentIndex(self._values.index(current) if current in self._values else 0)

    def minimumSizeHint(self) -> QSize:
        size = super().minimumSizeHint()
        return QSize(50, size.height()) if self._shrinks else size

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()


class OneLine(QLabel):
    """Plain text on one line, cut short where it must be; the tooltip has it all."""

    def __init__(self, role: str = "small") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def say(self, text: str, role: str = "small", tip: str = "") -> None:
        self.setText(" ".join(text.split()))
        self.setToolTip(plain_tip(tip or text))
        set_role(self, role)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def link_button(text: str, tip: str = "", checkable: bool = False) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setCheckable(checkable)
    button.setProperty("role", "link")
    return button


def row(*parts: QWidget | None, spacing: int = 2) -> QHBoxLayout:
    """None stands for the room that is left."""
    layout = QHBoxLayout()
    layout.setSpacing(spacing)
    for part in parts:
        if part:
            layout.addWidget(part, isinstance(part, OneLine))
        else:
            layout.addStretch(1)
    return layout
