"""How many PCIe lanes lead to a card, from sysfs."""

from pathlib import Path

from cltop.model import PcieLink
from cltop.system import sysfs


class PcieWatch:
    def __init__(self, device: Path) -> None:
        # A device's folder lies in that of the port above it: the root port, then two ports for each
        # switch, then the device. So every second one is the lower end of a link.
        device = device.resolve()
        chain = [folder for folder in (*reversed(device.parents), device) if sysfs.text(folder / "vendor")]
        ends = chain[1::2]
        # AMD's and Intel's cards hold a switch of their own, and the link behind it says nothing of the slot.
        if len(ends) > 1 and sysfs.text(ends[-2] / "vendor") == sysfs.text(device / "vendor"):
            ends.pop()
        self._widths = [end / "current_link_width" for end in ends]
        self._card_lanes = _lanes(ends[-1] / "max_link_width") if ends else 0

    def read(self) -> PcieLink | None:
        lanes = min(map(_lanes, self._widths)) if self._card_lanes else 0
        return PcieLink(lanes, self._card_lanes) if lanes else None


def _lanes(file: Path) -> int:
    """0 if unknown, for which the kernel writes 0, 63 or 255."""
    lanes = int(sysfs.number(file) or 0)
    return lanes if lanes <= 32 else 0
