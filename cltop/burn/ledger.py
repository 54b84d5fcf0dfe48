"""Keeps the account of one device's burn."""

from msgspec.structs import replace

from cltop.burn.protocol import Phase, Stint
from cltop.burn.slowdown import find_slowdown
from cltop.burn.trace import Stretch, Trace
from cltop.model import Reading
from cltop.model.burn import Burn, BurnVerdict

MOST_FAULTS = 20
MOST_POINTS, MOST_POINTS_IN_ALL, LEAST_POINTS = 480, 2000, 16  # a point takes up to 300 bytes of a saved run
LONGEST_OPENING_SECONDS = 10
POWER_LAG_SECONDS = 2  # a reading of power is a mean over the last second, and up to a second old


class Ledger:
    def __init__(self, blank: Burn, devices: int) -> None:
        self._burn, self._seconds = blank, 0.0
        stretch_seconds = min(1, blank.planned_seconds / 40)
        most = max(LEAST_POINTS, min(MOST_POINTS, MOST_POINTS_IN_ALL // devices))
        self._trace = Trace(stretch_seconds, most)
        # Kept apart, since a long trace soon blurs it with what follows.
        self._opening = Trace(stretch_seconds, MOST_POINTS)
        self._opening_seconds = min(LONGEST_OPENING_SECONDS, blank.planned_seconds / 5)
        self._powered = Stretch()  # the arithmetic whose power is known
        self._phase: tuple[Phase, float] = ("arithmetic", 0)  # and when it began

    def add(self, stint: Stint, reading: Reading) -> None:
        burn, start = self._burn, self._seconds
        self._seconds = now = start + stint.seconds
        faults = (replace(fault, seconds=round(now, 2)) for fault in stint.faults)
        self._burn = replace(
            burn,
            launches=burn.launches + stint.launches,
            planted=burn.planted + stint.planted,
            errors=burn.errors + sum(fault.count for fault in stint.faults),
            faults=(*burn.faults, *faults)[:MOST_FAULTS],
            memory_bytes=stint.memory_tested,
        )
        if not stint.seconds:
            return
        if stint.phase != self._phase[0]:
            self._phase = stint.phase, start
        self._trace.add(stint, reading, now)
        if start < self._opening_seconds:
            self._opening.add(stint, reading, now)
        if stint.phase == "arithmetic" and reading.power_w and start - self._phase[1] >= POWER_LAG_SECONDS:
            self._powered.add(stint, reading, now)

    def summary(self) -> Burn:
        """The burn so far, as still running."""
        stretches = self._trace.stretches
        whole, later = Stretch(stretches), [each for each in stretches if each.end > self._opening_seconds]
        gflops, watts = self._powered.mean("arithmetic"), self._powered.mean("power")
        return replace(
            self._burn,
            seconds=round(self._seconds, 2),
            slowdown=find_slowdown(self._opening.stretches, later),
            gflops=whole.mean("arithmetic"),
            gflops_per_watt=round(gflops / watts, 3) if gflops and watts else None,
            hottest_c=whole.hottest,
            trace=tuple(stretch.point() for stretch in stretches),
        )


def concluded(burn: Burn, ending: BurnVerdict = "passed") -> Burn:
    """With its verdict. An error outweighs whatever ended the run, and only a whole run can have slowed."""
    if burn.errors or burn.lost:
        return replace(burn, verdict="failed")
    return replace(burn, verdict="slowed" if ending == "passed" and burn.slowdown else ending)
