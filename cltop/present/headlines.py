"""One figure for each test, beside the devices that are nearest to this one."""

from collections.abc import Iterator, Sequence
from functools import partial
from string import digits

from cltop.judge.assess import JUDGED
from cltop.judge.peers import neighbours
from cltop.judge.reference import CREDIT, comparable_rows
from cltop.model import Device, Platform, Result
from cltop.opencl.naming import short_name
from cltop.suite.catalogue import BY_NAME, shape_of
from cltop.text import counted, figure, times

from .blocks import About, Bar, Beside, Block, Cell, Column, Heading, Prose, Table, TableRow, Toned
from .results import (
    FAULTS,
    about_result,
    best,
    figure_cells,
    headline,
    is_doubtful,
    label_of,
    note_mark,
    spread_text,
    title,
    value_text,
)
from .scorecard import LINES, peak_tests

YARDSTICK = "fp32"  # other arithmetic is given as a multiple of it
NEIGHBOURS = 4
_PANEL_WIDTH, _REMARK_WIDTH = 52, 13
_COLUMNS = (  # title, figure, unit, remark; the row's name, its spread, and the mark of a note
    *(Column(), Column(right=True), Column(), Column()),
    *(Column(spare=2), Column(right=True, spare=1), Column()),
)


def headline_blocks(platform: Platform, device: Device) -> Iterator[Block]:
    if peak_tests(device):
        own = [Heading("Each test's best"), headline_table(device), *_legend(device), *_absent(device)]
        others = list(_neighbour_blocks(platform, device))
        yield Beside([own, others] if others else [own], _PANEL_WIDTH)


def headline_table(device: Device) -> Table:
    tools = {row.tool for row in device.results if shape_of(row) != "stage"}
    lines = []
    for rows in sorted(peak_tests(device), key=lambda rows: rows[0].test not in JUDGED):
        name = title(rows[0].test) + (f" ({rows[0].tool})" if len(tools) > 1 else "")
        faults = [row for row in rows if row.status in FAULTS]
        if row := headline(device, rows):
            lines.append(
                TableRow([name, *_cells(device, row, faults)], about=about_result(device, row, "best"))
            )
        elif faults:
            cells = name, Toned(value_text(faults[0]), "bad")
            lines.append(TableRow(cells, about=about_result(device, faults[0], "best")))
    return Table(_COLUMNS, lines)


def _legend(device: Device) -> Iterator[Block]:
    if any((row := headline(device, rows)) and is_doubtful(row) for rows in peak_tests(device)):
        yield Prose("may be far off; its note says why", "muted", Toned("! ", "doubt"))


def _cells(device: Device, row: Result, faults: Sequence[Result]) -> list[Cell]:
    remark, label = _ratio_text(device, row), label_of(row)
    if not remark and len(label) <= _REMARK_WIDTH and _is_one_of_its_kind(row):
        remark, label = label, ""
    return [
        *figure_cells(row),
        Toned(f"✗ {counted(len(faults), 'row')} bad", "bad") if faults else remark,
        *(Toned(words, "muted") for words in (f"{row.test} {label}", spread_text(row))),
        note_mark(row),
    ]


def _ratio_text(device: Device, row: Result) -> str:
    """Such as `0.50× fp32`, for another kind of arithmetic that the same tool measured."""
    test = BY_NAME.get(row.test)
    whole = best(other for other in device.results if (other.test, other.tool) == (YARDSTICK, row.tool))
    if not (test and test.arithmetic and row.test != YARDSTICK and whole and whole.value and row.value):
        return ""
    return f"{times(row.value / whole.value)} {YARDSTICK}"


def _is_one_of_its_kind(row: Result) -> bool:
    """Whether the test's other rows measure something else, and not the same at other widths."""
    return row.test in BY_NAME and len({name.rstrip(digits) for name in BY_NAME[row.test].variants[:2]}) > 1


def _absent(device: Device) -> Iterator[Block]:
    absent: dict[str, list[str]] = {}
    for rows in peak_tests(device):
        if headline(device, rows) is None and not any(each.status in FAULTS for each in rows):
            absent.setdefault(value_text(rows[0]), []).append(rows[0].test)
    if absent:
        lists = "; ".join(f"{', '.join(names)} ({why})" for why, names in absent.items())
        yield Prose(f"No figure: {lists}.", "muted")


def _neighbour_blocks(platform: Platform, device: Device) -> Iterator[Block]:
    own = {test: row for test in JUDGED if (row := best(comparable_rows(device, test)))}
    found = {test: near for test in own if (near := neighbours(platform, device, test, NEIGHBOURS))}
    for test, near in found.items():
        row = own[test]
        ranking = [(peer.figures[test], f"  {peer.name}", peer.tool) for peer in near]
        ranking = sorted([*ranking, (row.value or 0, f"▸ {short_name(device)}", row.tool)], reverse=True)
        lines = []
        for value, name, tool in ranking:
            is_own, told = name.startswith("▸"), f"{name[2:]}: {figure(value)} {row.unit}, measured by {tool}"
            cells = name, figure(value), Bar(value / ranking[0][0], "bar" if is_own else "muted")
            about = About((device.key, test, name), partial(str, told))
            lines.append(TableRow(cells, "strong" if is_own else "", about))
        table = Table([Column(), Column(right=True), Column()], lines)
        yield from (Heading(f"{LINES[test]} nearby", row.unit), table, Prose())
    if found:
        yield Prose(CREDIT, "muted")
