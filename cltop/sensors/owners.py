"""Tells whose a process is, and how it was started."""

from collections.abc import Callable
from contextlib import suppress

import psutil
from msgspec.structs import replace

from cltop.model import Process, Reading

LONGEST_COMMAND = 1000


class Owners:
    """Asks the system once for each process, for as long as some reading lists it."""

    def __init__(self) -> None:
        self._known: dict[int, dict[str, str]] = {}

    def add_to(self, readings: dict[str, Reading]) -> dict[str, Reading]:
        pids = {process.pid for reading in readings.values() for process in reading.processes}
        self._known = {pid: self._known[pid] if pid in self._known else _look_up(pid) for pid in pids}
        return {
            device: replace(reading, processes=tuple(map(self._named, reading.processes)))
            for device, reading in readings.items()
        }

    def _named(self, process: Process) -> Process:
        return replace(process, **self._known[process.pid])


def _look_up(pid: int) -> dict[str, str]:
    """The fields that the system tells: it may hide some or all of another user's process."""
    fields = {}
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        queries: dict[str, Callable[[], str]] = {
            "name": process.name,
            "user": process.username,
            "command": lambda: " ".join(process.cmdline())[:LONGEST_COMMAND],
        }
        for field, query in queries.items():
            with suppress(psutil.Error, OSError):
                # JSON cannot carry the surrogates that stand for undecodable bytes.
                fields[field] = query().encode(errors="replace").decode()
    return fields
