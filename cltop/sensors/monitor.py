"""Chooses the source of a device's live readings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from cltop.model import Device, Process, Reading
from cltop.sensors.amdgpu import Amdgpu
from cltop.sensors.cpu import Cpu
from cltop.sensors.devfreq import Devfreq
from cltop.sensors.gpu import Gpu
from cltop.sensors.i915 import I915
from cltop.sensors.match import BUILT_IN_GPUS, NoMatch, find_gpu
from cltop.sensors.nvml import Nvml
from cltop.sensors.reading import Monitor, sentences
from cltop.sensors.sleep import SleepGuard
from cltop.sensors.xe import Xe

__all__ = ["Monitor", "Process", "Reading", "open_monitor"]

# For each kernel driver, the name of its source and how to open it.
GPU_SOURCES: dict[str, tuple[str, Callable[[Gpu], Monitor]]] = {
    "nvidia": ("NVML", Nvml),
    "amdgpu": ("amdgpu", Amdgpu),
    "i915": ("i915", I915),
    "xe": ("xe", Xe),
    **{driver: ("devfreq", Devfreq) for drivers in BUILT_IN_GPUS.values() for driver in drivers},
}


class NoReadings(Monitor):
    def __init__(self, reason: str) -> None:
        self._reading = Reading(note=reason)

    def read(self, processes: bool) -> Reading:
        return self._reading


class Labelled(Monitor):
    """Adds to each reading where it comes from, and how the device was matched."""

    def __init__(self, monitor: Monitor, source: str, note: str) -> None:
        self._monitor, self._source, self._note = monitor, source, note

    def read(self, processes: bool) -> Reading:
        reading = self._monitor.read(processes)
        return replace(reading, source=self._source, note=sentences(self._note, reading.note))

    def close(self) -> None:
        self._monitor.close()


def open_monitor(device: Device, root: Path = Path("/"), *, pauses: bool = True) -> Monitor:
    """Always succeeds: where there are no readings, their note says why. `root` holds sys/ and proc/."""
    if device.address is None:
        return NoReadings("This device comes from a file, so it has no live readings.")
    if device.is_cpu:
        note = "" if device.kind == "CPU" else "This device is software: the readings are the processor's."
        return Labelled(Cpu(root), "psutil", note)
    try:
        gpu = find_gpu(device, root)
    except NoMatch as reason:
        return NoReadings(str(reason))
    if gpu.driver not in GPU_SOURCES:
        return NoReadings(
            f"cltop cannot read the sensors of this GPU's kernel driver ({gpu.driver or 'none'})."
        )
    name, source = GPU_SOURCES[gpu.driver]
    return Labelled(
        SleepGuard(gpu.folder, partial(source, gpu), pauses=pauses) if gpu.folder else source(gpu),
        name,
        gpu.note,
    )
