"""A message above the maps, with the answers that it allows."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from .frame import Frame
from .labels import PlainLabel, set_role


class Notice(QFrame):
    def __init__(self, window: Frame) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.label = PlainLabel(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: dict[str, QPushButton] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(10, 4, 5, 4)
        self._row.addWidget(self.label, 1)
        window.add_bar(self, above=True)
        self.hide()

    def say(self, text: str, answers: Mapping[str, Callable[[], object]], role: str = "") -> None:
        self.label.setText(text)
        set_role(self.label, role)
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {title: QPushButton(title) for title in answers}
        for title, button in self.buttons.items():
            button.clicked.connect(lambda _=False, answer=answers[title]: answer())
            self._row.addWidget(button)
        self.show()

    def tell(self, text: str, role: str = "") -> None:
        self.say(text, {"Close": self.hide}, role)

    def refuse(self, error: Exception) -> None:
        self.tell(str(error), "error")
