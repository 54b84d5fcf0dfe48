"""The one interface through which commands and the dashboard reach devices."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from threading import Event
from typing import Literal

from msgspec.structs import replace

from cltop.bench.options import Options
from cltop.burn.events import Burning, BurnOptions
from cltop.errors import HostError, InputError
from cltop.model import Device, Snapshot

from .events import BenchEvent, Examined, Finished, Measured, Probed, Sampled, Started, Witnessed

Ability = Literal["probe", "bench", "examine", "readings", "burn"]


class Machine(ABC):
    """Consume each generator on one thread. Unless it says otherwise, `cancel` raises Cancelled.

    A host that cannot be reached, or is lost, raises HostError.
    """

    label: str
    host: str = ""  # as `--host` names it; empty for this machine and for a file
    abilities: frozenset[Ability]  # "probe" means that asking again can give a newer answer

    @property
    def live(self) -> bool:
        return "probe" in self.abilities

    def snapshot(self, cancel: Event | None = None, *, thorough: bool = True) -> Snapshot:
        """Waits for the whole probe."""
        return deque(self.probe(cancel or Event(), thorough=thorough), maxlen=1)[0].snapshot

    def examined(
        self, snapshot: Snapshot, devices: Sequence[Device] | None = None, apps: Sequence[str] | None = None
    ) -> Snapshot:
        """Waits for the whole examination."""
        return deque(self.examine(snapshot, Event(), devices, apps), maxlen=1)[0].snapshot

    @abstractmethod
    def probe(
        self, cancel: Event, *, thorough: bool = True, wake: bool = True
    ) -> Generator[Probed, None, None]:
        """`thorough` adds what is slow to learn. Without `wake`, a sleeping GPU builds no kernel for it."""

    @abstractmethod
    def examine(
        self,
        snapshot: Snapshot,
        cancel: Event,
        devices: Sequence[Device] | None = None,
        apps: Sequence[str] | None = None,
    ) -> Generator[Examined, None, None]:
        """Checks `devices` and asks `apps`. None means all."""

    def bench(
        self, snapshot: Snapshot, devices: Sequence[Device], options: Options, cancel: Event
    ) -> Generator[BenchEvent, None, None]:
        """Measures and saves. After a cancel or a lost link come the rows still owed, and then Finished."""
        from cltop.store.assess import assessed
        from cltop.store.history import SaveError, save_run

        for device in snapshot.devices:
            snapshot = snapshot.with_device(replace(device, results=(), assessment=None, conditions=None))
        unsaved = trouble = ""
        try:
            with closing(self.measure(snapshot, devices, options, cancel)) as events:
                for event in events:
                    snapshot = _with_event(snapshot, event)
                    if not isinstance(event, Witnessed):
                        yield event
        except HostError as error:
            trouble = str(error)
        finally:  # also when the consumer has gone
            snapshot = assessed(snapshot)
            try:
                save_run(snapshot)
            except SaveError as error:
                unsaved = str(error)
        yield Finished(snapshot, unsaved, trouble=trouble)

    def measure(
        self, snapshot: Snapshot, devices: Sequence[Device], options: Options, cancel: Event
    ) -> Generator[Started | Measured | Witnessed, None, None]:
        """The part of `bench` that happens beside the devices."""
        raise InputError(f"{self.label} cannot be measured")

    def burn(
        self, snapshot: Snapshot, devices: Sequence[Device], options: BurnOptions, cancel: Event
    ) -> Generator[Burning | Finished, None, None]:
        """Saves as it goes. After a cancel or a lost link come the devices' verdicts, and then Finished."""
        from cltop.store.burns import BurnLog

        trouble = ""
        with closing(BurnLog(snapshot)) as log:
            try:
                with closing(self.strain(devices, options, cancel)) as events:
                    for event in events:
                        log.add(event)
                        yield event
            except HostError as error:
                if not any(device.burn for device in log.snapshot.devices):
                    raise
                trouble = str(error)
                yield from log.close(error.reason)
            yield from log.close()
        yield Finished(log.snapshot, log.unsaved, str(log.path or ""), trouble)

    def strain(
        self, devices: Sequence[Device], options: BurnOptions, cancel: Event
    ) -> Generator[Burning, None, None]:
        """The part of `burn` that happens beside the devices."""
        raise InputError(f"{self.label} cannot be put under load")

    def readings(
        self, devices: Sequence[Device], cancel: Event, *, interval: float = 1.0, processes: bool = True
    ) -> Generator[Sampled, None, None]:
        """All of `devices` each `interval` seconds, until `cancel` ends it quietly."""
        raise InputError(f"{self.label} has no live readings")


def _with_event(snapshot: Snapshot, event: Started | Measured | Witnessed) -> Snapshot:
    if isinstance(event, Measured):
        return snapshot.with_results(event.device, [event.result])
    if isinstance(event, Witnessed):
        for device in snapshot.devices:
            snapshot = snapshot.with_device(replace(device, conditions=event.conditions.get(device.id)))
    return snapshot
