"""What Intel's two kernel drivers share: they count idle time and energy, not load and power."""

from cltop.model import Reading
from cltop.sensors.gpu import Gpu, SysfsGpu
from cltop.sensors.rates import Rate


class IntelGpu(SysfsGpu):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._idle, self._energy = Rate(), Rate()

    def from_counters(
        self, *, idle_seconds: float | None, joules: float | None, celsius: float | None, mhz: float | None
    ) -> Reading:
        idle = self._idle.per_second(idle_seconds)
        return Reading(
            load_percent=None if idle is None else max(0.0, 100 * (1 - idle)),
            temperature_c=celsius,
            power_w=self._energy.per_second(joules),
            clock_mhz=mhz,
            note="" if idle_seconds is None else "Load is the time outside the idle state, an upper bound.",
        )
