"""What macOS's I/O Registry says of its GPUs. Apple's `ioreg` asks, so IOKit stays out of this process."""

import plistlib
import subprocess
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

# As XML, each object that derives from IOAccelerator, without its children.
IOREG = ("/usr/sbin/ioreg", "-a", "-r", "-d", "1", "-c", "IOAccelerator")
DEADLINE_SECONDS = 5


class Accelerator(NamedTuple):
    driver_class: str  # such as AGXAcceleratorG13X
    statistics: dict[str, Any]


def accelerators() -> list[Accelerator]:
    """Empty if `ioreg` fails."""
    try:
        done = subprocess.run(IOREG, stdin=subprocess.DEVNULL, capture_output=True, timeout=DEADLINE_SECONDS)
        entries = plistlib.loads(done.stdout)
    except (OSError, subprocess.TimeoutExpired, ValueError, ExpatError):
        return []
    return [Accelerator(entry["IOObjectClass"], entry.get("PerformanceStatistics", {})) for entry in entries]
