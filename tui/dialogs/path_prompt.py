"""Asks for a file name."""

import glob
import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input, Static

from cltop.tui.dialogs.base import Dialog
from cltop.tui.widgets.cells import BAD, MUTED, text


class PathPrompt(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss"), Binding("tab", "complete")]

    def __init__(
        self,
        title: str,
        hint: str,
        use: Callable[[Path], None],
        suggestion: str = "",
        *,
        writing: bool = False,
    ) -> None:
        super().__init__()
        self._hint = Static(text(hint, MUTED))
        self._input = Input(suggestion, compact=True)
        self._box = Vertical(self._input, self._hint, classes="dialog")
        self._box.border_title = title
        self._box.border_subtitle = "tab completes · enter accepts · esc closes"
        self._use = use
        self._writing = writing
        self._warned_of: Path | None = None

    def compose(self) -> ComposeResult:
        yield self._box

    def on_mount(self) -> None:
        self.set_focus(self._input)  # before the next key, which the automatic focus is not

    def action_complete(self) -> None:
        """As far as the names agree, as a shell does."""
        typed = os.path.expanduser(self._input.value)  # noqa: PTH111 (never raises)
        names = glob.glob(f"{glob.escape(typed)}*")  # noqa: PTH207 (it keeps the path as it was typed)
        shared = os.path.commonprefix(names)  # noqa: RUF071 (by letters, not by folders)
        if shared and shared.isprintable():
            self._input.value = shared + os.sep * (len(names) == 1 and Path(shared).is_dir())
            self._input.action_end()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not event.value.strip():
            return
        # Absolute, so that "-" names a file: standard input is the keyboard here.
        path = Path(os.path.expanduser(event.value.strip())).absolute()  # noqa: PTH111 (never raises)
        if self._writing and os.path.lexists(path) and path != self._warned_of:
            self._warned_of = path
            self._hint.update(text(f"{path.name} exists. Press Enter again to replace it.", BAD))
        elif not (self._writing or os.path.lexists(path)):
            self._hint.update(text(f"There is no file {path}.", BAD))
        else:
            self.dismiss()
            self._use(path)
