"""Shows a run as it goes: rows on standard output, progress on standard error."""

import sys

from msgspec.structs import replace
from rich.console import Console
from rich.live import Live
from rich.text import Text

from cltop.bench.events import Measured, Started
from cltop.bench.options import QUICK_NOTE
from cltop.model import Device, Result, Snapshot
from cltop.present.results import in_sweep
from cltop.present.results_text import body_lines, heading, row_line
from cltop.text import plain

from .common import say


class Progress:
    """A terminal gets each test redrawn as it grows, since a new row rescales the bars.

    A pipe gets each row once, at once and without a bar. Only tables and plots wait for their last row.
    """

    def __init__(self, snapshot: Snapshot, *, print_rows: bool, quick: bool) -> None:
        self.snapshot, self.print_rows, self.quick = snapshot, print_rows, quick
        self.console = Console(stderr=True, highlight=False)
        self.redraws = sys.stdout.isatty() and sys.stderr.isatty() and self.console.is_interactive
        self.live: Live | None = None
        self.device: Device | None = None
        self.rows: list[Result] = []
        self.printed = 0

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
        rows, printed, self.rows, self.printed = self.rows, self.printed, [], 0
        if rows:
            say("\n".join([*([] if printed else [heading(rows[0])]), *body_lines(rows, printed), "\n"]))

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
        if self.redraws or row.value is None or row.test == "pipeline" or in_sweep(row):
            return
        if not self.printed:
            say(heading(row))
        for waiting in self.rows[self.printed :]:
            say(row_line(waiting))
        self.printed = len(self.rows)

    def _redraw(self, status: str) -> None:
        lines = [heading(self.rows[0]), *body_lines(self.rows)] if self.rows else []
        if not self.live:
            self.live = Live(console=self.console, auto_refresh=False, transient=True, redirect_stdout=False)
            self.live.start()
        newest = [*lines, status][1 - self.console.height :]
        self.live.update(Text("\n".join(newest), no_wrap=True, overflow="ellipsis"), refresh=True)
