"""The child that loads NVML."""

import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import psutil
import pynvml

from cltop.child.serve import serve
from cltop.model import Process, Reading
from cltop.sensors import sysfs
from cltop.sensors.nvml import Request
from cltop.sensors.reading import busiest
from cltop.sensors.sleep import is_asleep

SAMPLE_SECONDS = 1
SAMPLES_PER_PROCESS_LIST = 3
TEMPERATURE = ("nvmlDeviceGetTemperatureV", "nvmlDeviceGetTemperature")
PROCESS_LISTS = (
    ("nvmlDeviceGetGraphicsRunningProcesses_v3", "nvmlDeviceGetGraphicsRunningProcesses_v2"),
    ("nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"),
)


class NvmlFailed(Exception):
    """NVML's own words for why it cannot read this GPU at all."""


def answer(request: Request) -> Iterator[Reading | tuple[int, int]]:
    def asleep() -> bool:
        return any(is_asleep(Path(folder)) for folder in request.folders)

    if asleep():
        return
    try:
        pynvml.nvmlInit()
        gpu = _find(request)
        if request.question == "memory bus":
            mhz = _optional(pynvml.nvmlDeviceGetMaxClockInfo, gpu, pynvml.NVML_CLOCK_MEM)
            bits = _optional(pynvml.nvmlDeviceGetMemoryBusWidth, gpu)
            yield from [(mhz, bits)] if mhz and bits else []
            return
        for sample in count():
            if asleep():
                return
            if sample % SAMPLES_PER_PROCESS_LIST == 0:
                processes = _processes(gpu)
            yield _reading(gpu, processes)
            time.sleep(SAMPLE_SECONDS)
    except pynvml.NVMLError as error:
        raise NvmlFailed(error) from error


def _find(request: Request) -> Any:
    try:
        if request.pci_address:
            return pynvml.nvmlDeviceGetHandleByPciBusId(request.pci_address)
    except pynvml.NVMLError:
        if not request.uuid:
            raise
    return pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{request.uuid}")


def _optional(query: Callable[..., Any], *arguments: Any) -> Any:
    """Any query may be unsupported on a given GPU or driver."""
    try:
        return query(*arguments)
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_GPU_IS_LOST:
            raise
        return None


def _first(names: tuple[str, ...], *arguments: Any) -> Any:
    """The answer of the first version of a query that both the bindings and the driver have."""
    answers = (_optional(getattr(pynvml, name), *arguments) for name in names if hasattr(pynvml, name))
    return next((value for value in answers if value is not None), None)


def _reading(gpu: Any, processes: tuple[Process, ...]) -> Reading:
    load = _optional(pynvml.nvmlDeviceGetUtilizationRates, gpu)
    # The first version of this query counts what the driver reserves as used; nvidia-smi does not.
    memory = _optional(pynvml.nvmlDeviceGetMemoryInfo, gpu, pynvml.nvmlMemory_v2)
    memory = memory or _optional(pynvml.nvmlDeviceGetMemoryInfo, gpu)
    milliwatts = _optional(pynvml.nvmlDeviceGetPowerUsage, gpu)
    return Reading(
        load_percent=sysfs.percent(load.gpu) if load else None,
        memory_used=memory.used if memory else None,
        memory_total=memory.total if memory else None,
        temperature_c=_first(TEMPERATURE, gpu, pynvml.NVML_TEMPERATURE_GPU),
        power_w=None if milliwatts is None else milliwatts / 1000,
        clock_mhz=_optional(pynvml.nvmlDeviceGetClockInfo, gpu, pynvml.NVML_CLOCK_SM),
        processes=processes,
    )


def _processes(gpu: Any) -> tuple[Process, ...]:
    memory = {entry.pid: entry.usedGpuMemory for names in PROCESS_LISTS for entry in _first(names, gpu) or ()}
    since = round((time.time() - SAMPLE_SECONDS * SAMPLES_PER_PROCESS_LIST) * 1e6)
    samples = _optional(pynvml.nvmlDeviceGetProcessUtilization, gpu, since) if memory else None
    latest_last = sorted(samples or (), key=lambda sample: sample.timeStamp)
    loads = {sample.pid: sysfs.percent(sample.smUtil) for sample in latest_last}
    return busiest(Process(pid, _name(pid), loads.get(pid), size) for pid, size in memory.items())


def _name(pid: int) -> str:
    try:
        # JSON cannot carry the surrogates that stand for undecodable bytes.
        return psutil.Process(pid).name().encode(errors="replace").decode()
    except psutil.Error:
        return ""


if __name__ == "__main__":
    serve(answer, Request)
