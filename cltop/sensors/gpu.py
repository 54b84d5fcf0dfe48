"""A GPU as the kernel knows it, and what the sources that read sysfs have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from cltop.model import Reading
from cltop.sensors import sysfs
from cltop.sensors.drm_clients import DrmClients
from cltop.sensors.processes import ProcessList
from cltop.sensors.reading import Monitor, sentences


@dataclass(frozen=True, kw_only=True)
class Gpu:
    root: Path
    driver: str  # the kernel driver's name
    folder: Path | None = None  # in sysfs; None where only NVML knows the GPU
    pci_address: str = ""
    uuid: str = ""
    note: str = ""  # how it was matched, if by neither of the two


class SysfsGpu(Monitor):
    """A subclass reads its driver's sensors; the processes come from DRM fdinfo."""

    def __init__(self, gpu: Gpu) -> None:
        assert gpu.folder
        self.folder = gpu.folder
        self.hwmon = sysfs.numbered(gpu.folder / "hwmon", "hwmon")
        self._processes = ProcessList(partial(DrmClients, gpu.folder, gpu.root))

    @abstractmethod
    def sensors(self) -> Reading: ...

    def read(self, processes: bool) -> Reading:
        reading = replace(self.sensors(), processes=self._processes.read(processes))
        sizes = [process.memory for process in reading.processes if process.memory is not None]
        if reading.memory_total is not None or reading.memory_used is not None or not sizes:
            return reading
        note = sentences(reading.note, "Memory is the sum over the listed processes.")
        return replace(reading, memory_used=sum(sizes), note=note)
