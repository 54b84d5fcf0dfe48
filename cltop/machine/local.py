"""The machine that cltop runs on. Imports wait until they are needed, so that the first frame does not."""

from collections.abc import Generator, Sequence
from threading import Event

from msgspec.structs import replace

from cltop.bench.options import Options
from cltop.model import Device, Snapshot

from .base import Machine
from .events import BenchEvent, Examined, Finished, Measured, Probed, Sampled


class LocalMachine(Machine):
    label = "This machine"
    abilities = frozenset({"probe", "bench", "examine", "readings"})

    def probe(self, cancel: Event, *, thorough: bool = True) -> Generator[Probed, None, None]:
        from cltop.probe.machine import watch_machine

        for snapshot in watch_machine(thorough=thorough, cancel=cancel):
            yield Probed(snapshot)

    def examine(
        self, snapshot: Snapshot, cancel: Event, devices: Sequence[Device] | None = None
    ) -> Generator[Examined, None, None]:
        from cltop.doctor.examine import examine_live

        for examined in examine_live(snapshot, cancel=cancel, devices=devices):
            yield Examined(examined)

    def bench(
        self, snapshot: Snapshot, devices: Sequence[Device], options: Options, cancel: Event
    ) -> Generator[BenchEvent, None, None]:
        from cltop.bench.run import run_benchmarks
        from cltop.store.history import SaveError, save_run

        for device in snapshot.devices:
            snapshot = snapshot.with_device(replace(device, results=()))
        unsaved = ""
        try:
            for event in run_benchmarks(snapshot, devices, options, cancel):
                if isinstance(event, Measured):
                    snapshot = snapshot.with_results(event.device, [event.result])
                yield event
        finally:  # also when the consumer has gone
            try:
                if any(device.results for device in snapshot.devices):
                    save_run(snapshot)
            except SaveError as error:
                unsaved = str(error)
        yield Finished(snapshot, unsaved)

    def readings(
        self, devices: Sequence[Device], cancel: Event, *, interval: float = 1.0, processes: bool = True
    ) -> Generator[Sampled, None, None]:
        from cltop.sensors.sampling import sample

        for time, readings in sample(devices, cancel, interval=interval, processes=processes):
            yield Sampled(time, readings)
