"""A device's peak figures."""

from collections.abc import Iterator

from cltop.model import Device
from cltop.present.details import detail_blocks
from cltop.tui.views.blocks import block_entries
from cltop.tui.widgets.sheet import Entry


def result_entries(device: Device) -> Iterator[Entry]:
    return block_entries(detail_blocks(device))
