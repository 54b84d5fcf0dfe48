"""A machine that the system's ssh reaches, and that has cltop too. Whatever it says is foreign."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from threading import Event
from typing import Any, get_args

from msgspec.structs import replace

from cltop.bench.catalogue import BY_NAME, planned_rows
from cltop.bench.options import Options
from cltop.burn.events import Burning, BurnOptions
from cltop.child.parent import Cancelled
from cltop.errors import HostError
from cltop.model import Device, Result, Snapshot, Status

from .base import Ability, Machine
from .events import Examined, Measured, Probed, Sampled, Started, Witnessed
from .protocol import BurnOrder, ExamineOrder, MeasureOrder, Order, ProbeOrder, ReadingsOrder
from .remote import Remote


class SshMachine(Machine):
    abilities = frozenset(get_args(Ability))

    def __init__(self, host: str) -> None:
        self.label = self.host = host
        self._remote = Remote(host)

    def probe(
        self, cancel: Event, *, thorough: bool = True, wake: bool = True
    ) -> Generator[Probed, None, None]:
        return self._snapshots(ProbeOrder(thorough, wake), Probed, cancel)

    def examine(
        self,
        snapshot: Snapshot,
        cancel: Event,
        devices: Sequence[Device] | None = None,
        apps: Sequence[str] | None = None,
    ) -> Generator[Examined, None, None]:
        ids = None if devices is None else tuple(device.id for device in devices)
        return self._snapshots(
            ExamineOrder(snapshot, ids, None if apps is None else tuple(apps)), Examined, cancel
        )

    def measure(
        self, snapshot: Snapshot, devices: Sequence[Device], options: Options, cancel: Event
    ) -> Generator[Started | Measured | Witnessed, None, None]:
        order = MeasureOrder(snapshot, tuple(devices), options)
        owed = _Owed(devices, options)
        try:
            with closing(
                self._remote.ask(order, Started | Measured | Witnessed, cancel, kept=True)
            ) as events:
                for event in events:
                    if not isinstance(event, Witnessed):
                        event = replace(self._about(devices, event), fraction=min(max(event.fraction, 0), 1))
                        owed.note(event)
                    yield event
        except Cancelled:
            yield from owed.rows()
        except HostError as error:
            yield from owed.rows(error.reason)
            raise

    def strain(
        self, devices: Sequence[Device], options: BurnOptions, cancel: Event
    ) -> Generator[Burning, None, None]:
        order = BurnOrder(tuple(devices), options)
        with suppress(Cancelled), closing(self._remote.ask(order, Burning, cancel)) as events:
            for event in events:
                yield self._about(devices, event)

    def readings(
        self, devices: Sequence[Device], cancel: Event, *, interval: float = 1.0, processes: bool = True
    ) -> Generator[Sampled, None, None]:
        order = ReadingsOrder(tuple(devices), interval, processes)
        with suppress(Cancelled), closing(self._remote.ask(order, Sampled, cancel)) as events:
            for event in events:
                if event.readings.keys() != {device.id for device in devices}:
                    raise self._remote.nonsense("its readings are of other devices")
                yield Sampled(time.time(), event.readings)  # on our clock, since hosts' clocks differ

    def _snapshots(self, order: Order, event_type: Any, cancel: Event) -> Generator[Any, None, None]:
        event = None
        with closing(self._remote.ask(order, event_type, cancel)) as events:
            for event in events:
                devices = event.snapshot.devices
                if not len(devices) == len({d.id for d in devices}) == len({d.key for d in devices}):
                    raise self._remote.nonsense("it lists a device twice")
                yield event_type(replace(event.snapshot, host=self.host))
        if event is None:
            raise self._remote.nonsense("its answer is empty")

    def _about(self, devices: Sequence[Device], event: Any) -> Any:
        """The event with our own record of its device."""
        for device in devices:
            if device.id == event.device.id:
                return replace(event, device=device)
        raise self._remote.nonsense("it speaks of a device that was not chosen")


class _Owed:
    """The rows that a run still owes, for when the host can no longer give them."""

    def __init__(self, devices: Sequence[Device], options: Options) -> None:
        self._devices = {device.id: device for device in devices}
        self._early: dict[tuple[str, str, str], Result | None] = {
            (device.id, test, variant): None
            for device in devices
            for test, variants in planned_rows(device, options).items()
            for variant in variants
        }
        self._running = ("", "")

    def note(self, event: Started | Measured) -> None:
        if isinstance(event, Started):
            self._running = event.device.id, event.test
        elif (name := (event.device.id, event.result.test, event.result.variant)) in self._early:
            self._early[name] = event.result
            if event.final:
                del self._early[name]

    def rows(self, lost: str = "") -> Iterator[Measured]:
        """Only the test under way fails, since it may have hung the host. The others say nothing."""
        for (device, test, variant), early in self._early.items():
            status: Status = "failed" if lost and (device, test) == self._running else "cancelled"
            yield Measured(self._devices[device], early or BY_NAME[test].row(variant, status, lost), 1.0)
