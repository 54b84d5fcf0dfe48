"""A comparison in words."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from math import log
from typing import Any

from cltop.compare.diff import Comparison, Named, count_properties
from cltop.compare.properties import Changes, PropertyChange, essence
from cltop.compare.results import ResultChange
from cltop.opencl.catalogue import lookup
from cltop.text import counted, figure

from .blocks import About, Bar, Block, Column, Heading, Prose, Table, TableRow, Toned
from .results import figure_or_status, place_of
from .values import show_value

_SHORT_LIST = 3  # a longer one shows only the items that differ
_MARKS = {
    "faster": Toned("▲ faster", "good"),
    "slower": Toned("▼ slower", "bad"),
    "broke": Toned("✗ broke", "bad"),
    "fixed": Toned("✓ fixed", "good"),
    "changed": Toned("changed", "doubt"),
}
_COLUMNS = (
    *(Column("Test"), Column("A", right=True), Column("B", right=True)),
    *(Column("Speed", right=True), Column(spare=1), Column()),
)


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    """Everything that has a change or a result to show, and then the notes."""
    lost = [f"Platform {name}" for name in comparison.platforms_lost] + list(
        map(_title, comparison.devices_lost)
    )
    gained = [f"Platform {name}" for name in comparison.platforms_gained] + list(
        map(_title, comparison.devices_gained)
    )
    sections: list[tuple[str, Sequence[Block]]] = [
        ("Gained and lost", _lost_and_gained(lost, gained, None)),
        *(
            (
                _both(_title(d.a), *(f"{side.id} {side.name}" for side in (d.a, d.b))),
                [*_results(d.results, d.a.id), *_changes(d.changes, d.a.id)],
            )
            for d in comparison.devices
        ),
        *((_both(f"Platform {p.a}", p.a, p.b), _changes(p.changes, p.a)) for p in comparison.platforms),
        ("ICD loader", _changes(comparison.loader, None)),
        ("Notes", [_line(Toned("· "), note, None) for note in comparison.notes]),
    ]
    for title, blocks in sections:
        yield from (Prose(), Heading(title), *blocks) if blocks else ()


def summary(comparison: Comparison) -> str:
    """One sentence that counts what differs."""
    changes, outcomes = comparison.changes, [row.outcome for row in comparison.results]
    properties = sum(len(c.properties) for c in changes)
    counts = (
        (len(comparison.platforms_gained), "platform", "gained"),
        (len(comparison.platforms_lost), "platform", "lost"),
        (len(comparison.devices_gained), "device", "gained"),
        (len(comparison.devices_lost), "device", "lost"),
        (sum(len(c.extensions_gained) for c in changes), "extension", "gained"),
        (sum(len(c.extensions_lost) for c in changes), "extension", "lost"),
        *((outcomes.count(how), "result", how) for how in ("faster", "slower", "broke", "fixed", "changed")),
    )
    parts = [f"{count_properties(properties)} changed"] if properties else []
    parts += [f"{counted(count, noun)} {how}" for count, noun, how in counts if count]
    if parts:
        return ", ".join(parts) + "."
    rated = sum(row.ratio is not None for row in comparison.results)
    within = f"; {counted(rated, 'result')} within the spread" if rated else ""
    return f"No differences in {counted(len(comparison.devices), 'device')}{within}."


def ratio_text(ratio: float | None) -> str:
    return "" if ratio is None else f"{figure(ratio)}×"


def _title(device: Named) -> str:
    return f"Device {device.id} {device.name}"


def _both(title: str, a: str, b: str) -> str:
    return title if a == b else f"{title} → {b}"


def _line(sign: Toned, text: str, owner: str | None) -> Prose:
    return Prose(text, lead=sign, about=About((owner, sign, text), lambda: text))


def _lost_and_gained(lost: Sequence[str], gained: Sequence[str], owner: str | None) -> list[Block]:
    signed = ((Toned("- ", "bad"), lost), (Toned("+ ", "good"), gained))
    return [_line(sign, name, owner) for sign, names in signed for name in names]


def _changes(changes: Changes, owner: str | None) -> list[Block]:
    extensions = (
        [f"Extension {name}" for name in names]
        for names in (changes.extensions_lost, changes.extensions_gained)
    )
    lost, gained = extensions
    return [
        *(b for change in changes.properties for b in _property(change, owner)),
        *_lost_and_gained(lost, gained, owner),
    ]


def _property(change: PropertyChange, owner: str | None) -> Iterator[Block]:
    a, b = _values(change)
    if a == b:  # rounding hid the difference
        a, b = f"{a} ({change.a})", f"{b} ({change.b})"
    known = lookup(change.name)
    about = About(
        (owner, change.name), lambda: f"{change.name}: {a} → {b}\n{known.explanation if known else ''}"
    )
    yield Prose(
        f"{known.label} ({change.name})" if known else change.name, "doubt", Toned("~ ", "doubt"), about
    )
    yield from (
        Prose(value, "", Toned(f"  {side}: ", "muted"), about) for side, value in (("A", a), ("B", b))
    )


def _values(change: PropertyChange) -> Iterator[str]:
    for value, other, error in ((change.a, change.b, change.a_error), (change.b, change.a, change.b_error)):
        if error:
            yield f"failed: {error}"
        elif value is None:
            yield "not reported"
        elif _is_long_list(value, other):
            shared = set(map(essence, other))
            own = [item for item in value if essence(item) not in shared]
            both = f"the {len(value) - len(own)} that both have"
            yield f"{both}, and {show_value(change.name, own)}" if own else both
        else:
            yield show_value(change.name, value)


def _is_long_list(value: Any, other: Any) -> bool:
    if not (isinstance(value, list) and isinstance(other, list)) or any(type(item) is int for item in value):
        return False
    return len(set(map(essence, value)) & set(map(essence, other))) > _SHORT_LIST


def _results(changes: Sequence[ResultChange], owner: str) -> Iterator[Block]:
    """Rows stand under their test, so that their labels are short enough to leave room for the figures."""
    shared = sorted((c for c in changes if c.a and c.b), key=lambda c: place_of(c.test, c.variant))
    # The bars' scale is logarithmic, and ends between 2 and 8 times, lest one ratio flatten the rest.
    reach = min(max([2, *(max(c.ratio, 1 / c.ratio) for c in shared if c.ratio)]), 8)
    tests: dict[str, list[TableRow]] = {}
    for change in shared:
        mark = _MARKS.get(change.outcome, Toned("", "muted"))
        bar = Bar(log(change.ratio, reach), mark.tone, signed=True) if change.ratio else ""
        figures = figure_or_status(change.a), figure_or_status(change.b), ratio_text(change.ratio)
        about = About((owner, change.test, change.variant), partial(_result_words, change))
        rows = tests.setdefault(f"{change.test}, {_unit(change)}", [])
        rows.append(TableRow((f"  {change.variant}", *figures, bar, mark), about=about))
    if tests:
        yield Table(
            _COLUMNS, [row for test, rows in tests.items() for row in (TableRow([test], "strong"), *rows)]
        )
    for side, outcome in (("A", "only-a"), ("B", "only-b")):
        lone = sorted(change.test for change in changes if change.outcome == outcome)
        if counts := [f"{test} ({counted(len(list(rows)), 'row')})" for test, rows in groupby(lone)]:
            yield Prose(", ".join(counts), "muted", Toned(f"Only in {side}: ", "muted"))


def _unit(change: ResultChange) -> str:
    return " / ".join(dict.fromkeys(row.unit for row in (change.a, change.b) if row))


def _result_words(change: ResultChange) -> str:
    figures = f"A {figure_or_status(change.a)}, B {figure_or_status(change.b)} {_unit(change)}"
    spread = f"{'beyond' if change.differs else 'within'} the spread of {change.noise or 0:.0%}"
    speed = f"\nB's speed over A's is {ratio_text(change.ratio)}, {spread}." if change.ratio else ""
    return f"{change.test} {change.variant}: {figures}{speed}"
