"""The child that loads NVML."""

import time
from collections.abc import Callable, Iterator
from itertools import count, repeat
from pathlib import Path
from typing import Any

import psutil
import pynvml

from cltop.child import ForeignError
from cltop.child.serve import serve
from cltop.model import Process, Reading
from cltop.sensors.nvml import NvmlGpu, NvmlQuestion, failure
from cltop.sensors.sleep import ASLEEP
from cltop.sensors.source import busiest
from cltop.system import sysfs

SAMPLE_SECONDS = 1
SAMPLES_PER_PROCESS_LIST = 3
TEMPERATURE = ("nvmlDeviceGetTemperatureV", "nvmlDeviceGetTemperature")
PROCESS_LISTS = (
    ("nvmlDeviceGetGraphicsRunningProcesses_v3", "nvmlDeviceGetGraphicsRunningProcesses_v2"),
    ("nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"),
)


def answer(question: NvmlQuestion) -> Iterator[list[Reading] | tuple[int, int]]:
    if any(map(_asleep, question.gpus)):
        return
    try:
        pynvml.nvmlInit()
        if question.topic == "memory bus":
            gpu = _find(question.gpus[0])
            mhz = _optional(pynvml.nvmlDeviceGetMaxClockInfo, gpu, pynvml.NVML_CLOCK_MEM)
            bits = _optional(pynvml.nvmlDeviceGetMemoryBusWidth, gpu)
            yield from [(mhz, bits)] if mhz and bits else []
            return
    except pynvml.NVMLError as error:
        raise ForeignError(str(error), kind="nvml") from error
    streams = [_readings(gpu) for gpu in question.gpus]
    while not all(map(_asleep, question.gpus)):
        yield [next(stream) for stream in streams]
        time.sleep(SAMPLE_SECONDS)


def _readings(wanted: NvmlGpu) -> Iterator[Reading]:
    """Endless. A GPU that is lost or unknown costs the others nothing."""
    try:
        gpu = _find(wanted)
        for sample in count():
            while _asleep(wanted):
                yield Reading(asleep=True, note=ASLEEP)
            if sample % SAMPLES_PER_PROCESS_LIST == 0:
                processes = _processes(gpu)
            yield _reading(gpu, processes)
    except pynvml.NVMLError as error:
        yield from repeat(failure(error))


def _asleep(gpu: NvmlGpu) -> bool:
    return any(sysfs.is_asleep(Path(folder)) for folder in gpu.folders)


def _find(gpu: NvmlGpu) -> Any:
    try:
        if gpu.pci_address:
            return pynvml.nvmlDeviceGetHandleByPciBusId(gpu.pci_address)
    except pynvml.NVMLError:
        if not gpu.uuid:
            raise
    return pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{gpu.uuid}")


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
    serve(answer, NvmlQuestion)
