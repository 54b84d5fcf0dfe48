"""Shows a text that is too long for its pane."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from cltop.tui.dialogs.base import Dialog


class Page(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "scroll_down"), Binding("k", "scroll_up")]


class Reader(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q,question_mark", "dismiss")]

    def __init__(self, content: Content, title: str = "Details") -> None:
        super().__init__()
        self._page = Page(Static(content), classes="dialog")
        self._page.border_title = title
        self._page.border_subtitle = "esc closes"

    def compose(self) -> ComposeResult:
        yield self._page

    def on_click(self) -> None:
        if not self.get_selected_text():
            self.dismiss()
