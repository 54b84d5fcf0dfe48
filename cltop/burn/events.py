"""What the user asks of a burn, and what it tells as it goes."""

from msgspec import Struct

from cltop.model import Device
from cltop.model.burn import Burn


class BurnOptions(Struct, frozen=True):
    seconds: float = 600
    temperature_limit_c: float | None = None  # None: by the kind of device
    memory_limit: int | None = None  # bytes, for each device
    low_priority: bool = False  # so that a CPU device's kernels give way to the dashboard


class Burning(Struct, frozen=True, tag=True):
    """All that is known of one device's burn. Each device's last one has a verdict other than `running`."""

    device: Device
    burn: Burn
