"""Puts authoring into the window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from .arguments_form import ArgumentsForm
from .document import Document
from .drafts import Drafts
from .editing import Editing
from .header_changes import HeaderChanges
from .opening import Opening
from .outside_changes import OutsideChanges
from .probing import Probing
from .saving import Saving
from .trust import Trust

if TYPE_CHECKING:
    from ..window import Window


class Authoring(QObject):
    """`window.findChild(Authoring)` finds it."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.document = document = Document(window)
        self.opening = Opening(window, document)
        self.saving = Saving(window, document)
        self.editing = Editing(window, document, self.saving.save_action)
        self.form = ArgumentsForm(window, document)
        self.outside_changes = OutsideChanges(window, document)
        self.header_changes = HeaderChanges(window, document)
        self.drafts = Drafts(window, document)
        self.trust = Trust(window)
        self.probing = Probing(window)
        document.follow_request()


def install(window: "Window") -> None:
    Authoring(window)
