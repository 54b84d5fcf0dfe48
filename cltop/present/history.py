"""The history in words, for the command line and the screen. No text here is escaped yet."""

from collections.abc import Sequence
from itertools import groupby

from cltop.compare.results import compare_result
from cltop.store.history import Run
from cltop.store.timeline import Point, Series, Timeline, period

from .comparison import figure_or_status, ratio_text

Table = tuple[tuple[str, ...], list[tuple[str, ...]]]  # header and rows

NO_RUNS = "No run is saved yet. Every benchmark run is: try `cltop bench --quick`."
_LEVELS = "▁▂▃▄▅▆"  # short of a full cell, so that the rows of a table do not merge
_BAR_WIDTH = 16


def runs_table(runs: Sequence[Run]) -> Table:
    return ("Run", "Results", "Devices"), [(run.name, run_results(run), run_devices(run)) for run in runs]


def run_results(run: Run) -> str:
    return ", ".join(f"{count} {status}" for status, count in run.statuses.items()) or "none"


def run_devices(run: Run) -> str:
    names = [f"{device.id} {device.name}" for device in run.outline.devices if device.id in run.tests]
    return ", ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"


def driver_spans(timeline: Timeline) -> list[str]:
    """Each stretch of runs on one driver version, oldest first."""
    runs = sorted({(p.created, p.run, p.driver_version) for s in timeline.series for p in s.points})
    spans = []
    for version, stretch in groupby(runs, key=lambda run: run[2]):
        spans.append(f"Driver {version or 'of unknown version'}: {period(time for time, _, _ in stretch)}")
    return spans


def overview_table(timeline: Timeline) -> Table:
    """A row for each series. The ratio is the latest run's speed over the first's."""
    rows: list[tuple[str, ...]] = []
    for series in timeline.series:
        first, latest = series.points[0].result, series.points[-1].result
        ratio = compare_result(first, latest).ratio if len(series.points) > 1 else None
        figures = figure_or_status(first), figure_or_status(latest)
        rows.append((series.label, *figures, series.unit, ratio_text(ratio), trend(series)))
    return ("Test", "First", "Latest", "Unit", "Speed", "Trend"), rows


def series_table(series: Series) -> Table:
    """A row for each run, with a bar that is longer for a faster one."""
    rows: list[tuple[str, ...]] = []
    for point, share in zip(series.points, _speeds(series), strict=True):
        bar = "" if share is None else "█" * max(1, round(share * _BAR_WIDTH))
        rows.append(
            (point.run, figure_or_status(point.result), bar, point.driver_version, _remark(point, series))
        )
    return ("Run", series.unit, "Speed", "Driver", ""), rows


def trend(series: Series) -> str:
    """Speed over time, from zero up, so that noise looks flat. A run without a figure is a dot."""
    top = len(_LEVELS) - 1
    return "".join("·" if share is None else _LEVELS[round(share * top)] for share in _speeds(series))


def _speeds(series: Series) -> list[float | None]:
    """Each run's speed as a share of the fastest run's."""
    base = next((point.result for point in series.points if point.result.value), None)
    ratios = [compare_result(base, point.result).ratio for point in series.points]
    best = max((ratio for ratio in ratios if ratio), default=1)
    return [ratio and ratio / best for ratio in ratios]


def _remark(point: Point, series: Series) -> str:
    """Names the kernel version where it varies, so that the driver is not blamed for it."""
    versions = {other.result.kernel_version for other in series.points if other.result.status == "ok"}
    version = point.result.kernel_version
    return f"kernel {version}" if version and len(versions) > 1 else ""
