"""Shows a run as it goes: rows on standard output, progress on standard error."""

import sys

from msgspec.structs import replace
from rich.console import Console
from rich.live import Live
from rich.text import Text

from cltop.bench.events import Measured, Started
from cltop.bench.options import QUICK_NOTE
from cltop.model import Device, Result, Snapshot
from cltop.present.layout import as_text
from cltop.present.scorecard import result_blocks
from cltop.text import plain

from .common import say
from .table import say_blocks


class Progress:
    """A terminal gets each test redrawn as it grows. A pipe gets each when it ends."""

    def __init__(self, snapshot: Snapshot, *, print_rows: bool, quick: bool) -> None:
        self.snapshot, self.print_rows, self.quick = snapshot, print_rows, quick
        self.console = Console(stderr=True, highlight=False)
        self.redraws = sys.stdout.isatty() and sys.stderr.isatty() and self.console.is_interactive
        self.live: Live | None = None
        self.device: Device | None = None
        self.rows: list[Result] = []

    def show(self, event: Started | Measured) -> None:
        test = event.test if isinstance(event, Started) else event.result.test
        if event.device is not self.device or (self.rows and self.rows[0].test != test):
            self.close()
        if event.device is not self.device:
            self._introduce(event.device)
        if isinstance(event, Measured) and self.print_rows:
            self._add(event.result)
        status = f"[{event.fraction:4.0%}] {event.device.id} {test}"
        if self.redraws:
            self._redraw(f"{status}; Ctrl-C cancels")
        elif isinstance(event, Started):
            print(status, file=sys.stderr, flush=True)

    def close(self) -> None:
        """Print what is left of the current test."""
        if self.live:
            self.live.stop()
            self.live = None
        if self.rows:
            say_blocks(result_blocks(Device(id="", results=tuple(self.rows))), indent=2)
        self.rows = []

    def _introduce(self, device: Device) -> None:
        self.device = device
        if self.print_rows:
            platform = self.snapshot.platform_of(device)
            say(plain(f"{device.id}  {device.name} ({platform.name}{', bundled' * platform.bundled})"))
            if self.quick:
                say(f"  Note: {QUICK_NOTE}")

    def _add(self, row: Result) -> None:
        row = replace(row, notes=tuple(note for note in row.notes if note != QUICK_NOTE))  # said above
        self.rows.append(row)

    def _redraw(self, status: str) -> None:
        lines = as_text(result_blocks(Device(id="", results=tuple(self.rows))), self.console.width, 2)
        if not self.live:
            self.live = Live(console=self.console, auto_refresh=False, transient=True, redirect_stdout=False)
            self.live.start()
        newest = [*lines, status][1 - self.console.height :]
        self.live.update(Text("\n".join(newest), no_wrap=True, overflow="ellipsis"), refresh=True)
