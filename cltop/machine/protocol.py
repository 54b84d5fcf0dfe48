"""What passes between cltop and its relay on another host. docs/hosts.md has the outline."""

import json

import msgspec
from msgspec import Struct

from cltop.bench.options import Options
from cltop.burn.events import BurnOptions
from cltop.model import Device, Snapshot

PROTOCOL = 1  # changes only when an older relay would misunderstand; both sides skip unknown keys
PING_SECONDS = 2.0


class ProbeOrder(Struct, frozen=True, tag=True):
    thorough: bool
    wake: bool


class ExamineOrder(Struct, frozen=True, tag=True):
    snapshot: Snapshot
    device_ids: tuple[str, ...] | None
    apps: tuple[str, ...] | None


class MeasureOrder(Struct, frozen=True, tag=True):
    snapshot: Snapshot
    devices: tuple[Device, ...]
    options: Options


class BurnOrder(Struct, frozen=True, tag=True):
    devices: tuple[Device, ...]
    options: BurnOptions


class ReadingsOrder(Struct, frozen=True, tag=True):
    devices: tuple[Device, ...]
    interval: float
    processes: bool


class Greeting(Struct, frozen=True, tag=True):
    """The relay's first words, in every protocol."""

    protocol: int
    version: str


class Farewell(Struct, frozen=True, tag=True):
    """Its last."""

    refusal: str = ""
    traceback: str = ""  # of a bug of ours


Order = ProbeOrder | ExamineOrder | MeasureOrder | BurnOrder | ReadingsOrder


def as_line(message: Struct) -> bytes:
    """In ASCII, which any shell on the way leaves alone, and which can hold an undecodable file name."""
    return json.dumps(msgspec.to_builtins(message), separators=(",", ":")).encode() + b"\n"
