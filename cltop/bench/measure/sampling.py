"""Sizes a workload, times it, and refuses a figure that it cannot stand behind."""

import math
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from cltop.bench.measure.native import Native
from cltop.bench.measure.workload import NoFigure, Shape, Workload
from cltop.bench.memory import LEAST_BEYOND_CACHES
from cltop.bench.timing import Stopwatch, Timing
from cltop.model import Facts, Stage
from cltop.sentence import phrase

LONGEST_LAUNCH = 0.1  # seconds; a display freezes while its GPU runs a kernel
MOST_DOUBLINGS = 3  # between two launches: a prediction from a small launch only holds so far
FORETOLD_WITHIN = 0.1  # a launch this close to its prediction was not disturbed
LEAST_SAMPLES, MOST_SAMPLES = 3, 40
OVERHEAD_RATIO = 32  # a timed launch lasts this many times the tiniest, if it can
SCALED_SHARE, SCALING_TRIES = 0.7, 6
UNSTEADY_SPREAD = 0.15
WARM_ENOUGH, MOST_FILLER_SECONDS = 0.02, 0.25

WRONG = phrase("the device's answer differs from numpy's")
UNSTEADY_NOTE = phrase("unsteady: the samples differ widely, so another run may give another figure")
HOST_TIMED_NOTE = phrase("timed by the host: the driver's event timer disagreed with the host clock")
CACHED_NOTE = phrase(
    "may show a cache: the device was too slow, or memory too short, for a large working set"
)


class Effort(NamedTuple):
    """Seconds to spend."""

    launch: float  # what a launch aims for
    longest: float  # what it may take to outgrow the caches, or its own fixed cost
    sampling: float = 0
    search: float = 0
    keeps_sizing: bool = False  # the launch that found the size is the first sample


LEAD = Effort(0.02, LONGEST_LAUNCH, sampling=0.15, search=0.15)  # for a test's likeliest best row
ORDINARY = Effort(0.01, LONGEST_LAUNCH, sampling=0.03, search=0.04, keeps_sizing=True)
QUICK = Effort(0.008, 0.02, sampling=0.015)
TRIAL = Effort(0.008, 0.04)  # for one of the tuner's candidates
UTMOST = Effort(LONGEST_LAUNCH, LONGEST_LAUNCH)


class Figure(NamedTuple):
    """The fields of a Result that a measurement fills."""

    value: float
    samples: tuple[float, ...]
    spread: float
    timer: str
    config: dict[str, Any]
    notes: tuple[str, ...]
    stage: Stage | None = None
    facts: Facts = Facts()


def summarise(
    samples: Sequence[float], best: float, timer: str, config: dict[str, Any], notes: Sequence[str] = ()
) -> Figure:
    """A disturbance only ever slows a sample, so the best is the figure, and the median gives its spread."""
    spread = abs(best - statistics.median(samples)) / best
    if spread > UNSTEADY_SPREAD:
        notes = (*notes, UNSTEADY_NOTE)
    return Figure(
        _rounded(best), tuple(map(_rounded, samples)), round(spread, 4), timer, config, tuple(notes)
    )


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")


class Sampler:
    def __init__(
        self, stopwatch: Stopwatch, workload: Workload, beyond_caches: int = LEAST_BEYOND_CACHES
    ) -> None:
        self._beyond_caches = beyond_caches  # bytes
        self.stopwatch, self.workload = stopwatch, workload
        self._rung = 0
        self._tiniest = self._seconds = 0.0  # the times of the first rung and of the current one
        self._native = 0.0  # the best rate of native code
        self._check_seconds = 0.0  # that the host took to verify the last answer
        self._sizing: Timing | None = None  # the last launch of this calibration, if its answer still stands

    def run(self, shape: Shape) -> Timing:
        self.workload.prepare(shape)
        return self.stopwatch.time(partial(self.workload.enqueue, shape))

    def warm_up(self, shape: Shape) -> bool:
        """Launch back to back until the device's clocks are up. False if they already were."""
        if not self.workload.runs_kernels or self.stopwatch.owed <= WARM_ENOUGH:
            return False
        self.workload.prepare(shape)
        self._sizing = None
        self._seconds = self.stopwatch.warm_up(partial(self.workload.enqueue, shape))
        return True

    def verify(self, shape: Shape, seconds: float | None = None) -> None:
        """Of the last run. With the `seconds` that it took, the device repeats it while the host checks."""
        answer, stopwatch = self.workload.answer(shape), self.stopwatch
        if seconds and stopwatch.ramps and self.workload.runs_kernels:
            times = math.ceil(min(self._check_seconds or seconds, MOST_FILLER_SECONDS) / seconds)
            stopwatch.keep_busy(partial(self.workload.enqueue, shape), times, seconds)
        start = stopwatch.now()
        if not self.workload.is_right(shape, answer):
            raise NoFigure("wrong", WRONG, **self.workload.describe(shape))
        self._check_seconds = stopwatch.now() - start if seconds else 0

    def rate(self, shape: Shape, seconds: float) -> float:
        """Billions of operations, or of bytes, a second."""
        return self.workload.work(shape) / seconds / 1e9

    def calibrate(self, effort: Effort) -> Shape:
        """Climb from the tiniest shape, or from where the last climb ended, to one that suits `effort`."""
        ladder, self._sizing = self.workload.ladder, None
        if not self._tiniest:
            self._tiniest = self._seconds = min(self.run(ladder[0]).seconds for _ in range(3))
            self.verify(ladder[0])  # a miscompiled kernel is mostly wrong at any size
        self._climb(effort)
        if self.warm_up(ladder[self._rung]):  # its launches may have got shorter
            self._climb(effort)
        return ladder[self._rung]

    def _climb(self, effort: Effort) -> None:
        ladder = self.workload.ladder
        while step := self._doublings(effort, self._seconds):
            foretold = self._seconds * 2**step
            self._rung += step
            self._sizing = self.run(ladder[self._rung])
            self._seconds = self._sizing.seconds
            if not self._doublings(effort, self._seconds) and self._may_be_disturbed(effort, foretold):
                self._sizing = self.run(ladder[self._rung])
                self._seconds = min(self._seconds, self._sizing.seconds)

    def _may_be_disturbed(self, effort: Effort, foretold: float) -> bool:
        """Whether a second try of the last launch might let the climb go on."""
        if self.workload.work(self.workload.ladder[self._rung]) < self.workload.floor:
            return True  # fresh memory is slow on every rung, just as foretold
        as_foretold = math.isclose(self._seconds, foretold, rel_tol=FORETOLD_WITHIN)
        return not as_foretold and self._doublings(effort, min(self._seconds, foretold) / 2) > 0

    def _doublings(self, effort: Effort, seconds: float) -> int:
        """If the current rung takes so long."""
        shapes = self.workload.ladder[self._rung :]
        target = max(effort.launch, self._tiniest * OVERHEAD_RATIO)
        to_target, allowed = (int(math.log2(goal / seconds)) for goal in (target, effort.longest))
        to_floor = sum(self.workload.work(shape) < self.workload.floor for shape in shapes)
        return max(0, min(max(to_target, to_floor), allowed, MOST_DOUBLINGS, len(shapes) - 1))

    def trial(self) -> float:
        """A rough rate, to rank configurations by."""
        shape = self.calibrate(TRIAL)
        self._seconds = min(self._seconds, self.run(shape).seconds)
        return self.rate(shape, self._seconds)

    def samples(
        self, shape: Shape, seconds: float, native: Native | None = None, first: Timing | None = None
    ) -> list[Timing]:
        """Timed launches, each one verified. Native code takes turns with them, to meet the same noise.

        `first` is a launch of this shape that has just ended.
        """
        timings: list[Timing] = []
        now = self.stopwatch.now
        end = now() + seconds
        if first:
            timings.append(first)
            self.verify(shape, first.seconds)
            end -= first.seconds
        while len(timings) < LEAST_SAMPLES or (now() < end and len(timings) < MOST_SAMPLES):
            self.warm_up(shape)
            timings.append(self.run(shape))
            self.verify(shape, timings[-1].seconds)
            if native and (len(timings) <= LEAST_SAMPLES or len(timings) % 2):
                self._native = max(self._native, native())
        return timings

    def scales(self, shape: Shape, seconds: float) -> bool:
        """Whether a quarter of the work takes clearly less than the `seconds` that all of it took."""
        less = self.workload.quarter(shape)
        quarter, whole = self.run(less).seconds, math.inf
        for _ in range(SCALING_TRIES):
            if quarter < min(seconds, whole) * SCALED_SHARE:
                return True
            whole, quarter = min(whole, self.run(shape).seconds), min(quarter, self.run(less).seconds)
        # The machine may have got busier since, so compare the best of both under the same conditions.
        return quarter < whole * SCALED_SHARE

    def measure(self, effort: Effort, rival: Callable[[int], Native | None] | None = None) -> Figure:
        """`rival` is given the working set's bytes."""
        for sizing in (effort, UTMOST):  # a fixed cost may swamp the shorter launch
            shape = self.calibrate(sizing)
            native = rival(self.workload.describe(shape).get("working_set_bytes", 0)) if rival else None
            timings = self.samples(
                shape, effort.sampling, native, self._sizing if effort.keeps_sizing else None
            )
            fastest = min(timings, key=lambda timing: timing.seconds)
            self.workload.review(shape, fastest.seconds)
            if self.scales(shape, fastest.seconds):
                return self._figure(shape, timings, fastest)
        reason = phrase("the time did not grow with the work, so it gives no rate")
        raise NoFigure("failed", reason, **self.workload.describe(shape))

    def _figure(self, shape: Shape, timings: Sequence[Timing], fastest: Timing) -> Figure:
        config, notes = self.workload.describe(shape), []
        if fastest.event is not None and not any(timing.agrees for timing in timings):
            notes.append(HOST_TIMED_NOTE)
        if cached := self.workload.beyond_caches and config["working_set_bytes"] < self._beyond_caches:
            notes.append(CACHED_NOTE)
        facts = Facts(cached=cached, native=_rounded(self._native) or None)
        rates = [self.rate(shape, timing.seconds) for timing in timings]
        return summarise(rates, max(rates), fastest.timer, config, notes)._replace(facts=facts)
