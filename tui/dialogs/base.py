"""What all dialogs share."""

from typing import TypeVar

from textual.await_complete import AwaitComplete
from textual.screen import ModalScreen

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer]):
    def dismiss(self, result: Answer | None = None) -> AwaitComplete:
        """Textual closes whichever screen is on top, so a second call would close the dashboard's own."""
        return super().dismiss(result) if self.app.screen is self else AwaitComplete()
