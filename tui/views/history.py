"""A device's results over time and driver versions."""

from collections.abc import Iterator
from functools import partial

from textual.content import Content

from cltop.present.comparison import figure_or_status
from cltop.present.history import driver_spans, overview_table
from cltop.store.timeline import Series, Timeline
from cltop.text import counted
from cltop.tui.widgets.cells import DOUBT, MUTED, lines, row, text
from cltop.tui.widgets.grid import Grid
from cltop.tui.widgets.sheet import GAP, Entry, prose


def history_entries(timeline: Timeline) -> Iterator[Entry]:
    yield from (prose(damaged.message, DOUBT) for damaged in timeline.damaged)
    if not timeline.series:
        yield prose("No run of this device is saved yet. Every benchmark run is.")
        return
    yield from (prose(span, "") for span in driver_spans(timeline))
    if timeline.older_runs:
        yield prose(f"{counted(timeline.older_runs, 'older run')} left out; `cltop history` lists all.")
    header, rows = overview_table(timeline)
    grid = Grid(header, rows, droppable=("First", "Unit", "Speed"), left_aligned=("Unit", "Trend"))
    yield from (GAP, grid.header)
    for series, cells in zip(timeline.series, rows, strict=True):
        yield Entry(
            partial(grid.line, cells, ""),
            (series.label, series.unit),
            partial(_runs, series),
            " ".join(cells),
        )


def _runs(series: Series) -> Content:
    return lines(
        *(
            row(
                text(f"{point.created:%Y-%m-%d %H:%M}", MUTED),
                text(f"{figure_or_status(point.result):>7} {series.unit}"),
                text(f"driver {point.driver_version}", MUTED),
            )
            for point in reversed(series.points)
        )
    )
