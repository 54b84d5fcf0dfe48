"""The Monitor tab: live plots of the selected device, and the processes that use it."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from cltop.model import Reading
from cltop.opencl.naming import known_name
from cltop.present.blocks import Curve, Plot
from cltop.present.readings import GAUGES, RARER_GAUGES, link_text
from cltop.present.readings_processes import FIRST_ORDER, Client, next_order, process_table
from cltop.tui.state import State
from cltop.tui.tabs.base import SORT_KEYS, SheetTab
from cltop.tui.views.blocks import block_entries
from cltop.tui.widgets.canvas import Canvas
from cltop.tui.widgets.cells import MUTED, drawn, paragraph, text

SPANS = (60, 300, 600)  # seconds


class MonitorTab(SheetTab):
    TAB = "monitor"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("z", "span", "Span", tooltip="Plot the last minute, five or ten"),
        *SORT_KEYS,
        Binding("e", "export", "Export", tooltip="Write every device's readings to a file"),
    ]

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._canvas = Canvas(self._draw)
        self._span, self._order = 0, FIRST_ORDER
        self._listed: object = None
        self._titles = ("", "")
        self.sheet.styles.height, self.sheet.styles.max_height = "33%", 15

    def compose(self) -> ComposeResult:
        yield self._canvas
        yield self.sheet  # with no pane of detail: Enter shows a process in full

    @property
    def _reading(self) -> Reading | None:
        return self.state.source.reading(device) if (device := self.state.device) else None

    @property
    def _clients(self) -> list[Client]:
        return [Client(process) for process in now.processes] if (now := self._reading) else []

    def show(self) -> None:
        device, now, count = self.state.device, self._reading, len(self.state.devices)
        title = f"{device.id} {known_name(device)}" if device and now else ""
        facts = [f"first of {count} devices" * (count > 1), _link(now)] if now else []
        if self._titles != (titles := (title, " · ".join(filter(None, facts)))):  # setting them repaints
            self._titles = titles
            self._canvas.border_title, self._canvas.border_subtitle = map(text, titles)
        self._canvas.redraw()
        self.sheet.display = bool(now and now.source)
        processes = self._clients
        if self._listed != (listed := (processes, self._order)):
            self._listed = listed
            self.fill("Processes", block_entries([process_table(processes, self._order)]))

    def sampled(self) -> None:
        self.show()

    def _draw(self, width: int, height: int) -> Iterator[Content]:
        device, now = self.state.device, self._reading
        if not device or not now:
            yield from paragraph(self._why_no_readings(), MUTED).wrap(width)
            return
        trace, span = self.state.source.recorder.trace(device), SPANS[self._span]
        recent = [(age, reading) for at, reading in trace if (age := at - trace[-1][0]) >= -span]
        curves, missing = [], []
        for gauge in (*GAUGES, *RARER_GAUGES):
            points = [(age, gauge.read(reading)) for age, reading in recent]
            if any(value is not None for _, value in points):
                curves.append(
                    Curve(
                        gauge.name, points, gauge.spell, gauge.tone(now), gauge.limit(now), gauge.remark(now)
                    )
                )
            elif gauge in GAUGES:
                missing.append(gauge.name.lower())
        unknown = f"Not available: {', '.join(missing)}. " if missing and (curves or not now.note) else ""
        notes = text(unknown + now.note, MUTED).wrap(width) if unknown or now.note else []
        yield from drawn([Plot(curves, -span, 0, height - len(notes))], width)
        yield from notes

    def _why_no_readings(self) -> str:
        source = self.state.source
        if not source.live:
            return "A file has no live readings. Press s to switch to a machine."
        if source.trouble:
            return f"{source.trouble}\nPress r to try again."
        return "Reading the sensors…" if self.state.device else self.why_no_device()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("span", "sort", "export"):
            return self._reading is not None
        return super().check_action(action, parameters)

    def action_span(self) -> None:
        self._span = (self._span + 1) % len(SPANS)
        self._canvas.redraw()

    def action_sort(self, step: int) -> None:
        self._order = next_order(self._clients, self._order, step)
        self.show()

    def action_export(self) -> None:
        from cltop.output.log_file import write_log
        from cltop.present.readings_log import LogEntry
        from cltop.tui.files import ask_to_write

        source = self.state.source

        def write(path: Path) -> None:
            entries = [
                LogEntry(at, source.machine.host, device, reading)
                for device in source.snapshot.devices
                for at, reading in source.recorder.trace(device)
            ]
            write_log(sorted(entries, key=lambda entry: entry.time), path)

        hint = (
            "Every device's readings, up to ten minutes. The ending picks the format: .csv, .jsonl or .txt."
        )
        ask_to_write(self.app, "Export the readings to", hint, "cltop-readings-%Y%m%d-%H%M.csv", write)


def _link(reading: Reading) -> str:
    return link_text(reading.pcie) if reading.pcie else ""
