"""The Benchmark tab: a worker thread drives the kernels, and each row appears as it is measured."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Event

from msgspec.structs import replace
from textual.message import Message

from cltop.bench.catalogue import DEFAULT
from cltop.bench.events import Measured, Started
from cltop.bench.families.pipeline.stages import TEST as PIPELINE
from cltop.bench.families.pipeline.stages import TOTAL
from cltop.bench.options import Options
from cltop.bench.run import run_benchmarks
from cltop.model import Device
from cltop.present.results import title
from cltop.text import plain
from cltop.tui.job import Job
from cltop.tui.state import Source, State
from cltop.tui.tabs.base import SheetTab, StateChanged
from cltop.tui.views.pipeline import pipeline_entries
from cltop.tui.views.results import result_entries, row_key
from cltop.tui.widgets.run_strip import RunStrip
from cltop.tui.widgets.sheet import GAP, Entry, heading, prose

VIEWS = ("Peak figures", "Photo pipeline")
PROBE_WAIT_SECONDS = 5


class BenchmarkTab(SheetTab):
    @dataclass
    class Stepped(Message):
        step: Started | Measured

    class Ended(Message):
        pass

    @dataclass
    class Saved(Message):
        trouble: str

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._job = Job(self)
        self._options = Options(DEFAULT)
        self._wants_pipeline: dict[Source, bool] = {}  # unless chosen, whichever view has something to show
        self._strip: RunStrip | None = None
        self._newest: Hashable = None  # the cursor follows the run until the user moves it

    def on_unmount(self) -> None:
        self._job.cancel()

    @property
    def _in_pipeline(self) -> bool:
        tests = {result.test for device in self.state.devices for result in device.results}
        return self._wants_pipeline.get(self.state.source, tests == {PIPELINE})

    def show(self, follow: Hashable = None) -> None:
        devices = self.state.devices
        view, other = VIEWS[::-1] if self._in_pipeline else VIEWS
        self.sheet.border_subtitle = f"v shows the {other.lower()}"
        if not devices:
            self.explain("Benchmark", self.why_no_device())
            return
        entries: list[Entry] = []
        for device in devices:
            entries += [heading(f"{device.id} {device.name}")] if len(devices) > 1 else []
            entries += self._entries(device) or [prose(self._why_empty()), GAP]
        self.fill(f"{view}: {devices[0].name}" if len(devices) == 1 else view, entries, follow=follow)

    def _entries(self, device: Device) -> list[Entry]:
        if not self._in_pipeline:
            return list(result_entries(device))
        rows = [result for result in device.results if result.test == PIPELINE]
        finished = not self.state.running or any(row.variant == TOTAL for row in rows)
        return list(pipeline_entries(device, finished=finished)) if rows else []

    def _why_empty(self) -> str:
        if not self.state.source.live:
            return f"This file holds no {'pipeline timings' if self._in_pipeline else 'peak figures'}."
        if self.state.running:
            first = "The CPU baseline is timed first, which can take half a minute. " * self._in_pipeline
            return f"A run is under way. {first}Rows appear here as they are measured."
        if self._in_pipeline:
            return (
                "Is OpenCL worth it for your photos? Press b to develop a generated raw photo, "
                "on this device and on the CPU, stage by stage."
            )
        return "Nothing has run yet. Press b to measure this device, or t to choose tests and devices."

    def offers(self, action: str) -> bool:
        return {"view": True, "choose": self.state.can_run}.get(action) or super().offers(action)

    def action_view(self) -> None:
        self._wants_pipeline[self.state.source] = not self._in_pipeline
        self.show()

    def run(self) -> None:
        if not self.state.devices:
            self.app.notify("Select a device in the tree first, or press t to choose.", severity="warning")
            return
        peak_tests = tuple(test for test in self._options.tests if test != PIPELINE) or DEFAULT
        tests = (PIPELINE,) if self._in_pipeline else peak_tests
        self._start(replace(self._options, tests=tests), self.state.devices)

    def action_choose(self) -> None:
        from cltop.tui.dialogs.chooser import Chooser

        def chosen(choice: tuple[Options, list[Device]] | None) -> None:
            if choice:
                self._options = choice[0]
                self._start(*choice)

        options = replace(self._options, tests=(PIPELINE,)) if self._in_pipeline else self._options
        self.app.push_screen(Chooser(options, self.state.snapshot.devices, self.state.devices), chosen)

    def cancel(self) -> None:
        self._job.cancel()

    def _start(self, options: Options, devices: Sequence[Device]) -> None:
        self.state.running = True
        self._wants_pipeline[self.state.machine] = options.tests == (PIPELINE,)
        self._newest = None
        machine = self.state.machine
        machine.forget(devices, options.tests)
        if not {device.key for device in devices} & {device.key for device in self.state.devices}:
            machine.selection = devices[0].key
        self._strip = RunStrip()
        self.screen.query_one("#run").mount(self._strip)
        options = replace(options, low_priority=True)
        self._job.start(partial(self._work, options, {device.key for device in devices}))
        self.post_message(StateChanged())

    def _work(self, options: Options, keys: set[Hashable], cancel: Event) -> Iterator[Message]:
        from cltop.store.history import SaveError, save_run

        # The probe's last step compiles a kernel, which would take cores from the first rows.
        for _ in range(PROBE_WAIT_SECONDS * 20):
            if not self.state.probing or cancel.wait(0.05):
                break
        run = self.state.machine.snapshot
        for device in run.devices:  # what is saved holds this run's rows alone
            run = run.with_device(replace(device, results=()))
        for step in run_benchmarks(run, [d for d in run.devices if d.key in keys], options, cancel):
            if isinstance(step, Measured):
                run = run.with_results(step.device, [step.result])
            yield self.Stepped(step)
        yield self.Ended()
        try:
            save_run(run)
            self.post_message(self.Saved(""))  # not yielded: it counts even if another run has begun
        except SaveError as error:
            self.post_message(self.Saved(str(error)))

    def on_benchmark_tab_stepped(self, event: Stepped) -> None:
        step, machine = event.step, self.state.machine
        if isinstance(step, Started):
            self._report(step, step.test)
        elif any(device.key == step.device.key for device in machine.snapshot.devices):
            machine.snapshot = machine.snapshot.with_results(step.device, [step.result])
            # A cancel settles dozens of rows at once; they are drawn together when the run ends.
            if step.result.status != "cancelled":
                self._report(step, step.result.test)
                if self.display:
                    self._show_new_row(row_key(step.device, step.result))

    def _report(self, step: Started | Measured, test: str) -> None:
        if self._strip:
            self._strip.report(step.device, title(test), step.fraction)

    def _show_new_row(self, key: Hashable) -> None:
        following = self._newest is None or not self.sheet.current or self.sheet.current.key == self._newest
        self.show(key if following else None)
        if following and self.sheet.current:
            self._newest = self.sheet.current.key

    def on_benchmark_tab_ended(self) -> None:
        self.state.running = False
        if self._strip:
            self._strip.remove()
            self._strip = None
        if self._in_pipeline and self.state.device:
            self.show((self.state.device.key, "verdict"))
        self.post_message(StateChanged())

    def on_benchmark_tab_saved(self, event: Saved) -> None:
        self.state.saved_runs += 1
        if event.trouble:
            self.app.notify(plain(event.trouble), title="Not saved", severity="warning", timeout=20)
        self.post_message(StateChanged())
