"""Prints rows in aligned columns."""

import shutil
import sys
from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len

from cltop.present.blocks import Block
from cltop.present.layout import as_text
from cltop.text import plain

from .common import say


def say_blocks(blocks: Iterable[Block], indent: int = 0) -> None:
    """Fitted to a terminal. A pipe gets all of it, unwrapped."""
    width = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None
    for line in as_text(blocks, width, indent):
        say(line)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = ()) -> None:
    """`right` holds the indices of the columns that align to the right."""
    lines = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for index, (cell, width) in enumerate(zip(line, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if index in right else cell + padding)
        say(f"  {'  '.join(cells)}".rstrip())
