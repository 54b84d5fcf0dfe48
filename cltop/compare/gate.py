"""What `--fail-below` needs: the baseline's rows and checks, on its own device, and no wrong answer."""

from collections.abc import Iterator
from math import isfinite

from msgspec import Struct

from cltop.errors import InputError
from cltop.model import Result, Verdict
from cltop.suite.catalogue import BY_NAME, leeway_of
from cltop.text import counted, figure

from .diff import Comparison, DeviceComparison
from .judged import Judged, Standing, timed_kernels, verdict_of
from .results import ResultChange

HELD_BACK = 2  # native code that now runs this many times as fast was disturbed in the baseline


class Gate(Struct, frozen=True, kw_only=True):
    """Field names are keys of `cltop diff --json`."""

    percent: float
    compared: int
    skipped: int  # optional rows that could not be judged
    failures: tuple[str, ...]
    doubts: tuple[str, ...]
    rows: tuple[Judged, ...]

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.rows)


def check_threshold(percent: float) -> None:
    if not isfinite(percent) or percent <= 1:
        meant = f"; for {percent:.0%}, write {percent * 100:g}" if 0 < percent <= 1 else ""
        raise InputError(f"--fail-below takes a percentage of the baseline's speed, such as 90{meant}")


def judge(
    comparison: Comparison, percent: float, *, saved_results: bool = False, any_device: bool = False
) -> Gate:
    """With `saved_results`, a side's figures came from the history and may be the other side's own.

    With `any_device`, the user chose what to hold against the baseline's device.
    """
    rows = tuple(judged_rows(comparison, percent, any_device=any_device))
    verdict = verdict_of(rows)
    rated = [row for row in comparison.results if row.ratio]
    if not (verdict.failed or rated or comparison.checks or comparison.program):
        raise InputError(
            "--fail-below found no result that compares between the sides; "
            "make each side with `cltop bench --json`, for the same device, tests and options"
        )
    if not verdict.failed and saved_results and rated and all(row.a == row.b for row in rated):
        raise InputError("--fail-below would hold a saved run against itself; run `cltop bench` first")
    return Gate(
        percent=percent,
        compared=len(rated),
        skipped=sum(row.standing == "skip" for row in rows),
        failures=tuple(f"{need.what}: {need.reason}" for need in verdict.failed),
        doubts=tuple(f"{need.what}: {need.reason}" for need in verdict.open),
        rows=rows,
    )


def judged_rows(comparison: Comparison, percent: float, *, any_device: bool = False) -> Iterator[Judged]:
    for row in comparison.program:
        if standing := _standing(row, percent):
            yield Judged("", row.test, row.variant, *standing)
    yield from timed_kernels(comparison)
    for lost in comparison.devices_lost:
        if lost.figures or lost.checks:
            yield Judged(lost.id, lost.name, "", "fail", "the device is gone")
    for new in comparison.devices_gained:
        if new.wrong:
            yield Judged(new.id, new.name, "", "fail", f"gave {counted(new.wrong, 'wrong answer')}")
    for device in comparison.devices:
        if device.same_device or any_device:
            yield from _judged_device(device, percent)
        else:
            why = f"the device is gone from B's figures, which are of {device.b.name}"
            yield Judged(device.a.id, device.a.name, "", "fail", why)


def _judged_device(device: DeviceComparison, percent: float) -> Iterator[Judged]:
    for check in device.checks:
        why = f"is now {check.b.status}" if check.fails else ""
        yield Judged(device.b.id, "check", check.name, "fail" if check.fails else "pass", why)
    for name in device.checks_lost:
        yield Judged(device.b.id, "check", name, "doubt", "B did not run it")
    quick = {row.test for row in device.results if row.b and row.b.quick}
    for row in device.counted_results:
        if standing := _standing(row, percent, of_a_quick_test=row.test in quick):
            yield Judged(device.b.id, row.test, row.variant, *standing)
        if device.same_device and (gain := _native_gain(row)) > HELD_BACK:
            why = f"native code now runs {gain:.1f} times as fast, so something held it back; make it again"
            yield Judged(device.b.id, "the baseline", "", "doubt", why)


def _native_gain(row: ResultChange) -> float:
    """Of arithmetic alone: the speed of main memory comes and goes."""
    if row.a and row.b and row.a.native and row.b.native and row.test in BY_NAME:
        return row.b.native / row.a.native if BY_NAME[row.test].arithmetic else 1
    return 1


def _standing(
    row: ResultChange, percent: float, *, of_a_quick_test: bool = False
) -> tuple[Standing, str] | None:
    """None for a row of which the baseline asks nothing."""
    a, b = row.a, row.b
    if b and b.status == "wrong":
        return "fail", "gave a wrong answer"
    if b and b.wrong_kernels > (a.wrong_kernels if a else 0):
        return "fail", "one of its kernels gave a wrong answer"
    if b and row.outcome == "broke":
        return "fail", b.reason or f"was ok, and is now {b.status}"
    if not a or a.status != "ok":
        return None
    if not a.unit:  # all that it says is that nothing went wrong
        return ("doubt", b.reason) if b and b.status == "cancelled" else ("pass", "")
    optional = any(leeway_of(side).is_optional(side) for side in (a, b) if side)
    if b and b.status == "ok":
        standing, why = _standing_by_speed(row, a, b, percent)
    elif b:
        standing, why = "doubt", b.reason or b.status
    elif of_a_quick_test:
        standing, why = "doubt", "B is a quick run, which left it out"
    else:
        standing, why = "doubt" if optional else "fail", "was ok, and is now missing"
    return "skip" if optional and standing == "doubt" else standing, why


def _standing_by_speed(row: ResultChange, a: Result, b: Result, percent: float) -> tuple[Standing, str]:
    if row.negligible:
        return "pass", "the gap is too small to matter"
    if not row.ratio:
        words = f"was {a.value:g} {a.unit}, and is now {b.value:g}"
        if row.outcome in ("same", "faster", "slower") and not (a.zero_copy or b.zero_copy):
            return "fail" if row.outcome == "slower" else "pass", words
        return "doubt", f"{words}, for different work"
    words = f"{figure(row.ratio * 100)}% of A's speed"
    if row.noise is None:
        return "doubt", f"{words}, but A is {a.tool}'s figure and B is {b.tool}'s"
    tolerance = leeway_of(a).tolerance
    reached = round(row.ratio * tolerance * 100, 9)  # rounded, so that exactly PERCENT passes
    if reached < percent and a.tool == "cltop" and a.kernel_version != b.kernel_version:
        return "doubt", f"{words}, but cltop has changed this test since; make the baseline again"
    if reached * (1 + row.noise) < percent:
        return "fail", words
    if reached < percent:
        return "doubt", f"{words}, but {row.why_noise}"
    if a.busy:
        return "doubt", f"{words}, but A was measured on a busy machine"
    return "pass", words if tolerance == 1 else f"{words}, where {percent / tolerance:.0f}% is asked"
