"""The small controls at the top of a chart panel."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from ..labels import ElidedLabel, plain_tip, set_role
from ..snug_picker import SnugPicker


class Picker(SnugPicker):
    """Each choice stands for a value. One that `shrinks` takes what room is left."""

    def __init__(self, name: str, shrinks: bool = False) -> None:
        super().__init__(name)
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


class OneLine(ElidedLabel):
    """Its tooltip has whatever is cut off."""

    def __init__(self, role: str = "small") -> None:
        super().__init__(role=role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def say(self, text: str, role: str = "small", tip: str = "") -> None:
        self.setText(" ".join(text.split()))
        self.setToolTip(plain_tip(tip or text))
        set_role(self, role)


def row(*parts: QWidget | None, spacing: int = 2) -> QHBoxLayout:
    """A OneLine takes the room that is left, and so does None."""
    layout = QHBoxLayout()
    layout.setSpacing(spacing)
    for part in parts:
        if part:
            layout.addWidget(part, stretch=1 if isinstance(part, OneLine) else 0)
        else:
            layout.addStretch(1)
    return layout
