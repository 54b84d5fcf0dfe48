"""What the parent asks of a burning child, and what it hears back."""

from typing import Literal

from msgspec import Struct

from cltop.model import Device
from cltop.model.burn import BurnFault

Phase = Literal["arithmetic", "memory"]


class BurnRequest(Struct, frozen=True):
    device: Device
    seconds: float
    memory: int  # bytes to test
    tuned: bool


class Stint(Struct):
    """What the launches of about a tenth of a second did."""

    phase: Phase
    seconds: float = 0
    work: int = 0  # operations, or bytes read and written
    launches: int = 0
    planted: int = 0  # errors, and found
    faults: list[BurnFault] = []
    memory_tested: int = 0  # bytes, so far
    host_busy: bool = False
