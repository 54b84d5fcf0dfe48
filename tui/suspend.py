"""Ctrl+Z."""

import os
import signal
from contextlib import suppress

import psutil
from textual.app import App, SuspendNotSupported


def suspend_with_children(app: App[None]) -> None:
    """Textual stops this process alone: kernels would run unwatched, and `uv run` would keep the terminal."""
    if not hasattr(signal, "SIGTSTP"):
        return
    with suppress(SuspendNotSupported), app.suspend():
        children = psutil.Process().children(recursive=True)
        _tell(children, signal.SIGSTOP)
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)  # returns after `fg`; or at once, where no shell could resume us
        signal.signal(signal.SIGTSTP, handler)
        _tell(children, signal.SIGCONT)


def _tell(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
