"""GPUs built into Arm systems, whose clock the kernel's devfreq framework governs."""

import re

from cltop.model import Reading
from cltop.sensors.gpu import SysfsGpu
from cltop.system import sysfs

ROCKCHIP_LOAD = re.compile(r"([0-9]{1,3})@[0-9]+Hz")


class Devfreq(SysfsGpu):
    def sensors(self) -> Reading:
        governed = self.folder / "devfreq" / self.folder.name
        load = ROCKCHIP_LOAD.fullmatch(sysfs.text(governed / "load"))
        return Reading(
            load_percent=sysfs.percent(float(load[1])) if load else None,
            clock_mhz=sysfs.number(governed / "cur_freq", per=1e6),
        )
