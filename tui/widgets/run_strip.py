"""The strip that stays beneath every tab during a benchmark: progress, and the device's sensors."""

from collections.abc import Iterator

from textual.content import Content

from cltop.model import Device, Reading
from cltop.tui.sampler import GAUGES, Sampler
from cltop.tui.widgets.canvas import Canvas
from cltop.tui.widgets.cells import MUTED, bar, left, right, row, text


class RunStrip(Canvas):
    def __init__(self) -> None:
        super().__init__(self._draw_strip)
        self._sampler = Sampler(self, processes=False)
        self._reading: Reading | None = None
        self._doing = "Starting"
        self._fraction = 0.0

    def report(self, device: Device, doing: str, fraction: float) -> None:
        if not self._sampler.watches(device):
            self._reading = None
            self._sampler.watch(device)
        self._doing, self._fraction = f"{device.id} {doing}", fraction
        self.redraw()

    def on_unmount(self) -> None:
        self._sampler.watch(None)

    def on_sampler_sampled(self, event: Sampler.Sampled) -> None:
        if self._sampler.watches(event.device):
            self._reading = event.reading
            self.redraw()

    def _draw_strip(self, width: int, height: int) -> Iterator[Content]:
        progress = bar(self._fraction, width - 42, "$accent", track=True)
        yield row(left(self._doing, 36, "bold"), progress, right(f"{self._fraction:.0%}", 4))
        if (now := self._reading) is not None:
            yield Content("  ").join(row(text(gauge.name, MUTED), text(gauge.words(now))) for gauge in GAUGES)
