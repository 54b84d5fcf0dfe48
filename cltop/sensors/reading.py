"""What every source of live readings returns."""

from collections.abc import Iterable
from typing import Protocol

from cltop.model import Process, Reading

MOST_PROCESSES = 12


class Monitor(Protocol):
    def read(self, processes: bool) -> Reading:
        """Call about once a second. Rates cover the time since the previous call."""

    def close(self) -> None:
        """Let go of the device. Most sources hold nothing."""
        return


def busiest(processes: Iterable[Process]) -> tuple[Process, ...]:
    ranked = sorted(processes, key=lambda p: (-(p.load_percent or 0), -(p.memory or 0), p.pid))
    return tuple(ranked[:MOST_PROCESSES])


def sentences(*notes: str) -> str:
    return " ".join(filter(None, notes))
