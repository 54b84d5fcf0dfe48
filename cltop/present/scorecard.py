"""All of a device's results."""

from collections.abc import Iterator

from cltop.model import Device

from .blocks import Block
from .details import detail_blocks, stage_blocks


def result_blocks(device: Device) -> Iterator[Block]:
    yield from (*detail_blocks(device), *stage_blocks(device))
