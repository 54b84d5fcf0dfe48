"""Whether a device's figures are what they should be."""

from typing import Literal

from msgspec import Struct


class Assessment(Struct, frozen=True, kw_only=True):
    verdict: Literal["as-expected", "below", "above", "unknown"]
    reason: str = ""  # one sentence
