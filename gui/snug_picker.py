"""The quiet combo box at the top of a panel."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QComboBox


class SnugPicker(QComboBox):
    """As wide as its current choice, not its longest: a header has little room. Its list shows whole names."""

    def __init__(self, name: str) -> None:
        super().__init__(maxVisibleItems=20)
        self.setProperty("role", "quiet")
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.currentTextChanged.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        text = self.fontMetrics().horizontalAdvance(self.currentText())
        return QSize(text + 40, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()
