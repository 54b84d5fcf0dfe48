from collections.abc import Iterator

from cltop.model import Device
from cltop.present.pipeline import pipeline_blocks
from cltop.tui.views.blocks import block_entries
from cltop.tui.widgets.sheet import Entry


def pipeline_entries(device: Device, *, finished: bool) -> Iterator[Entry]:
    return block_entries(pipeline_blocks(device, device.results, finished=finished))
