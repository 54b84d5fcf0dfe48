"""Watches the sensors around a benchmark run, for what could explain a low figure."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from threading import Event, Thread
from typing import Self

from cltop.model import Conditions, Device, Reading
from cltop.sensors.sampling import Sensors

BEFORE_SECONDS = 0.1  # the run waits this long, since a load is a rate
LONGEST_WAIT_SECONDS = 2.0  # for a source that is slow to start
INTERVAL = 0.5
BUSY_PERCENT = 50  # below it the device waits for the compiler or the host, and its clock means nothing
THROTTLED_SHARE = 0.25


class Witness:
    """Enter it just before the run, and turn it to each device as that is measured."""

    def __init__(self, devices: Sequence[Device], root: Path = Path("/")) -> None:
        self._devices = devices
        self._sensors = Sensors(devices, root, pauses=False)
        self._before: dict[str, float | None] = {}
        self._during: dict[str, list[Reading]] = {device.id: [] for device in devices}
        self._current: Device | None = None
        self._ended = Event()

    def __enter__(self) -> Self:
        give_up = time.monotonic() + LONGEST_WAIT_SECONDS
        self._sensors.read(False)
        while True:
            started, own_time = time.monotonic(), time.process_time()
            time.sleep(BEFORE_SECONDS)
            readings = self._sensors.read(False)
            if not any(reading.pending for reading in readings.values()) or time.monotonic() > give_up:
                break
        own_percent = 100 * (time.process_time() - own_time) / (time.monotonic() - started)
        for device in self._devices:
            reading = readings[device.id]
            load = 0 if reading.asleep else reading.load_percent
            ours = own_percent / (os.cpu_count() or 1) if device.is_cpu else 0
            self._before[device.id] = None if load is None else round(max(load - ours, 0))
        Thread(target=self._watch, name="witness", daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()

    def turn_to(self, device: Device) -> None:
        self._current = device

    def conditions(self, device: Device) -> Conditions:
        readings = list(self._during[device.id])
        busy = (now for now in readings if now.load_percent is None or now.load_percent >= BUSY_PERCENT)
        told = [now.throttled for now in busy if now.throttled is not None]
        causes = Counter(cause for throttled in told for cause in throttled)
        lasting = tuple(
            cause for cause, count in causes.most_common() if count >= THROTTLED_SHARE * len(told)
        )
        return Conditions(
            load_before_percent=self._before.get(device.id),
            throttled=lasting if told else None,
            pcie=max((now.pcie for now in readings if now.pcie), key=lambda link: link.lanes, default=None),
        )

    def _watch(self) -> None:
        with closing(self._sensors):
            while not self._ended.wait(INTERVAL):
                if device := self._current:
                    self._during[device.id] += self._sensors.read(False, only=device).values()
