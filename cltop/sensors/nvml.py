"""NVIDIA GPUs. NVML is a vendor library that can hang or crash, so only `nvml_child` loads it."""

import os
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from cltop.child.parent import Cancelled, ChildFailed, run_child
from cltop.model import Device, Reading
from cltop.sensors import sysfs
from cltop.sensors.gpu import Gpu
from cltop.sensors.match import NoMatch, find_gpu, pci_gpus
from cltop.sensors.reading import Monitor
from cltop.sensors.sleep import is_asleep

DEADLINE_SECONDS = 15.0  # NVML takes seconds to start on a GPU that nothing else has open
STALE_SECONDS = 4.0
UNREAD_SECONDS = 5.0  # the child ends once nobody reads its values
RETRY_SECONDS = 60.0

WAITING = Reading(pending=True, note="Waiting for NVML.")
WOULD_WAKE = Reading(note="An NVIDIA GPU is asleep, and starting NVML could wake it.")


class Request(Struct, frozen=True):
    question: Literal["readings", "memory bus"]
    pci_address: str
    uuid: str
    folders: tuple[str, ...]  # in sysfs, of the GPUs that may be the one asked about


class Nvml(Monitor):
    """Answers at once, with the latest values that the child sent."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._nvidia_gpus = _nvidia_gpus(gpu.root)
        self._closed = threading.Event()
        self._listener: threading.Thread | None = None
        self._latest, self._expires = WAITING, 0.0
        self._last_read = 0.0

    def read(self, processes: bool) -> Reading:
        now = self._last_read = time.monotonic()
        if now < self._expires:
            return self._latest if processes else replace(self._latest, processes=())
        if not (self._listener and self._listener.is_alive()):
            if any(map(is_asleep, self._nvidia_gpus)):
                return WOULD_WAKE
            self._listener = threading.Thread(target=self._listen, name="nvml", daemon=True)
            self._listener.start()
        return WAITING

    def close(self) -> None:
        self._closed.set()

    def _listen(self) -> None:
        try:
            with closing(_ask(self._gpu, "readings", Reading, self._closed)) as readings:
                for reading in readings:
                    self._latest, self._expires = reading, time.monotonic() + STALE_SECONDS
                    if time.monotonic() - self._last_read > UNREAD_SECONDS:
                        return
        except Cancelled:
            pass
        except (ChildFailed, OSError) as error:
            reason = str(error).rpartition("NvmlFailed: ")[2].rstrip(".")
            self._latest = Reading(note=f"NVML failed: {reason}. `cltop doctor` may say why.")
            self._expires = time.monotonic() + RETRY_SECONDS


def memory_bus(
    device: Device, root: Path = Path("/"), cancel: threading.Event | None = None
) -> tuple[int, int] | None:
    """The memory's highest clock in MHz and its bus width in bits, where NVML knows them.

    Waits for a child. It wakes no GPU, so ask while the device is in use or just after.
    """
    if device.address is None or device.is_cpu:
        return None
    with suppress(NoMatch, ChildFailed, Cancelled, OSError):
        gpu = find_gpu(device, root)
        if gpu.driver == "nvidia" and not any(map(is_asleep, _nvidia_gpus(root))):
            with closing(_ask(gpu, "memory bus", tuple[int, int], cancel)) as answers:
                return next(answers, None)
    return None


def _nvidia_gpus(root: Path) -> list[Path]:
    return [folder for folder in pci_gpus(root) if sysfs.driver_name(folder) == "nvidia"]


def _ask(
    gpu: Gpu,
    question: Literal["readings", "memory bus"],
    answer_type: Any,
    cancel: threading.Event | None = None,
) -> Generator[Any, None, None]:
    folders = [gpu.folder] if gpu.folder else _nvidia_gpus(gpu.root)
    request = Request(question, gpu.pci_address, gpu.uuid, tuple(map(str, folders)))
    return run_child(
        "cltop.sensors.nvml_child",
        request,
        answer_type,
        env=os.environ,
        deadline=DEADLINE_SECONDS,
        cancel=cancel,
    )
