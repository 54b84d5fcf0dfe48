"""Fills the State: probes this machine, opens files and pastes, and writes exports."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from textual.message import Message
from textual.widgets import Static

from cltop.model import Snapshot
from cltop.text import counted, plain
from cltop.tui.job import Job
from cltop.tui.state import Source, State
from cltop.tui.tabs.base import StateChanged
from cltop.tui.widgets.cells import MUTED, text


class SourceBar(Static):
    """The line above the tree, which names the source on show."""

    @dataclass
    class Probed(Message):
        snapshot: Snapshot

    class ProbeEnded(Message):
        pass

    @dataclass
    class Read(Message):
        name: str
        snapshots: tuple[Snapshot, ...]

    @dataclass
    class Opened(Message):
        sources: list[Source]

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self._probe = Job(self)
        self._broken: set[str] = set()
        self._pastes = 0

    def show(self) -> None:
        self.update(text("cltop ", "bold $primary") + text(self.state.source.name, MUTED), layout=False)

    def on_unmount(self) -> None:
        self._probe.cancel()

    def probe(self) -> None:
        def work(cancel: Event) -> Iterator[Message]:
            from cltop.probe.machine import watch_machine

            try:
                yield from map(self.Probed, watch_machine(cancel=cancel))
            finally:
                if not cancel.is_set():
                    self.post_message(self.ProbeEnded())

        self.state.probing = True
        self._broken.clear()
        self._probe.start(work)
        self.post_message(StateChanged())

    def on_source_bar_probed(self, event: Probed) -> None:
        # A repeated probe starts out empty; showing that would drop the selection and the results.
        if not self.state.probes or all(driver.status != "pending" for driver in event.snapshot.drivers):
            self.state.machine.update(event.snapshot)
        for driver in event.snapshot.drivers:
            if driver.broken and driver.file not in self._broken:
                self._broken.add(driver.file)
                self.app.notify(plain(f"{Path(driver.file).name}: {driver.reason}"), severity="warning")
        self.post_message(StateChanged())

    def on_source_bar_probe_ended(self) -> None:
        self.state.probing = False
        self.state.probes += 1
        self.post_message(StateChanged())

    async def ask_to_open(self) -> None:
        from cltop.tui.dialogs.path_prompt import PathPrompt

        hint = "Output of clinfo, clpeak, darktable or cltop. Pasting it into the dashboard works too."
        await self.app.push_screen(PathPrompt("Open a file", hint, self._open_file))

    def _open_file(self, path: Path) -> None:
        from cltop.formats.read import read_file

        self._read(path.name, lambda: read_file(str(path)))

    def open_paste(self, pasted: str) -> None:
        from cltop.formats.read import read_text

        self._pastes += 1
        self._read(f"paste {self._pastes}", lambda: read_text(pasted))

    def _read(self, name: str, read: Callable[[], tuple[Snapshot, ...]]) -> None:
        Job(self).start(lambda cancel: [self.Read(name, read())])

    def on_source_bar_read(self, event: Read) -> None:
        sources = self.state.open(event.name, event.snapshots)
        found = counted(len(self.state.snapshot.devices), "device")
        self.app.notify(plain(f"Opened {event.name}: {found}. Press s to switch back."), timeout=3)
        self.post_message(self.Opened(sources))

    async def ask_to_export(self) -> None:
        from cltop.tui.dialogs.path_prompt import PathPrompt

        hint = (
            "The ending picks the format: .json holds everything, .csv is a table, and .md is a report "
            "to post. The doctor's findings are included once its tab has been opened."
        )
        name = time.strftime("cltop-%Y%m%d-%H%M.json")
        await self.app.push_screen(PathPrompt("Export to", hint, self._export, name, writing=True))

    def _export(self, path: Path) -> None:
        from cltop.present.export import write_export

        def work(cancel: Event) -> list[Message]:
            write_export(snapshot, path)
            self.app.notify(plain(str(path)), title="Exported")
            return []

        snapshot = self.state.snapshot
        Job(self).start(work)
