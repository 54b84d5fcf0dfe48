"""How far a row may fall behind another by luck alone. Every comparison and gate uses this one interval."""

from typing import NamedTuple

from cltop.model import Result
from cltop.suite.catalogue import leeway_of

ASSUMED_SPREAD = 0.05  # for a figure whose tool gives none
LEAST_SPREAD = 0.01
LEAST_DRIFT = 0.05  # runs in one minute can agree better than runs on two days do
MOST_DISTURBED = 10  # a busy machine does not explain a figure that is this many times slower
_DARKTABLE_STEP_MS = 1.0  # its log rounds to this


class Setting(NamedTuple):
    """What is known of two sides besides their rows."""

    same_device: bool = False  # so that the rows are two runs of one thing
    on_processor: bool = False
    same_processor: bool = False  # two drivers of it are two devices, but have the same luck
    drift: float | None = None  # where other evidence than repeats has measured it


class Noise(NamedTuple):
    fraction: float
    why: str  # what sets it, as the end of a sentence


def noise_of(slower: Result, faster: Result, setting: Setting, machine_speed: float = 1) -> Noise:
    """A disturbance only ever slows, so it casts doubt on the slower side alone.

    `machine_speed` is that of native code beside the slower side, over that beside the faster.
    """
    if slower.busy:
        return Noise(MOST_DISTURBED - 1, "the machine was busy")
    if slower.drift is not None:
        drift = max(slower.drift, LEAST_DRIFT)
        if machine_speed * (1 + LEAST_DRIFT) < 1:
            why = f"native code ran at {machine_speed:.0%} of its speed too"
            return Noise((1 + drift) / machine_speed - 1, why)
        return Noise(drift, f"its best runs differ by {drift:.0%}")
    spread = spread_of(slower) + spread_of(faster)
    if setting.same_device or setting.same_processor:
        drift = setting.drift or leeway_of(slower).drift(on_processor=setting.on_processor)
        if drift > spread:
            return Noise(drift, "single runs can differ that much")
    elif spread < LEAST_DRIFT:
        return Noise(LEAST_DRIFT, "two runs can differ that much")
    if slower.spread is None or faster.spread is None:
        return Noise(spread, "a single figure can be that far off")
    return Noise(spread, f"its samples spread by {spread:.0%}")


def spread_of(result: Result) -> float:
    if result.spread is not None:
        return max(result.spread, LEAST_SPREAD)
    step = resolution(result)
    return max(ASSUMED_SPREAD, step and step / max(result.value or 0, step))


def resolution(result: Result) -> float:
    return _DARKTABLE_STEP_MS if result.tool == "darktable" else 0
