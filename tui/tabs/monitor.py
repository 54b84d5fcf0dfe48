"""The Monitor tab: live plots of the selected device, and the processes that use it."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.content import Content

from cltop.model import Reading
from cltop.present.readings import GAUGES, Gauge
from cltop.text import size
from cltop.tui.state import State
from cltop.tui.tabs.base import BaseTab
from cltop.tui.widgets.canvas import Canvas
from cltop.tui.widgets.cells import HEADING, MUTED, columns, left, paragraph, right, row, text

PLOT_STYLES = ("$primary", "$secondary", "$error", "$warning", "$success")
TALLEST_PLOT = 9


class MonitorTab(BaseTab):
    TAB = "monitor"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._canvas = Canvas(self._draw)

    def compose(self) -> ComposeResult:
        yield self._canvas

    def show(self) -> None:
        device = self.state.device
        self._canvas.border_title = text(device.name if device else "")
        self._canvas.redraw()

    def sampled(self) -> None:
        self._canvas.redraw()

    def _draw(self, width: int, height: int) -> Iterator[Content]:
        device = self.state.device
        if not device or not (now := self.state.source.reading(device)):
            words = "Reading the sensors…" if self.state.device else self.why_no_device()
            yield from text(words, MUTED).wrap(width)
            return
        recent = [reading for _, reading in self.state.source.recorder.trace(device)][-width:]
        note = paragraph(now.note, MUTED).wrap(width) if now.note else []
        values = [[gauge.read(reading) for reading in recent] for gauge in GAUGES]
        plotted = [any(value is not None for value in series) for series in values]
        spare = height - len(note) - len(GAUGES) - max(height // 4, 4)
        plot_height = min(max(spare // max(sum(plotted), 1), 1), TALLEST_PLOT)
        yield from note
        for gauge, series, has_plot, style in zip(GAUGES, values, plotted, PLOT_STYLES, strict=True):
            top = gauge.limit(now) or 1.1 * max(value or 0 for value in series) or 1
            yield _title(gauge, now, f"0 to {gauge.spell(top)}, last {width} s" if has_plot else "", width)
            if has_plot:
                fractions = [None if value is None else value / top for value in series]
                yield from (text(line.rjust(width), style) for line in columns(fractions, plot_height))
        if now.source:
            yield from _processes(now, width)


def _title(gauge: Gauge, now: Reading, scale: str, width: int) -> Content:
    title = row(text(gauge.name, HEADING), text(gauge.words(now), "bold" if scale else MUTED))
    return title + right(scale, width - title.cell_length, MUTED)


def _processes(now: Reading, width: int) -> Iterator[Content]:
    name_width = min(width - 26, 40)
    yield row(left("Process", name_width, HEADING), text(f"{'PID':>8} {'Load':>5} {'Memory':>10}", MUTED))
    for process in now.processes:
        load = "n/a" if process.load_percent is None else f"{process.load_percent:.0f}%"
        memory = "n/a" if process.memory is None else size(process.memory)
        yield row(left(process.name, name_width), text(f"{process.pid:>8} {load:>5} {memory:>10}"))
    if not now.processes:
        yield text("None seen using this device.", MUTED)
