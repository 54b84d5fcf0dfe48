"""Reads the sensors of several devices at a steady pace."""

import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from threading import Event

from cltop.model import Device, Reading
from cltop.sensors.monitor import open_monitor

FIRST_INTERVAL = 0.25  # rates need two readings, and nobody should wait a second for the first


def sample(
    devices: Sequence[Device], cancel: Event, *, interval: float = 1.0, processes: bool = True
) -> Generator[tuple[float, dict[str, Reading]], None, None]:
    """The time and each device's reading, by its id, until `cancel`."""
    with ExitStack() as stack:
        monitors = {device.id: stack.enter_context(closing(open_monitor(device))) for device in devices}
        for monitor in monitors.values():
            monitor.read(processes)
        pause = min(interval, FIRST_INTERVAL)
        while not cancel.wait(pause):
            yield time.time(), {name: monitor.read(processes) for name, monitor in monitors.items()}
            pause = interval
