"""AMD GPUs under the amdgpu kernel driver."""

from cltop.model import Reading
from cltop.sensors.gpu import SysfsGpu
from cltop.system import sysfs


class Amdgpu(SysfsGpu):
    def sensors(self) -> Reading:
        return Reading(
            load_percent=sysfs.percent(sysfs.number(self.folder / "gpu_busy_percent")),
            memory_used=sysfs.number(self.folder / "mem_info_vram_used"),
            memory_total=sysfs.number(self.folder / "mem_info_vram_total"),
            temperature_c=sysfs.celsius(self.hwmon / "temp1_input"),
            power_w=sysfs.number(self.hwmon / "power1_average", self.hwmon / "power1_input", per=1e6),
            clock_mhz=sysfs.number(self.hwmon / "freq1_input", per=1e6),
        )
