"""Makes a one-off timer fire when it is late.

Textual skips a tick that is overdue, even a timer's only one: a resize or the end of a repaint is then lost.
A toast that expires as it is mounted gets a delay below zero, and skipping that never ends.
"""

from textual import message_pump
from textual.timer import Timer


class SureTimer(Timer):
    async def _run(self) -> None:
        self._skip = self._skip and self._repeat != 0
        await super()._run()


def install() -> None:
    """`set_timer` takes the class by this name, and has no setting for skipping."""
    message_pump.Timer = SureTimer  # type: ignore[attr-defined]
