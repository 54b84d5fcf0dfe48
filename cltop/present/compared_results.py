"""The figures of a comparison, side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from math import log

from cltop.compare.diff import DeviceComparison
from cltop.compare.results import Outcome, ResultChange
from cltop.model import Result
from cltop.text import counted, duration, size, times

from .blocks import About, Bar, Block, Cell, Column, Prose, Table, TableRow, Toned
from .results import busy_legend, figure_or_status, place_of, title

MARKS: dict[Outcome, Toned] = {  # the worst first
    "broke": Toned("✗ broke", "bad"),
    "slower": Toned("▼ slower", "bad"),
    "changed": Toned("changed", "doubt"),
    "noisy": Toned("? noisy", "doubt"),
    "fixed": Toned("✓ fixed", "good"),
    "faster": Toned("▲ faster", "good"),
}
_AMOUNT_MARKS: dict[Outcome, Toned] = {"slower": Toned("▼ more", "bad"), "faster": Toned("▲ less", "good")}
_NO_MARK = Toned("", "muted")
_COLUMNS = (
    *(Column("Test"), Column("A", right=True), Column("B", right=True)),
    *(Column("Speed", right=True), Column(spare=1), Column("B is")),
)
MOST_NAMED = 3  # of the tests that only one side has


def leading_rows(pair: DeviceComparison) -> tuple[Sequence[ResultChange], Sequence[ResultChange]]:
    """Each test's best, and the single rows beside those. Between unlike sides, the best speak for all."""
    if pair.alike:
        return (), pair.counted_results
    summed_up = {row.test for row in pair.best}
    return pair.best, [
        row for row in pair.results if (row.ratio and row.test not in summed_up) or row.outcome == "broke"
    ]


def result_blocks(pair: DeviceComparison, *, whole: bool) -> Iterator[Block]:
    best, rows = leading_rows(pair)
    if best:
        yield from _best_table(best, pair.a.id)
    yield from _row_table(pair.results if whole and best else rows, pair.a.id, unchanged=whole)
    for side, outcome in (("A", "only-a"), ("B", "only-b")) if whole or not best else ():
        if lone := Counter(change.test for change in pair.results if change.outcome == outcome):
            counts = ", ".join(f"{test} ({counted(count, 'row')})" for test, count in lone.items())
            if len(lone) > MOST_NAMED and not whole:
                counts = f"results of {len(lone)} tests"
            yield Prose(counts, "muted", Toned(f"Only in {side}: ", "muted"))


def _best_table(changes: Sequence[ResultChange], owner: str) -> Iterator[Block]:
    """The unit is set as a figure is, so that a narrow screen cuts the title instead."""
    reach = _reach(changes)
    rows = [_row([title(change.test), _unit(change)], change, reach, owner) for change in changes]
    yield Table((Column("Best of each test"), Column(right=True), *_COLUMNS[1:]), rows)
    yield from busy_legend(side for change in changes for side in (change.a, change.b))


def _row_table(changes: Sequence[ResultChange], owner: str, *, unchanged: bool) -> Iterator[Block]:
    """Rows stand under their test, so that their labels are short enough to leave room for the figures."""
    ranks = {outcome: rank for rank, outcome in enumerate(MARKS)}
    both = [change for change in changes if change.outcome not in ("only-a", "only-b")]
    shown = [change for change in both if unchanged or change.outcome != "same"]
    shown.sort(key=lambda c: (ranks.get(c.outcome, len(ranks)), place_of(c.test, c.variant)))
    reach = _reach(shown)
    tests: dict[str, list[TableRow]] = {}
    for change in shown:
        heading = f"{change.test}, {_unit(change)}"
        rows = tests.setdefault(heading, [TableRow([heading], "strong")])
        rows.append(_row([f"  {change.variant}"], change, reach, owner))
    if tests:
        yield Table(_COLUMNS, [row for rows in tests.values() for row in rows])
        yield from busy_legend(side for change in shown for side in (change.a, change.b))
    same = sum(change.outcome == "same" and bool(change.a and change.a.status == "ok") for change in both)
    if same and not unchanged:
        yield Prose(f"{counted(same, 'result')} unchanged.", "muted")


def _reach(changes: Sequence[ResultChange]) -> float:
    """The bars' scale is logarithmic, and ends between 2 and 8 times, lest one ratio flatten the rest."""
    return min(max([2, *(max(c.ratio, 1 / c.ratio) for c in changes if c.ratio)]), 8)


def _row(labels: Sequence[str], change: ResultChange, reach: float, owner: str) -> TableRow:
    mark = MARKS.get(change.outcome, _NO_MARK)
    bar = Bar(log(change.ratio, reach), mark.tone, signed=True) if change.ratio else ""
    figures = figure_or_status(change.a), figure_or_status(change.b), times(change.ratio)
    about = About((owner, *labels, change.test), partial(_words, change))
    return TableRow((*labels, *figures, bar, mark), about=about)


def _unit(change: ResultChange) -> str:
    return " / ".join(dict.fromkeys(row.unit for row in (change.a, change.b) if row))


def _words(change: ResultChange) -> str:
    figures = f"A {figure_or_status(change.a)}, B {figure_or_status(change.b)} {_unit(change)}"
    speed = f"\nB's speed over A's is {times(change.ratio)}" if change.ratio else ""
    if change.ratio and change.noise is not None:
        speed += f"; chance alone could give {times(1 + change.noise)}, as {change.why_noise}."
    return f"{change.test} {change.variant}: {figures}{speed}"


def program_blocks(changes: Sequence[ResultChange], *, whole: bool) -> Iterator[Block]:
    """Of two traces. The run's time is always there, since it is what the other figures add up to."""
    rows = []
    for change in changes:
        assert change.a and change.b
        if whole or change.outcome != "same" or change.a.unit == "s":
            marks = MARKS | _AMOUNT_MARKS if change.a.unit == "MiB" else MARKS
            cells: list[Cell] = [
                change.variant[0].upper() + change.variant[1:],
                _amount(change.a),
                _amount(change.b),
            ]
            rows.append(TableRow([*cells, marks.get(change.outcome, _NO_MARK)]))
    if rows:
        yield Table((Column(), *_COLUMNS[1:3], Column()), rows)


def _amount(row: Result) -> str:
    if row.value is None or not row.unit:
        return row.reason or "ok"
    if row.unit == "s":
        return duration(row.value)
    if not row.value:
        return "none"
    return size(row.value * 2**20) if row.unit == "MiB" else f"{row.value:,.0f}"
