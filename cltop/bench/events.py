"""What a run tells as it goes."""

from msgspec import Struct

from cltop.model import Device, Result


class Started(Struct, frozen=True, tag=True):
    device: Device
    test: str
    fraction: float


class Measured(Struct, frozen=True, tag=True):
    """Final rows come once each, in the catalogue's order. A headline also comes early, not final."""

    device: Device
    result: Result
    fraction: float
    final: bool = True
