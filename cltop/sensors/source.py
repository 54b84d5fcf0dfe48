"""What the sources of live readings have in common."""

from collections.abc import Callable, Iterable
from typing import Protocol

from cltop.model import Process, Reading
from cltop.sensors.rates import Paced

Scan = Callable[[], tuple[Process, ...]]
MOST_PROCESSES = 12
SCAN_SECONDS = 1.5  # every second read
SCAN_SHARE = 0.004  # of one core


class Monitor(Protocol):
    def read(self, processes: bool) -> Reading:
        """Rates cover the time since the previous call."""

    def close(self) -> None:
        """Let go of the device. Most sources hold nothing."""
        return


class ProcessList:
    """Scans only while the list is wanted, and forgets all that it knew once it is not."""

    def __init__(self, new_scan: Callable[[], Scan]) -> None:
        self._new_scan = new_scan
        self._scan: Scan | None = None

    def read(self, wanted: bool) -> tuple[Process, ...]:
        if not wanted:
            self._scan = None
            return ()
        self._scan = self._scan or Paced(self._new_scan(), share=SCAN_SHARE, least_seconds=SCAN_SECONDS)
        return self._scan()


def busiest(processes: Iterable[Process]) -> tuple[Process, ...]:
    ranked = sorted(processes, key=lambda p: (-(p.load_percent or 0), -(p.memory or 0), p.pid))
    return tuple(ranked[:MOST_PROCESSES])


def sentences(*notes: str) -> str:
    return " ".join(filter(None, notes))
