"""Asks how long to burn."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, Static

from cltop.burn.events import parse_duration
from cltop.errors import InputError
from cltop.model import Device
from cltop.opencl.naming import known_name
from cltop.text import counted
from cltop.tui.dialogs.base import Dialog
from cltop.tui.widgets.cells import BAD, MUTED, text

HINT = "Such as 90s, 10m or 8h. It takes most of the free memory, and stops if it gets too hot."


class DurationPrompt(Dialog[float]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]
    DEFAULT_CSS = "DurationPrompt Input { margin: 1 0; background: $panel; }"

    def __init__(self, devices: Sequence[Device]) -> None:
        super().__init__()
        self._hint = Static(text(HINT, MUTED))
        self._input = Input(placeholder="10m", compact=True, max_length=40)
        self._box = Vertical(self._input, self._hint, classes="dialog")
        what = known_name(devices[0]) if len(devices) == 1 else f"{counted(len(devices), 'device')} at once"
        self._box.border_title = text(f"Burn {what} for how long?")
        self._box.border_subtitle = "enter starts · esc closes"

    def compose(self) -> ComposeResult:
        yield self._box

    def on_mount(self) -> None:
        self.set_focus(self._input)  # before the next key, which the automatic focus is not

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.dismiss(parse_duration(event.value or self._input.placeholder))
        except InputError as error:
            self._hint.update(text(str(error), BAD))
