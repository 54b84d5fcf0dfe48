"""Prints the blocks of cltop.present."""

import shutil
import sys
from collections.abc import Iterable

from cltop.present.blocks import Block
from cltop.present.layout import as_text

from .common import say


def say_blocks(blocks: Iterable[Block], indent: int = 0) -> None:
    """Fitted to a terminal. A pipe gets all of it, unwrapped."""
    width = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None
    for line in as_text(blocks, width, indent):
        say(line)
