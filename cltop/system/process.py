"""Processes that end together with all that they started."""

import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

if sys.platform == "win32":
    from . import windows as native
else:
    from . import posix as native

__all__ = ["ProcessTree", "native"]


class ProcessTree(subprocess.Popen[bytes]):
    """Ctrl-C does not reach it. Call `end` however it went.

    A `foreign` program gets the settings that our own children give themselves. On Linux it then dies with
    the thread that started it.
    """

    def __init__(
        self, command: Sequence[str], *, low_priority: bool = False, foreign: bool = False, **options: Any
    ) -> None:
        super().__init__(command, **options, **native.start_options(low_priority, foreign))
        self._kill_all = native.adopt(self.pid, low_priority)

    def end(self) -> None:
        kill_all, self._kill_all = self._kill_all, lambda: None
        kill_all()
        # A process stuck inside a kernel driver cannot die; waiting for it would freeze us too.
        # `wait` with a timeout would poll, and notice the end up to 50 ms late.
        reaper = threading.Thread(target=self.wait, daemon=True)
        reaper.start()
        reaper.join(0.2)
