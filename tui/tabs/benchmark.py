"""The Benchmark tab's first view: the peak figures, each row as it is measured."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace
from textual.binding import Binding, BindingType

from cltop.bench.catalogue import DEFAULT
from cltop.bench.options import Options
from cltop.model import Device
from cltop.opencl.naming import known_name
from cltop.text import age
from cltop.tui.state import State
from cltop.tui.tabs.base import SheetTab
from cltop.tui.views.results import result_entries
from cltop.tui.widgets.sheet import GAP, Entry, heading, prose


class BenchmarkTab(SheetTab):
    TAB = "benchmark"
    TITLE = "Peak figures"
    TESTS = DEFAULT
    NEXT = "v shows the photo pipeline"
    INVITATION = "Nothing has run yet. Press b to measure, or t to choose tests and devices."
    WAITING = "A run is under way. Rows appear here as they are measured."
    BINDINGS: ClassVar[list[BindingType]] = [Binding("t", "app.choose", "Tests")]

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._options = Options(self.TESTS)
        self.sheet.border_subtitle = self.NEXT

    def show(self) -> None:
        devices = self.state.devices
        if not devices:
            self.explain(self.TITLE, self.why_no_device())
            return
        entries: list[Entry] = []
        for device in devices:
            entries += [heading(f"{device.id} {known_name(device)}")] if len(devices) > 1 else []
            if saved := self.state.source.measurements.saved_dates(device, self.TESTS):
                some = saved != self.state.source.measurements.dates(device, self.TESTS)
                entries.append(
                    prose(f"{'Partly saved' if some else 'Saved'} {age(saved[0])}. b measures again.")
                )
            entries += list(self.entries(device)) or [prose(self._why_empty()), GAP]
        self.fill(f"{self.TITLE}: {known_name(devices[0])}" if len(devices) == 1 else self.TITLE, entries)

    def entries(self, device: Device) -> Iterator[Entry]:
        yield from result_entries(device)

    def has_content(self) -> bool:
        return any(next(self.entries(device), None) for device in self.state.snapshot.devices)

    def _why_empty(self) -> str:
        if not self.state.source.can("bench"):
            return f"This file holds nothing for this view. {self.NEXT}."
        return self.WAITING if self.state.source.activity else self.INVITATION

    def run(self) -> None:
        if self.state.devices:
            self._start(self._options, self.state.devices)
        else:
            self.app.notify("Select a device in the tree first, or press t to choose.", severity="warning")

    def choose(self) -> None:
        from cltop.tui.dialogs.chooser import Chooser

        def chosen(choice: tuple[Options, list[Device]] | None) -> None:
            if choice and source is self.state.source and self.state.can_run:
                own = tuple(test for test in choice[0].tests if test in self.TESTS)
                self._options = replace(choice[0], tests=own or self._options.tests)
                self._start(*choice)
                if not own:
                    view = "pipeline" if type(self) is BenchmarkTab else "benchmark"
                    self.app.call_later(self.app.run_action, f"open_view('{view}')")

        source = self.state.source
        self.app.push_screen(Chooser(self._options, self.state.snapshot.devices, self.state.devices), chosen)

    def _start(self, options: Options, devices: Sequence[Device]) -> None:
        if not {device.key for device in devices} & {device.key for device in self.state.devices}:
            self.state.select(self.state.source, devices[0].key)
        self.state.source.measurements.start(devices, options)
