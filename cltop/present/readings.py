"""Live readings in words."""

from collections.abc import Callable
from dataclasses import dataclass

from cltop.model import Reading
from cltop.text import size

UNKNOWN = "n/a"


@dataclass(frozen=True)
class Gauge:
    name: str
    read: Callable[[Reading], float | None]
    spell: Callable[[float], str]
    limit: Callable[[Reading], float | None] = lambda reading: None

    def words(self, reading: Reading) -> str:
        value = self.read(reading)
        return UNKNOWN if value is None else self.spell(value)


LOAD = Gauge("Load", lambda now: now.load_percent, "{:.0f}%".format, lambda now: 100)
MEMORY = Gauge("Memory", lambda now: now.memory_used, size, lambda now: now.memory_total)
TEMPERATURE = Gauge("Temperature", lambda now: now.temperature_c, "{:.0f} °C".format)
POWER = Gauge("Power", lambda now: now.power_w, "{:.1f} W".format)
CLOCK = Gauge("Clock", lambda now: now.clock_mhz, "{:,.0f} MHz".format)
GAUGES = (LOAD, MEMORY, TEMPERATURE, POWER, CLOCK)
