"""Intel GPUs under the xe kernel driver."""

from cltop.model import Reading
from cltop.sensors import sysfs
from cltop.sensors.intel import IntelGpu


class Xe(IntelGpu):
    def sensors(self) -> Reading:
        graphics = self.folder / "tile0/gt0"
        # hwmon's channel 1 is the whole card, which few boards meter; channel 2 is the chip.
        energy_counter = self.hwmon / "energy1_input"
        if not energy_counter.exists():
            energy_counter = self.hwmon / "energy2_input"
        return self.from_counters(
            idle_seconds=sysfs.number(graphics / "gtidle/idle_residency_ms", per=1000),
            joules=sysfs.number(energy_counter, per=1e6),
            celsius=sysfs.celsius(self.hwmon / "temp2_input"),
            mhz=sysfs.number(graphics / "freq0/act_freq", graphics / "freq0/cur_freq"),
        )
