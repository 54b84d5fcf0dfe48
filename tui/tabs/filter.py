"""A tab whose rows can be narrowed by typing."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from cltop.tui.state import State
from cltop.tui.tabs.base import SheetTab


class FilterTab(SheetTab):
    PLACEHOLDER: ClassVar[str]

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "clear_filter", "Clear", tooltip="Clear the filter")
    ]

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.filter = Input(placeholder=self.PLACEHOLDER, compact=True, select_on_focus=False)
        self.filter.display = False

    def compose(self) -> ComposeResult:
        yield self.filter
        yield from super().compose()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.filter.display if action == "clear_filter" else super().check_action(action, parameters)

    def action_open_filter(self) -> None:
        self.filter.display = True
        self.screen.set_focus(self.filter)  # at once, unlike `focus`

    def action_clear_filter(self) -> None:
        if self.filter.has_focus:
            self.sheet.focus()
        self.filter.display = False
        self.filter.clear()
        self.refresh_bindings()

    def on_input_changed(self) -> None:
        self.show()

    def on_input_submitted(self) -> None:
        self.sheet.focus()

    def key_down(self) -> None:
        self.sheet.focus()
