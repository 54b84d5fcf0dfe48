"""Gives each device its source of readings, and reads them all at a steady pace."""

import time
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Event

from msgspec.structs import replace

from cltop.model import Device, Reading
from cltop.sensors.amdgpu import Amdgpu
from cltop.sensors.cpu import Cpu
from cltop.sensors.devfreq import Devfreq
from cltop.sensors.intel import IntelGpu
from cltop.sensors.iokit import IoKit
from cltop.sensors.match import BUILT_IN_GPUS, GpuSite, NoMatch, find_gpu
from cltop.sensors.nvml import Nvml
from cltop.sensors.owners import Owners
from cltop.sensors.sleep import SleepGuard
from cltop.sensors.source import Monitor, sentences

FIRST_INTERVAL = 0.25  # rates need two readings, and nobody should wait a second for the first
SOFTWARE = "This device is software: the readings are the processor's."

# For each kernel driver, the name of its source and how to open it.
GPU_SOURCES: dict[str, tuple[str, Callable[[GpuSite], Monitor]]] = {
    "nvidia": ("NVML", Nvml),
    "amdgpu": ("amdgpu", Amdgpu),
    "i915": ("i915", IntelGpu),
    "xe": ("xe", IntelGpu),
    "IOAccelerator": ("ioreg", IoKit),
    **{driver: ("devfreq", Devfreq) for drivers in BUILT_IN_GPUS.values() for driver in drivers},
}


class Sensors:
    """Devices on one piece of hardware share one source. `root` holds sys/ and proc/."""

    def __init__(self, devices: Sequence[Device], root: Path = Path("/"), *, pauses: bool = True) -> None:
        self._root, self._pauses = root, pauses
        self._monitors: dict[Hashable, Monitor] = {}
        self._devices = {device.id: self._attach(device) for device in devices}

    def read(self, processes: bool, only: Device | None = None) -> dict[str, Reading]:
        """By device id. Where there are no readings, the note says why."""
        devices = {only.id: self._devices[only.id]} if only else self._devices
        wanted = {monitor for monitor, _, _ in devices.values()}
        readings = {monitor: monitor.read(processes) if monitor else Reading() for monitor in wanted}
        return {
            name: replace(readings[monitor], source=source, note=sentences(note, readings[monitor].note))
            for name, (monitor, source, note) in devices.items()
        }

    def close(self) -> None:
        for monitor in self._monitors.values():
            monitor.close()

    def _attach(self, device: Device) -> tuple[Monitor | None, str, str]:
        """The device's monitor, the name of its source, and a note on how it was matched."""
        if device.address is None:
            return None, "", "This device comes from a file, so it has no live readings."
        if device.is_cpu:
            return self._shared("cpu", partial(Cpu, self._root)), "psutil", SOFTWARE * (device.kind != "CPU")
        try:
            gpu = find_gpu(device, self._root)
        except NoMatch as reason:
            return None, "", str(reason)
        if gpu.driver not in GPU_SOURCES:
            return (
                None,
                "",
                f"cltop cannot read the sensors of this GPU's kernel driver ({gpu.driver or 'none'}).",
            )
        name, source = GPU_SOURCES[gpu.driver]
        start: Callable[[], Monitor] = partial(source, gpu)
        if gpu.folder:
            start = partial(SleepGuard, gpu.folder, start, pauses=self._pauses)
        return self._shared(gpu.folder or gpu.pci_address or gpu, start), name, gpu.note

    def _shared(self, hardware: Hashable, start: Callable[[], Monitor]) -> Monitor:
        return self._monitors.get(hardware) or self._monitors.setdefault(hardware, start())


def sample(
    devices: Sequence[Device], cancel: Event, *, interval: float = 1.0, processes: bool = True
) -> Generator[tuple[float, dict[str, Reading]], None, None]:
    """The time and each device's reading, by its id, until `cancel`. It is brisk until every source is up."""
    owners, starting = Owners(), True
    with closing(Sensors(devices)) as sensors:
        sensors.read(processes)
        due = time.monotonic() + min(interval, FIRST_INTERVAL)
        while not cancel.wait(due - time.monotonic()):
            readings = sensors.read(processes)
            yield time.time(), owners.add_to(readings)
            starting = starting and any(reading.pending for reading in readings.values())
            step = min(interval, FIRST_INTERVAL) if starting else interval
            due = max(due + step, time.monotonic() + step / 2)  # no drift, and no burst after a delay
