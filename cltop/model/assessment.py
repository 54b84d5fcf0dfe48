"""Whether a device's figures are what they should be."""

from typing import Literal

from msgspec import Struct


class Cause(Struct, frozen=True, kw_only=True):
    """Something that was seen on the machine and that lowers a figure."""

    kind: Literal["busy", "throttled", "narrow-link", "fallback-driver"]
    message: str  # one sentence


class Ground(Struct, frozen=True, kw_only=True):
    """One test's best figure, held against what it should be."""

    test: str
    verdict: Literal["as-expected", "below", "above"]
    value: float
    expected: float
    unit: str
    basis: Literal["same-model", "peak"]
    source: str  # the reference result's name and tool, or the peak's formula


class Assessment(Struct, frozen=True, kw_only=True):
    verdict: Literal["as-expected", "below", "above", "unknown"]
    reason: str = ""  # one sentence
    grounds: tuple[Ground, ...] = ()
    causes: tuple[Cause, ...] = ()
