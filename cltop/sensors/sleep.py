"""Lets a GPU sleep. Reading its sensors wakes it, and polling them keeps it from dozing off."""

import time
from collections.abc import Callable
from pathlib import Path

from cltop.model import Reading
from cltop.sensors.source import Monitor
from cltop.system import sysfs

IDLE_PERCENT = 3
PATIENCE_SECONDS = 10  # of idleness, before polling pauses
PAUSE_SECONDS = 30  # longer than drivers wait before they suspend a GPU
LONG_PATIENCE_SECONDS = 300  # after a pause in vain: something else keeps the GPU awake

ASLEEP = "The GPU is asleep, and cltop does not wake it. Readings resume when a program uses it."
PAUSED = f"The GPU is idle. Readings pause for up to {PAUSE_SECONDS} s so that it can fall asleep."


def would_sleep(device: Path) -> bool:
    """Whether the GPU is allowed to sleep, has done so before, and drives no display."""
    return (
        sysfs.text(device / "power/control") == "auto"
        and bool(sysfs.number(device / "power/runtime_suspended_time"))
        and not any(
            sysfs.text(file) == "enabled" for file in sysfs.entries(device, "drm/card*/card*/enabled")
        )
    )


class SleepGuard(Monitor):
    """Has its source open only while the GPU is awake, and closes it for a while when the GPU idles."""

    def __init__(self, device: Path, open_source: Callable[[], Monitor], *, pauses: bool) -> None:
        self._device, self._open_source, self._pauses = device, open_source, pauses
        self._source: Monitor | None = None
        self._next_pause = self._pause_ends = 0.0

    def read(self, processes: bool) -> Reading:
        now = time.monotonic()
        if sysfs.is_asleep(self._device):
            self.close()
            self._next_pause = self._pause_ends = 0.0
            return Reading(asleep=True, note=ASLEEP)
        if now < self._pause_ends:
            return Reading(note=PAUSED)
        just_opened = self._source is None
        self._source = self._source or self._open_source()
        reading = self._source.read(processes)
        loads = (reading.load_percent, *(process.load_percent for process in reading.processes))
        if just_opened or any((load or 0) >= IDLE_PERCENT for load in loads):
            self._next_pause = max(self._next_pause, now + PATIENCE_SECONDS)
        elif now >= self._next_pause:
            self._pause_if_useful(now)
        return reading

    def _pause_if_useful(self, now: float) -> None:
        if self._pauses and would_sleep(self._device):
            self.close()
            self._pause_ends = now + PAUSE_SECONDS
            self._next_pause = self._pause_ends + LONG_PATIENCE_SECONDS
        else:
            self._next_pause = now + PATIENCE_SECONDS

    def close(self) -> None:
        source, self._source = self._source, None
        if source:
            source.close()
