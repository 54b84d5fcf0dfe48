"""A device's peak figures."""

from collections.abc import Iterator

from cltop.model import Device
from cltop.present.scorecard import peak_blocks, scorecard_blocks
from cltop.tui.views.blocks import block_entries
from cltop.tui.widgets.sheet import Entry


def result_entries(device: Device, *, brief: bool = False) -> Iterator[Entry]:
    return block_entries(scorecard_blocks(device, alone=True) if brief else peak_blocks(device))
