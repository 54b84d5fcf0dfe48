"""What the parent asks of the pipeline's child, and what it hears back."""

from msgspec import Struct

from cltop.bench.options import Options
from cltop.model import Device, Result


class Plan(Struct, frozen=True, kw_only=True, tag=True):
    """How to run on one device, from a trial on small photos."""

    width: int
    height: int
    size_reason: str = ""
    images: bool
    storage_reason: str = ""
    launch_pixels: int  # the most that one launch may take
    trial_speedup: float = 1.0  # over numpy


class Request(Struct, frozen=True):
    device: Device
    options: Options
    plan: Plan | None = None  # without one, the child makes one and ends


class Row(Struct, frozen=True, tag=True):
    result: Result


class Refusal(Struct, frozen=True, tag=True):
    """The pipeline cannot go on."""

    reason: str


# None is a heartbeat.
Event = Plan | Row | Refusal | None
