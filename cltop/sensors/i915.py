"""Intel GPUs under the i915 kernel driver."""

from cltop.model import Reading
from cltop.sensors import sysfs
from cltop.sensors.gpu import Gpu
from cltop.sensors.intel import IntelGpu


class I915(IntelGpu):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._card = sysfs.numbered(self.folder / "drm", "card")
        places = (self._card / "gt/gt0", self._card / "power")  # the second is that of older kernels
        # With the idle state switched off its counter stands still, which would read as full load.
        self._idle_counters = [
            place / "rc6_residency_ms" for place in places if sysfs.number(place / "rc6_enable") != 0
        ]

    def sensors(self) -> Reading:
        return self.from_counters(
            idle_seconds=sysfs.number(*self._idle_counters, per=1000),
            joules=sysfs.number(self.hwmon / "energy1_input", per=1e6),
            celsius=sysfs.celsius(self.hwmon / "temp1_input"),
            mhz=sysfs.number(self._card / "gt_act_freq_mhz", self._card / "gt_cur_freq_mhz"),
        )
