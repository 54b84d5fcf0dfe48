"""Notices when other programs took the processor during a measurement."""

import time

import psutil

from cltop.model import Device

# A CPU device loses what others take. Any other device only needs the host to keep up.
CPU_DEVICE_SHARE = 0.15
OTHER_DEVICE_SHARE = 0.75
LEAST_SECONDS = 0.05  # the system counts in ticks of 10 ms, so less than this may be rounding
BUSY_NOTE = "machine busy: other programs took much of the CPU, so the true figure may be better"


class LoadWatch:
    def __init__(self, device: Device) -> None:
        self.tolerated = CPU_DEVICE_SHARE if device.is_cpu else OTHER_DEVICE_SHARE
        self.process = psutil.Process()
        every_cpu = range(len(psutil.cpu_times(percpu=True)))
        self.cpus = set(getattr(self.process, "cpu_affinity", lambda: every_cpu)())  # macOS has none
        self.started, self.foreign_before = time.perf_counter(), self._foreign_seconds()

    def notes(self) -> tuple[str, ...]:
        """A warning if the machine has been too busy since this watch was made."""
        foreign = self._foreign_seconds() - self.foreign_before
        share = foreign / ((time.perf_counter() - self.started) * len(self.cpus))
        return (BUSY_NOTE,) if foreign >= LEAST_SECONDS and share >= self.tolerated else ()

    def _foreign_seconds(self) -> float:
        """Processor time that went to anyone else, a hypervisor's other guests included."""
        busy: float = sum(
            getattr(times, state, 0.0)
            for cpu, times in enumerate(psutil.cpu_times(percpu=True))
            if cpu in self.cpus
            for state in ("user", "nice", "system", "steal")
        )
        own = self.process.cpu_times()
        return busy - (own.user + own.system + own.children_user + own.children_system)
