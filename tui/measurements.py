"""Keeps a machine's results: those of a run as they arrive, and until then the saved ones."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from functools import partial
from threading import Event

from msgspec.structs import replace
from textual.app import App

from cltop.machine.events import BenchEvent, Finished, Measured
from cltop.machine.jobs import MeasureOrder
from cltop.model import Device, Result, Snapshot
from cltop.suite.catalogue import shape_of
from cltop.suite.options import Options
from cltop.text import plain
from cltop.tui.background import BackgroundWork
from cltop.tui.source import Activity, Source

PROBE_WAIT_SECONDS = 5
DRAW_SECONDS = 0.4

Saved = tuple[Device, dict[str, tuple[datetime, list[Result]]]]


class Measurements:
    def __init__(self, source: Source, app: App[None]) -> None:
        self._source, self._app = source, app
        self._run, self._recall = BackgroundWork(app), BackgroundWork(app)
        self._dates: dict[tuple[Hashable, str], datetime] = {}  # by a device's key and a test
        self._resting = self._owed = False
        self._opened = datetime.now().astimezone()
        self._set_aside: list[Saved] = []  # the figures that a run is to replace
        source.on_new_devices = self.recall

    def dates(self, device: Device, tests: Sequence[str] | None = None) -> list[datetime]:
        """When its tests were measured, the oldest first. Empty for a file."""
        held = {(device.key, row.test) for row in device.results if tests is None or row.test in tests}
        return sorted(self._dates[each] for each in held & self._dates.keys())

    def saved_dates(self, device: Device, tests: Sequence[str] | None = None) -> list[datetime]:
        """As `dates`, of the tests whose rows come from the history."""
        return [date for date in self.dates(device, tests) if date < self._opened]

    def dated_snapshot(self) -> Snapshot:
        """For an export, in which saved results must not pass for new ones."""
        from cltop.store.timeline import period

        snapshot = self._source.snapshot
        saved = ((device.id, self.saved_dates(device)) for device in snapshot.devices)
        notes = (
            f"The results of {name} include saved ones, from {period(then)}." for name, then in saved if then
        )
        return replace(snapshot, notes=(*snapshot.notes, *notes))

    def recall(self) -> None:
        """Takes from the history whatever is newer than the figures on show."""

        def work(cancel: Event) -> Iterator[list[Saved]]:
            from cltop.store.history import load_runs
            from cltop.store.timeline import saved_results

            if (history := load_runs()).runs:
                yield [(device, saved_results(snapshot, device, history)) for device in snapshot.devices]

        snapshot = self._source.snapshot
        self._recall.start(work, self._recalled)

    def _recalled(self, found: list[Saved]) -> None:
        for device, tests in found:
            for test, (date, rows) in tests.items():
                if (known := self._dates.get((device.key, test))) is None or date > known:
                    self._dates[device.key, test] = date
                    self._drop(device, [test])
                    self._add(device, rows)
        self._assess()

    def start(self, devices: Sequence[Device], options: Options) -> None:
        source, keys = self._source, {device.key for device in devices}

        def work(cancel: Event) -> Iterator[BenchEvent]:
            from cltop.machine.runs import bench

            # The probe's last step compiles a kernel, which would take cores from the first rows.
            for _ in range(PROBE_WAIT_SECONDS * 20):
                if not source.probing or cancel.wait(0.05):
                    break
            snapshot = source.snapshot
            chosen = tuple(device for device in snapshot.devices if device.key in keys)
            return bench(
                source.machine, MeasureOrder(snapshot, chosen, replace(options, low_priority=True)), cancel
            )

        now, self._set_aside = datetime.now().astimezone(), []
        for device in (device for device in source.snapshot.devices if device.key in keys):
            dated = {test: date for test in options.tests if (date := self._dates.get((device.key, test)))}
            rows = {
                test: (date, [r for r in device.results if r.test == test]) for test, date in dated.items()
            }
            self._set_aside.append((device, rows))
            self._drop(device, options.tests)
        self._dates |= {(key, test): now for key in keys for test in options.tests}
        self._run.start(work, partial(self._stepped, source.occupy(self._run.cancel)), source.release)

    def _stepped(self, activity: Activity, event: BenchEvent) -> None:
        from cltop.present.results import title

        if isinstance(event, Finished):
            self._finished(event)
            return
        if isinstance(event, Measured):  # an early headline too: its final row takes its place
            self._add(event.device, [event.result])
        activity.device, activity.fraction = event.device, event.fraction
        activity.doing = title(event.result.test if isinstance(event, Measured) else event.test)
        self._owed = True
        if not self._resting or (isinstance(event, Measured) and not event.final):
            self._draw()

    def _draw(self) -> None:
        """At once, but seldom: a sweep brings rows in quick succession, and drawing takes their cores."""

        def rested() -> None:
            self._resting = False
            if self._owed:
                self._draw()

        self._resting, self._owed = True, False
        self._app.set_timer(DRAW_SECONDS, rested)
        self._source.changed()

    def _finished(self, event: Finished) -> None:
        source = self._source
        witnessed = {device.key: device.conditions for device in event.snapshot.devices if device.results}
        for device in source.snapshot.devices:
            if device.key in witnessed:
                source.snapshot = source.snapshot.with_device(
                    replace(device, conditions=witnessed[device.key])
                )
        statuses = {row.status for device in event.snapshot.devices for row in device.results}
        if "cancelled" in statuses and not event.trouble:
            self._app.notify("Rows that it did not reach keep any earlier figure.", title="Run cancelled")
        self._restore_unreached()
        source.saved_runs += 1
        self._assess()
        if event.trouble:
            self._app.notify(plain(event.trouble), title="Cut short", severity="error", timeout=20)
        if event.unsaved:
            self._app.notify(plain(event.unsaved), title="Not saved", severity="warning", timeout=20)

    def _restore_unreached(self) -> None:
        """A cancelled row gives way to the figure that it was to replace. Stages count only together."""
        owed = {
            (device.key, row.test, row.variant)
            for device in self._source.snapshot.devices
            for row in device.results
            if row.status == "cancelled"
        }
        cut_short = {(key, test) for key, test, _ in owed}
        for device, tests in self._set_aside:
            for test, (date, rows) in tests.items():
                stages = [row for row in rows if shape_of(row) == "stage" and (device.key, test) in cut_short]
                if kept := stages or [row for row in rows if (device.key, test, row.variant) in owed]:
                    self._dates[device.key, test] = date
                    self._add(device, kept)

    def _drop(self, device: Device, tests: Sequence[str]) -> None:
        for each in self._source.snapshot.devices:
            if each.key == device.key:
                kept = tuple(row for row in each.results if row.test not in tests)
                self._source.snapshot = self._source.snapshot.with_device(
                    replace(each, results=kept, assessment=None)
                )

    def _add(self, device: Device, rows: Sequence[Result]) -> None:
        if any(each.key == device.key for each in self._source.snapshot.devices):
            self._source.snapshot = self._source.snapshot.with_results(device, rows)

    def _assess(self) -> None:
        from cltop.judge.assess import assessed

        self._source.snapshot = assessed(self._source.snapshot)
        self._source.changed()
