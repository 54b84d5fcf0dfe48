"""A comparison in words, for the command line and the screen. No text here is escaped yet."""

from collections.abc import Iterator
from math import log
from typing import Any

from msgspec import Struct

from cltop.compare.diff import Comparison, Named, count_properties
from cltop.compare.properties import Changes, PropertyChange, essence
from cltop.compare.results import ResultChange
from cltop.model import Result
from cltop.opencl.catalogue import lookup
from cltop.present.properties import show_value
from cltop.text import counted, figure

ABSENT = "-"
_SHORT_LIST = 3  # a longer one shows only the items that differ
_MARKS = {
    "faster": "▲ faster",
    "slower": "▼ slower",
    "broke": "✗ broke",
    "fixed": "✓ fixed",
    "changed": "changed",
    "only-a": "only in A",
    "only-b": "only in B",
}


class ChangeRow(Struct, frozen=True, kw_only=True):
    sign: str  # ~ changed, + gained, - lost
    label: str
    name: str = ""  # a property's CL_ name
    a: str = ""
    b: str = ""


class ResultRow(Struct, frozen=True, kw_only=True):
    label: str
    a: str
    b: str
    unit: str
    ratio: str
    mark: str  # empty within the spread
    change: ResultChange


class Section(Struct, frozen=True, kw_only=True):
    title: str
    changes: tuple[ChangeRow, ...] = ()
    results: tuple[ResultRow, ...] = ()

    @property
    def reach(self) -> float:
        """For `ratio_bar`: the largest factor among the results, from 2 to 8, lest one flatten the rest."""
        return min(max([2, *(max(r, 1 / r) for row in self.results if (r := row.change.ratio))]), 8)


def sections(comparison: Comparison) -> list[Section]:
    """Everything that has a change or a result to show."""
    machine = (
        *(ChangeRow(sign="-", label="Platform", a=name) for name in comparison.platforms_lost),
        *(ChangeRow(sign="+", label="Platform", b=name) for name in comparison.platforms_gained),
        *(ChangeRow(sign="-", label="Device", a=_title(device)) for device in comparison.devices_lost),
        *(ChangeRow(sign="+", label="Device", b=_title(device)) for device in comparison.devices_gained),
    )
    found = [Section(title="Gained and lost", changes=machine)]
    found += [
        Section(title=f"Platform {_both(platform.a, platform.b)}", changes=_change_rows(platform.changes))
        for platform in comparison.platforms
    ]
    found += [
        Section(
            title=f"Device {_both(_title(device.a), _title(device.b))}",
            changes=_change_rows(device.changes),
            results=tuple(map(_result_row, device.results)),
        )
        for device in comparison.devices
    ]
    found.append(Section(title="ICD loader", changes=_change_rows(comparison.loader)))
    return [section for section in found if section.changes or section.results]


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


def ratio_bar(ratio: float | None, half: int = 6, reach: float = 2) -> str:
    """Left of the axis is slower and right is faster, on a log scale that ends at `reach` times."""
    if ratio is None:
        return " " * (2 * half + 1)
    whole, part = divmod(round(min(1, abs(log(ratio, reach))) * half * 2), 2)
    left, right = ("▐" * part + "█" * whole, "") if ratio < 1 else ("", "█" * whole + "▌" * part)
    return f"{left:>{half}}│{right:<{half}}"


def ratio_text(ratio: float | None) -> str:
    return "" if ratio is None else f"{figure(ratio)}×"


def figure_or_status(result: Result | None) -> str:
    if result is None:
        return ABSENT
    if result.value is not None:
        return figure(result.value)
    return "zero-copy" if result.zero_copy else result.status


def _title(device: Named) -> str:
    return f"{device.id} {device.name}"


def _both(a: str, b: str) -> str:
    return a if a == b else f"{a} → {b}"


def _change_rows(changes: Changes) -> tuple[ChangeRow, ...]:
    return (
        *map(_property_row, changes.properties),
        *(ChangeRow(sign="-", label="Extension", a=name) for name in changes.extensions_lost),
        *(ChangeRow(sign="+", label="Extension", b=name) for name in changes.extensions_gained),
    )


def _property_row(change: PropertyChange) -> ChangeRow:
    known = lookup(change.name)
    a, b = _values(change)
    if a == b:  # rounding hid the difference
        a, b = f"{a} ({change.a})", f"{b} ({change.b})"
    return ChangeRow(sign="~", label=known.label if known else change.name, name=change.name, a=a, b=b)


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


def _result_row(change: ResultChange) -> ResultRow:
    return ResultRow(
        label=f"{change.test} {change.variant}",
        a=figure_or_status(change.a),
        b=figure_or_status(change.b),
        unit=" / ".join(dict.fromkeys(row.unit for row in (change.a, change.b) if row)),
        ratio=ratio_text(change.ratio),
        mark=_MARKS.get(change.outcome, ""),
        change=change,
    )
