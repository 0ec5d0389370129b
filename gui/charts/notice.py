"""A message above the maps, which goes when the request changes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout

from ..labels import plain_label, set_role
from ..state import State
from .controls import link_button


class Notice(QFrame):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = link_button("Close")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 5, 4, 5)
        layout.addWidget(self.label, 1)
        layout.addWidget(close, 0, Qt.AlignmentFlag.AlignTop)
        close.clicked.connect(self.hide)
        state.request_changed.connect(self.hide)
        self.hide()

    def say(self, text: str, role: str = "") -> None:
        self.label.setText(text)
        set_role(self.label, role)
        self.show()
