"""The history in words."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from cltop.compare.results import compare_result
from cltop.opencl.naming import known_name
from cltop.store.history import SavedRun
from cltop.store.timeline import ResultSeries, Timeline, period
from cltop.text import counted, times

from .blocks import About, Bar, Block, Column, Heading, Prose, Table, TableRow, Toned
from .drawing import draw_columns
from .results import busy_legend, figure_or_status, place_of

NO_RUNS = "No run is saved yet. Every benchmark run is: try `cltop bench --quick`."
_OVERVIEW_COLUMNS = (
    *(Column("Test"), Column("First", right=True, spare=2), Column("Latest", right=True)),
    *(Column("Speed", right=True, spare=1), Column("Trend")),
)
_TREND_HEIGHT = 0.75  # short of a full cell, so that the rows of a table do not merge


def runs_table(runs: Sequence[SavedRun]) -> Table:
    rows = [TableRow((run.name, run.outline.host, run_results(run), _run_devices(run))) for run in runs]
    return Table([Column(title) for title in ("Run", "Host", "Results", "Devices")], rows)


def run_results(run: SavedRun) -> str:
    if run.findings is not None:
        return f"check: {', '.join((run.program, *run.findings))}"
    if run.program:
        return f"trace: {run.program}"
    counts = [f"{count} {status}" for status, count in run.statuses.items()]
    return ", ".join([*counts, *(f"burn: {v}" for v in dict.fromkeys(run.burns.values()))]) or "none"


def _run_devices(run: SavedRun) -> str:
    used = [device for device in run.outline.devices if device.id in run.tests | run.burns]
    # A traced program's devices are numbered among those that it used, and not as `cltop list` has them.
    names = [known_name(d) if run.program else f"{d.id} {known_name(d)}" for d in used]
    return ", ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"


def older_runs(count: int) -> list[Block]:
    words = f"… and {counted(count, 'older run')}: `cltop history --limit` shows more."
    return [Prose(words, "muted")] if count else []


def timeline_blocks(timeline: Timeline, *, by_run: bool = False) -> Iterator[Block]:
    """A row for each series, or `by_run` a table for each."""
    if not timeline.series:
        yield Prose("No run of this device is saved yet. Every benchmark run is.", "muted")
    elif by_run:
        for series in timeline.series:
            yield from (Prose(), Heading(series.label), _series_table(series))
    else:
        yield from map(Prose, driver_spans(timeline))
        yield from (Prose(), _overview_table(timeline))
    yield from busy_legend(point.result for series in timeline.series for point in series.points)
    yield from older_runs(timeline.older_runs)


def driver_spans(timeline: Timeline) -> Iterator[str]:
    """Each stretch of runs on one driver version, oldest first."""
    runs = sorted({(p.created, p.run, p.driver_version) for s in timeline.series for p in s.points})
    for version, stretch in groupby(runs, key=lambda run: run[2]):
        yield f"Driver {version or 'of unknown version'}: {period(time for time, _, _ in stretch)}"


def _overview_table(timeline: Timeline) -> Table:
    """The ratio is the latest sound figure's speed over the first's."""
    tests: dict[str, list[TableRow]] = {}
    for series in sorted(timeline.series, key=lambda series: place_of(series.test, series.variant)):
        first, latest = series.points[0].result, series.points[-1].result
        sound = [point.result for point in series.points if not point.result.busy]
        ratio = compare_result(sound[0], sound[-1]).ratio if len(sound) > 1 else None
        cells = f"  {series.variant}", figure_or_status(first), figure_or_status(latest), times(ratio)
        about = About((series.label, series.unit), partial(_runs, series))
        title = ", ".join(filter(None, (series.test, series.image_size, series.unit)))
        rows = tests.setdefault(title, [TableRow([title], "strong")])
        rows.append(TableRow((*cells, Toned(trend(series), "bar")), about=about))
    return Table(_OVERVIEW_COLUMNS, [row for rows in tests.values() for row in rows])


def _runs(series: ResultSeries) -> str:
    return "\n".join(
        f"{p.created:%Y-%m-%d %H:%M} {figure_or_status(p.result):>7} {series.unit}, driver {p.driver_version}"
        for p in reversed(series.points)
    )


def _series_table(series: ResultSeries) -> Table:
    """A bar is longer for a faster run. The kernel is named where it varies, lest the driver be blamed."""
    kernels = {point.result.kernel_version for point in series.points if point.result.status == "ok"}
    rows = []
    for point, share in zip(series.points, _speeds(series), strict=True):
        versions = point.driver_version, point.result.kernel_version if len(kernels) > 1 else ""
        rows.append(TableRow((point.run, figure_or_status(point.result), Bar(share or 0), *versions)))
    columns = Column("Run"), Column(series.unit, right=True), *map(Column, ("Speed", "Driver", "Kernel"))
    return Table(columns, rows)


def trend(series: ResultSeries) -> str:
    """Speed over time, from zero up, so that noise looks flat. A run without a figure is a dot."""
    return draw_columns([share and share * _TREND_HEIGHT for share in _speeds(series)])[0].replace(" ", "·")


def _speeds(series: ResultSeries) -> list[float | None]:
    """Each run's speed as a share of the fastest run's."""
    base = next((point.result for point in series.points if point.result.value), None)
    ratios = [compare_result(base, point.result).ratio for point in series.points]
    best = max((ratio for ratio in ratios if ratio), default=1)
    return [ratio and ratio / best for ratio in ratios]
