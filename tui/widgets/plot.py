"""Plots of values over time, stacked above one time axis."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

from textual.content import Content

from cltop.present.drawing import draw_columns
from cltop.tui.widgets.cells import HEADING, MUTED, right, row, text

Point = tuple[float, float | None]  # seconds, and the value or a gap

AXIS = "$border-blurred"
AXIS_LINES = 2
STEADY = 0.01  # of the scale: no plot could show a smaller change
ROUND_TOPS = (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10)  # their halves are round too
TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400)
TICK_COLUMNS = 10  # at least, between two ticks
MISSED_POINTS = 3  # a longer silence is drawn as a gap


@dataclass(frozen=True)
class PlotLine:
    name: str
    points: Sequence[Point]  # the oldest first
    spell: Callable[[float], str]
    style: str = "$primary"
    limit: float | None = None  # the top of the scale, if it has a natural one
    remark: str = ""  # stands behind the latest value


class _Plot:
    def __init__(self, curve: PlotLine, start: float) -> None:
        self.curve = curve
        self.points = [point for point in curve.points if point[0] >= start]
        self.values = [value for _, value in self.points if value is not None]
        self.least, self.most = min(self.values, default=0), max(self.values, default=0)
        self.top = curve.limit if curve.limit and curve.limit >= self.most else _round_up(self.most)
        self.varies = (
            curve.spell(self.least) != curve.spell(self.most) and self.most - self.least > STEADY * self.top
        )

    def title(self, width: int) -> Content:
        curve, latest = self.curve, self.points[-1][1] if self.points else None
        value = text("n/a", MUTED) if latest is None else text(curve.spell(latest), "bold")
        title = row(text(curve.name, HEADING), value, text(curve.remark, MUTED))
        if self.varies:
            extent = f"{curve.spell(self.least)} to {curve.spell(self.most)}"
        elif latest is None and self.values:
            extent = f"was {curve.spell(self.values[-1])}"
        else:
            extent = "steady" if len(self.values) > 1 else ""
        room = width - title.cell_length
        return title + right(extent, room, MUTED) if room > len(extent) + 1 else title

    def labels(self, height: int) -> list[str]:
        """For the title's line and each line of the plot."""
        if not height:
            return [""]
        labels = [self.curve.spell(self.top), *[""] * (height - 1), self.curve.spell(0)]
        if height >= 6:
            labels[(height + 1) // 2] = self.curve.spell(self.top / 2)
        return labels


def plots(
    curves: Sequence[PlotLine], width: int, height: int, *, start: float, end: float
) -> Iterator[Content]:
    """A curve that does not change takes one line; the others share the rest. An `end` of 0 reads `now`."""
    parts = [_Plot(each, start) for each in curves]
    varying = [part for part in parts if part.varies]
    spare = height - len(parts) - AXIS_LINES
    if not varying or spare < 1 or end <= start:
        yield from (part.title(width) for part in parts)
        return
    # The first plots get the lines that are left over.
    heights = {part: len(range(index, spare, len(varying))) for index, part in enumerate(varying)}
    gutter = max(len(label) for part in varying for label in part.labels(heights[part]))
    room = max(width - gutter - 1, 2)

    def edge(label: str) -> Content:
        return right(label, gutter, MUTED) + text("┤" if label else "│", AXIS)

    for part in parts:
        lines = heights.get(part, 0)
        labels = part.labels(lines)
        yield edge(labels[0]) + part.title(room)
        if lines:
            values = _by_column(part.points, start, end, room)
            drawn = draw_columns([None if value is None else value / part.top for value in values], lines)
            for label, line in zip(labels[1:], drawn, strict=True):
                yield edge(label) + text(line, part.curve.style)
    ticks, times = _time_axis(start, end, room)
    yield text(f"{'':{gutter}}└{ticks}", AXIS)
    yield text(f"{'':{gutter}} {times}", MUTED)


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(value))
    return next(top * power for top in ROUND_TOPS if top * power >= value or top == ROUND_TOPS[-1])


def _column(time: float, start: float, end: float, width: int) -> int:
    return min(round((time - start) / (end - start) * (width - 1)), width - 1)


def _by_column(points: Sequence[Point], start: float, end: float, width: int) -> list[float | None]:
    """The mean of each column's points. A point also fills the columns since the one before it."""
    longest_step = MISSED_POINTS * median(later[0] - earlier[0] for earlier, later in pairwise(points))
    found: list[list[float]] = [[] for _ in range(width)]
    for (before, _), (time, value) in pairwise([points[0], *points]):
        if value is not None:
            last = _column(time, start, end, width)
            first = _column(before, start, end, width) + 1 if time - before <= longest_step else last
            for column in range(min(first, last), last + 1):
                found[column].append(value)
    return [fmean(values) if values else None for values in found]


def _time_axis(start: float, end: float, width: int) -> tuple[str, str]:
    least = TICK_COLUMNS * (end - start) / width
    step = next((seconds for seconds in TICK_SECONDS if seconds >= least), math.ceil(least))
    unit, name = next(unit for unit in ((3600, "h"), (60, "min"), (1, "s")) if step % unit[0] == 0)
    ticks, times = ["─"] * width, ""
    for time in range(math.ceil(start / step) * step, math.floor(end) + 1, step):
        column = _column(time, start, end, width)
        label = "now" if time == end == 0 else f"{time // unit} {name}"
        place = min(max(column - len(label) // 2, 0), width - len(label))
        if not times or place > len(times):
            ticks[column], times = "┬", times.ljust(place) + label
    return "".join(ticks), times
