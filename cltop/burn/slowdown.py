"""Whether a device lost speed during a burn, when, and why."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean, median

from cltop.burn.trace import Stretch
from cltop.model.burn import Slowdown, SlowdownCause

SLOWED_SHARE = 0.9  # of the opening rate
FALLEN_CLOCK_SHARE = 0.95
LEAST_STRETCHES, LEAST_SECONDS = 3, 2  # of a window; less could be a hiccup
WINDOWS = 8  # a window is this part of the run
HINDERED_SHARE = 0.25  # of a window's stints
# A card at full load sits at its power limit even at its best, so heat is the better explanation.
HINDRANCES: tuple[SlowdownCause, ...] = ("heat", "hardware", "power", "busy")


def find_slowdown(opening: Sequence[Stretch], later: Sequence[Stretch]) -> Slowdown | None:
    """Holds the slowest window of the arithmetic against its opening. A window's rate is its median."""
    opening, later = ([each for each in part if _rate(each)] for part in (opening, later))
    if not (opening and later):
        return None
    each_lasts = fmean(each.seconds for each in later)
    length = max(LEAST_STRETCHES, ceil(LEAST_SECONDS / each_lasts), len(later) // WINDOWS)
    if len(later) < length:
        return None
    windows = [later[start : start + length] for start in range(len(later) - length + 1)]
    first, rates = median(map(_rate, opening)), [median(map(_rate, window)) for window in windows]
    line = first * SLOWED_SHARE
    if min(rates) >= line:
        return None
    earliest = next(window for window, rate in zip(windows, rates, strict=True) if rate < line)
    onset = next(each for each in earliest if _rate(each) < line)
    return Slowdown(
        percent=round(100 * (1 - min(rates) / first), 1),
        after_seconds=round(onset.end - onset.seconds, 1),
        opening_gflops=first,
        cause=_cause(Stretch(opening), Stretch(windows[rates.index(min(rates))])),
        recovered=rates[-1] >= line,
    )


def _rate(stretch: Stretch) -> float:
    return stretch.mean("arithmetic") or 0


def _cause(before: Stretch, during: Stretch) -> SlowdownCause:
    for cause in HINDRANCES:
        if during.hindrances[cause] >= HINDERED_SHARE * during.stints:
            return cause
    was, now = before.mean("clock"), during.mean("clock")
    return "clock" if was and now and now < was * FALLEN_CLOCK_SHARE else "unknown"
