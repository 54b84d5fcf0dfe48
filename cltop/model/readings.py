"""What a device's sensors said."""

from msgspec import Struct


class Process(Struct, frozen=True):
    pid: int
    name: str  # as the process calls itself: pass it through `cltop.text.plain`
    load_percent: float | None  # of the whole device
    memory: int | None  # bytes
    user: str = ""
    command: str = ""


class Reading(Struct, frozen=True, kw_only=True):
    """One moment of a device. None means that there is no such reading; 0 is a measured zero."""

    load_percent: float | None = None
    memory_used: float | None = None  # bytes
    memory_total: float | None = None
    temperature_c: float | None = None
    power_w: float | None = None
    clock_mhz: float | None = None
    processes: tuple[Process, ...] = ()  # the busiest first
    source: str = ""
    note: str = ""  # why readings are missing, or what a reader must know about them
