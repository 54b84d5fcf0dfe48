"""Reads a device's sensors once a second, for as long as a widget shows them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Event

from textual.dom import DOMNode
from textual.message import Message

from cltop.model import Device, Reading
from cltop.text import size
from cltop.tui.job import Job

INTERVAL = 1.0


@dataclass(frozen=True)
class Gauge:
    name: str
    read: Callable[[Reading], float | None]
    spell: Callable[[float], str]
    limit: Callable[[Reading], float | None] = lambda reading: None

    def words(self, reading: Reading) -> str:
        value = self.read(reading)
        return "n/a" if value is None else self.spell(value)


GAUGES = (
    Gauge("Load", lambda now: now.load_percent, "{:.0f}%".format, lambda now: 100),
    Gauge("Memory", lambda now: now.memory_used, size, lambda now: now.memory_total),
    Gauge("Temperature", lambda now: now.temperature_c, "{:.0f} °C".format),
    Gauge("Power", lambda now: now.power_w, "{:.1f} W".format),
    Gauge("Clock", lambda now: now.clock_mhz, "{:.0f} MHz".format),
)


class Sampler:
    @dataclass
    class Sampled(Message, bubble=False):
        device: Device
        reading: Reading

    def __init__(self, owner: DOMNode, *, processes: bool) -> None:
        self._job = Job(owner)
        self._processes = processes
        self._device: Device | None = None

    def watches(self, device: Device | None) -> bool:
        return (device and device.key) == (self._device and self._device.key)

    def watch(self, device: Device | None) -> None:
        """Turn to this device; with None, stop."""
        if not self.watches(device):
            self._device = device
            self._job.cancel()
            if device is not None:
                self._job.start(lambda cancel: self._sample(device, cancel))

    def _sample(self, device: Device, cancel: Event) -> Iterator[Message]:
        from cltop.sensors.sampling import sample

        for _, readings in sample([device], cancel, interval=INTERVAL, processes=self._processes):
            yield self.Sampled(device, readings[device.id])
