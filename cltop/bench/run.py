"""Runs benchmarks in child processes and streams their rows. No driver is loaded here."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from cltop.bench.catalogue import BY_NAME, planned_rows
from cltop.bench.events import Measured, Started
from cltop.bench.options import Options
from cltop.bench.peak import Peaks
from cltop.bench.protocol import Building, Event, Request, Row
from cltop.child.parent import Cancelled, ChildFailed, run_child
from cltop.model import Device, Result, Snapshot, Status
from cltop.probe.isolation import isolated_environment

DEADLINE_SECONDS = 60.0  # for one row, a slow compiler included
HANGS_TO_GIVE_UP = 2


def run_benchmarks(
    snapshot: Snapshot, devices: Sequence[Device], options: Options, cancel: threading.Event
) -> Generator[Started | Measured, None, None]:
    """Every planned row comes exactly once, whatever happens: after a cancel, as `cancelled`."""
    runs = [_DeviceRun(snapshot, device, options, cancel) for device in devices]
    planned = sum(run.rows_left for run in runs)
    for run in runs:
        peaks = Peaks(run.device, cancel)
        for step in run.steps():
            fraction = 1 - sum(each.rows_left for each in runs) / planned
            if isinstance(step, Result):
                yield Measured(run.device, peaks.add_to(step), fraction)
            else:
                yield Started(run.device, step, fraction)


class _DeviceRun:
    """Works through one device's plan, with a new child after each one that fails."""

    def __init__(self, snapshot: Snapshot, device: Device, options: Options, cancel: threading.Event) -> None:
        self.snapshot, self.device, self.options, self.cancel = snapshot, device, options, cancel
        self.left = {name: list(variants) for name, variants in planned_rows(device, options).items()}
        self.after_failure = False
        self.hangs = 0

    @property
    def rows_left(self) -> int:
        return sum(map(len, self.left.values()))

    def steps(self) -> Iterator[str | Result]:
        """The name of each test as it starts, and each row."""
        try:
            yield from self._tests()
        except Cancelled:
            yield from self._settle(list(self.left), "cancelled")

    def _tests(self) -> Iterator[str | Result]:
        if self.device.address is None:
            yield from self._settle(list(self.left), "failed", "the device is from a file, not this machine")
        while self.left:
            yield from self._announce()
            if "pipeline" in self.left and len(self.left) == 1:
                yield from self._pipeline()
            elif self.left:
                yield from self._child()

    def _announce(self) -> Iterator[str | Result]:
        """Start the next test that the device can run."""
        for name in list(self.left):
            if self.cancel.is_set():
                raise Cancelled
            yield name
            if not (reason := BY_NAME[name].lacks(self.device)):
                return
            yield from self._settle([name], "unsupported", reason)

    def _child(self) -> Iterator[str | Result]:
        assert self.device.address
        plan = {
            name: tuple(variants)
            for name, variants in self.left.items()
            if name != "pipeline" and not BY_NAME[name].lacks(self.device)
        }
        events = run_child(
            "cltop.bench.measure",
            Request(self.device, self.options, plan, self.after_failure),
            Event,
            env=isolated_environment(self.device.address),
            deadline=DEADLINE_SECONDS,
            cancel=self.cancel,
            low_priority=self.options.low_priority,
        )
        event: Event | None = None
        try:
            with closing(events):
                for event in events:
                    if isinstance(event, Row):
                        yield self._tick(event.result)
                        if not plan.keys() & self.left.keys():
                            return
                        if event.result.test not in self.left:
                            yield from self._announce()
        except ChildFailed as failure:
            yield from self._fail(failure, [name for name in plan if name in self.left], event)

    def _fail(self, failure: ChildFailed, unfinished: list[str], last: Event | None) -> Iterator[Result]:
        self.after_failure = True
        if last is None:
            yield from self._settle(unfinished, "failed", failure.account)
        elif not isinstance(last, Building):  # else the next child builds them apart, and finds the culprit
            yield from self._settle(unfinished[:1], "failed", failure.account)
            self.hangs += failure.status == "hung"
            if self.hangs >= HANGS_TO_GIVE_UP:
                reason = f"not run: the driver hung {self.hangs} times"
                yield from self._settle(unfinished[1:], "failed", reason)

    def _pipeline(self) -> Iterator[Result]:
        from cltop.bench.families.pipeline.run import run_pipeline

        for result in run_pipeline(self.snapshot, self.device, self.options, self.cancel):
            yield self._tick(result)
        self.left.clear()

    def _settle(self, names: list[str], status: Status, reason: str = "") -> Iterator[Result]:
        """End these tests: each row that they still owe gets the status."""
        for name in names:
            for variant in tuple(self.left[name]):
                yield self._tick(BY_NAME[name].row(variant, status, reason))

    def _tick(self, result: Result) -> Result:
        owed = [variant for variant in self.left.get(result.test, ()) if variant != result.variant]
        if owed:
            self.left[result.test] = owed
        else:
            self.left.pop(result.test, None)
        return result
