"""The photo pipeline's stages, ours or those of a darktable log."""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.content import Content

from cltop.bench.families.pipeline.lines import Line, lines
from cltop.model import Device
from cltop.present.pipeline import caption, conclusion, table
from cltop.tui.views.results import row_key
from cltop.tui.widgets import cells
from cltop.tui.widgets.grid import Grid
from cltop.tui.widgets.sheet import GAP, Entry, prose


def pipeline_entries(device: Device, *, finished: bool) -> Iterator[Entry]:
    header, rows = table(device.results)
    grid = Grid(header, rows, droppable=("Tiles", "Transfer", "Share", "Baseline"))
    yield grid.header
    for line, row in zip(lines(device.results), rows, strict=True):
        detail = cells.lines(grid.spell_out(row), cells.text(line.result.reason, cells.BAD))
        key = row_key(device, line.result)
        yield Entry(partial(_draw, grid, line, row), key, partial(cells.lines, detail), detail.plain)
    yield GAP
    if finished:
        verdict = conclusion(device.results)
        whole = f"{verdict}\n{caption(device.results)}"
        draw = partial(cells.hanging, Content(), cells.text(verdict, "bold"))
        yield Entry(
            draw, (device.key, "verdict"), partial(cells.text, caption(device.results)), whole, tall=True
        )
    yield prose(caption(device.results))


def _draw(grid: Grid, line: Line, row: Sequence[str], width: int) -> Content:
    failed = line.result.status in ("wrong", "failed")
    drawn = grid.line(row, cells.BAD if failed else "bold" if line.is_total else "", width)
    spare = min(width - drawn.cell_length - 2, 30)
    if line.share is None or line.is_total or spare < 6:
        return drawn
    return drawn + Content("  ") + cells.bar(line.share, spare)
