"""Textual's App, made safe against bursts of input and the smallest terminals."""

import asyncio
from collections import deque
from contextlib import suppress

from textual import events
from textual.app import App
from textual.errors import NoWidget
from textual.geometry import Size
from textual.widgets import Input

from cltop.tui import pastes, timers

LEAST_SIZE = Size(40, 10)  # a smaller terminal shows a corner of this
OPENING_KEYS = {
    *("slash", "o", "e", "t", "b", "enter", "tab", "shift+tab", "question_mark", "ctrl+p"),
    *("f1", "f2", "f3", "f4"),
}
SETTLING_ROUNDS = 3  # the event, what its handler sends, and what a new screen does as it opens
PATIENCE_SECONDS = 1.0  # a widget that is being removed never answers


class OrderlyApp(App[None]):
    """Handles each key, click and paste wholly before the next.

    Textual hands a burst out at once, so that all of it reaches the widget that had the focus at its start:
    a dialog that has closed since, or the tree instead of the text field that the first key opened.
    """

    def __init__(self) -> None:
        pastes.install()
        timers.install()
        super().__init__()
        self.held_input: deque[events.Event] = deque()  # the first is being handled

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Resize):
            size = Size(*map(max, event.size, LEAST_SIZE))
            await super().on_event(events.Resize(size, size))
        elif not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif self.held_input and isinstance(event, events.Key) and self._means_quit(event):
            self.exit()
        else:
            self.held_input.append(event)
            if len(self.held_input) == 1:
                await self._hand_out()

    def _means_quit(self, key: events.Key) -> bool:
        """Whether it need not wait its turn: `q` is text if a field has the focus, or may get it by then."""
        keys = {event.key for event in self.held_input if isinstance(event, events.Key)}
        may_be_text = isinstance(self.focused, Input) or len(self.screen_stack) > 1 or keys & OPENING_KEYS
        return key.key in ("ctrl+c", "ctrl+q") or (key.key == "q" and not may_be_text)

    async def _hand_out(self) -> None:
        if not self._aims_at_nothing(event := self.held_input[0]):
            await super().on_event(event)
        self.run_worker(self._settle)  # type: ignore[arg-type]

    def _aims_at_nothing(self, event: events.Event) -> bool:
        """A widget that has gone, such as a toast, keeps its place until the next layout."""
        if isinstance(event, events.MouseEvent):
            with suppress(NoWidget):
                return not self.get_widget_at(event.x, event.y)[0].is_attached
        return False

    async def _settle(self) -> None:
        if not isinstance(self.held_input[0], events.MouseMove):
            with suppress(TimeoutError):
                async with asyncio.timeout(PATIENCE_SECONDS):
                    for _ in range(SETTLING_ROUNDS):
                        await self._follow_a_message()
        self.call_later(self._take_next)

    async def _follow_a_message(self) -> None:
        """Returns when the focused widget and all above it have handled what they had been sent."""
        for node in (self.focused or self.screen).ancestors_with_self:
            reached = asyncio.Event()
            if node.call_later(reached.set):
                await reached.wait()

    async def _take_next(self) -> None:
        self.held_input.popleft()
        if self.held_input:
            await self._hand_out()
