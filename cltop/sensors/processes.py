"""Keeps the list of a device's processes cheap."""

from collections.abc import Callable

from cltop.model import Process
from cltop.sensors.rates import Paced

Scan = Callable[[], tuple[Process, ...]]
SCAN_SECONDS = 1.5  # every second read
SCAN_SHARE = 0.004  # of one core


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
