"""A lesson's notes, whose links set the controls."""

from typing import Any

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from .. import theme
from ..state import State

NO_NOTES = "This kernel has no notes. Save it as a lesson, and write them in the lesson's notes.md."


class NotesPanel(QTextBrowser):
    link_clicked = Signal(str)

    def __init__(self, state: State) -> None:
        super().__init__(openLinks=False)
        self.setPlaceholderText(NO_NOTES)
        self.setAccessibleName("Notes")
        self.document().setDocumentMargin(6)
        self.document().setIndentWidth(20)
        self._state, self._notes = state, ""
        self.anchorClicked.connect(self._report)
        state.request_changed.connect(self._show_request)
        theme.changed.connect(self._show_notes)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Notes may come from anyone, so they cannot pull in files."""
        return b""

    def _mark_step(self, url: QUrl) -> None:
        """Shades the step that was followed last, so that the reader keeps their place."""
        block = self.document().firstBlock()
        while block.isValid():
            look = block.blockFormat()
            look.clearBackground()
            if any(QUrl(part.format.anchorHref()) == url for part in block.textFormats()):
                look.setBackground(QColor(theme.current().accent_soft))
            QTextCursor(block).setBlockFormat(look)
            block = block.next()

    def _report(self, url: QUrl) -> None:
        self._mark_step(url)
        self.link_clicked.emit(url.toString(QUrl.ComponentFormattingOption.FullyEncoded))

    def _show_request(self) -> None:
        assert self._state.request
        lesson = self._state.request.lesson
        notes = lesson.notes.removeprefix(f"# {lesson.title}\n")  # the toolbar has the title
        if notes != self._notes:
            self._notes = notes
            self._show_notes()

    def _show_notes(self) -> None:
        features = QTextDocument.MarkdownFeature
        self.document().setMarkdown(self._notes, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
        link, code = QTextCharFormat(), QTextCharFormat()
        link.setForeground(QColor(theme.current().accent))
        link.setFontWeight(700)
        link.setFontUnderline(False)
        code.setFontFamilies(theme.code_font().families())
        code.setFontPointSize(theme.code_font().pointSizeF())
        block = self.document().firstBlock()
        while block.isValid():
            cursor, spacing = QTextCursor(block), block.blockFormat()
            spacing.setTopMargin(0)
            spacing.setBottomMargin(4)
            cursor.setBlockFormat(spacing)
            for part in block.textFormats():
                if part.format.isAnchor() or part.format.fontFixedPitch():
                    cursor.setPosition(block.position() + part.start)
                    cursor.setPosition(cursor.position() + part.length, QTextCursor.MoveMode.KeepAnchor)
                    cursor.mergeCharFormat(link if part.format.isAnchor() else code)
            block = block.next()
        self.moveCursor(QTextCursor.MoveOperation.Start)
