"""The Benchmark tab's first view: the peak figures, each row as it is measured."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from msgspec.structs import replace
from textual.binding import Binding, BindingType

from cltop.model import Device
from cltop.opencl.naming import known_name
from cltop.present.blocks import Prose
from cltop.present.details import peak_blocks
from cltop.present.scorecard import has_scorecard, scorecard_blocks
from cltop.suite.catalogue import DEFAULT, shape_of
from cltop.suite.options import Options
from cltop.text import age
from cltop.tui.state import State
from cltop.tui.tabs.base import SheetTab
from cltop.tui.views.blocks import block_entries
from cltop.tui.widgets.sheet import GAP, Entry, heading, prose


class BenchmarkTab(SheetTab):
    TAB = "benchmark"
    EXPLAINS_UNASKED = False
    TITLE = "Peak figures"
    TESTS = DEFAULT
    NEXT = "v shows the photo test"
    WAITING = "A run is under way. Rows appear here as they are measured."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "app.choose", "Tests"),
        Binding("a", "all_rows", "All", tooltip="Every test and row, or the scorecard alone"),
    ]

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._options = Options(self.TESTS)
        self._all_rows = False
        self._subject: object = None
        self._shown: object = None  # what the rows were made from
        self.sheet.border_subtitle = self.NEXT

    @property
    def options(self) -> Options:
        """What `b` runs."""
        return self._options

    @property
    def invitation(self) -> str:
        return "Nothing has run yet. Press b to measure, or t to choose tests and devices."

    def show(self) -> None:
        subject, self._subject = self._subject, (self.state.source, [d.key for d in self.state.devices])
        if subject == self._subject and not self.sheet.is_on_screen:
            # Just opened: the rows that it had answer the key, and the newer ones follow a frame later.
            self.call_after_refresh(self.call_later, self._make_rows)
        else:
            self._make_rows()

    def _make_rows(self) -> None:
        devices, source = self.state.devices, self.state.source
        looks = self._all_rows, self.screen.classes
        shown, self._shown = self._shown, (source, devices, bool(source.activity), looks)
        if not devices:
            self.explain(self.TITLE, self.why_no_device())
        elif shown != self._shown:
            title = f"{self.TITLE}: {known_name(devices[0])}" if len(devices) == 1 else self.TITLE
            self.fill(title, self._all_entries(devices))

    def _all_entries(self, devices: Sequence[Device]) -> Iterator[Entry]:
        measurements = self.state.measurements
        measured = list(filter(self._has_rows, devices))
        for device in measured:
            saved = measurements.saved_dates(device, self.TESTS)
            partly = saved != measurements.dates(device, self.TESTS)
            note = f"{'Partly saved' if partly else 'Saved'} {age(saved[0])}" if saved else ""
            if len(devices) > 1:
                yield heading(f"{device.id} {known_name(device)}", note)
            elif note:
                yield prose(f"{note}. Press b to measure again.")
            yield from (*self.entries(device, brief=len(devices) > 1), GAP)
        if not measured:
            yield prose(self._why_empty())
        elif len(devices) > 1:
            rest = ", ".join(device.id for device in devices if device not in measured)
            yield prose(f"No figures yet for {rest}. " * bool(rest) + "Select a device in the tree for more.")

    def entries(self, device: Device, *, brief: bool) -> Iterable[Entry]:
        platform, narrow = self.state.snapshot.platform_of(device), self.screen.has_class("narrow")
        if self._all_rows or not has_scorecard(device):
            return block_entries(peak_blocks(platform, device, rows=not brief, narrow=narrow))
        if brief:
            return block_entries(scorecard_blocks(device, narrow=narrow))
        blocks = scorecard_blocks(device, narrow=narrow)
        if self.screen.has_class("tall"):
            blocks = peak_blocks(platform, device, rows=False, narrow=narrow)
        return block_entries([*blocks, Prose(), Prose("Press a for every test and row.", "muted")])

    def action_all_rows(self) -> None:
        self._all_rows = not self._all_rows
        self._make_rows()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "all_rows":
            return type(self) is BenchmarkTab and any(map(has_scorecard, self.state.devices))
        return super().check_action(action, parameters)

    def _has_rows(self, device: Device) -> bool:
        return any(shape_of(row) != "stage" for row in device.results)

    def has_content(self) -> bool:
        return any(map(self._has_rows, self.state.snapshot.devices))

    def _why_empty(self) -> str:
        if not self.state.source.live:
            return f"This file holds nothing for this view. {self.NEXT}."
        return self.WAITING if self.state.source.activity else self.invitation

    def run(self) -> None:
        if self.state.devices:
            self._start(self.options, self.state.devices)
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
        self.app.push_screen(Chooser(self.options, self.state.snapshot.devices, self.state.devices), chosen)

    def _start(self, options: Options, devices: Sequence[Device]) -> None:
        if not {device.key for device in devices} & {device.key for device in self.state.devices}:
            self.state.select(self.state.source, devices[0].key)
        self.state.measurements.start(devices, options)
