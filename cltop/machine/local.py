"""The machine that cltop runs on. Imports wait until they are needed, so that the first frame does not."""

from collections.abc import Generator, Sequence
from threading import Event
from typing import get_args

from cltop.bench.options import Options
from cltop.burn.events import Burning, BurnOptions
from cltop.model import Device, Snapshot

from .base import Ability, Machine
from .events import Examined, Measured, Probed, Sampled, Started, Witnessed


class LocalMachine(Machine):
    label = "This machine"
    abilities = frozenset(get_args(Ability))

    def probe(
        self, cancel: Event, *, thorough: bool = True, wake: bool = True
    ) -> Generator[Probed, None, None]:
        from cltop.probe.machine import watch_machine

        for snapshot in watch_machine(thorough=thorough, wake=wake, cancel=cancel):
            yield Probed(snapshot)

    def examine(
        self,
        snapshot: Snapshot,
        cancel: Event,
        devices: Sequence[Device] | None = None,
        apps: Sequence[str] | None = None,
    ) -> Generator[Examined, None, None]:
        from cltop.doctor.examine import examine_live

        for examined in examine_live(snapshot, cancel=cancel, devices=devices, apps=apps):
            yield Examined(examined)

    def measure(
        self, snapshot: Snapshot, devices: Sequence[Device], options: Options, cancel: Event
    ) -> Generator[Started | Measured | Witnessed, None, None]:
        from cltop.bench.run import run_benchmarks
        from cltop.sensors.conditions import Witness

        with Witness(devices) as witness:
            for event in run_benchmarks(snapshot, devices, options, cancel):
                witness.turn_to(event.device)
                yield event
            yield Witnessed({device.id: witness.conditions(device) for device in devices})

    def strain(
        self, devices: Sequence[Device], options: BurnOptions, cancel: Event
    ) -> Generator[Burning, None, None]:
        from cltop.burn.run import run_burn

        return run_burn(devices, options, cancel)

    def readings(
        self, devices: Sequence[Device], cancel: Event, *, interval: float = 1.0, processes: bool = True
    ) -> Generator[Sampled, None, None]:
        from cltop.sensors.sampling import sample

        for time, readings in sample(devices, cancel, interval=interval, processes=processes):
            yield Sampled(time, readings)
