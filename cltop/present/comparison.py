"""A comparison in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from cltop.compare.diff import Comparison, DeviceComparison, Named
from cltop.compare.judged import sameness, verdict_of
from cltop.compare.properties import Changes, PropertyChange, essence
from cltop.compare.results import ResultChange
from cltop.opencl.catalogue import lookup
from cltop.text import counted

from .blocks import About, Block, Heading, Prose, Toned
from .compared_results import MARKS, leading_rows, program_blocks, result_blocks
from .values import show_value

_SHORT_LIST = 3  # a longer one shows only the items that differ


def comparison_blocks(comparison: Comparison, *, unchanged: bool = False) -> Iterator[Block]:
    """What changed, the worst first, and then the notes. Without `unchanged`, some of it is only counted."""
    lost, gained = map(_name, comparison.devices_lost), map(_name, comparison.devices_gained)
    platforms = _lost_and_gained("Platform", comparison.platforms_lost, comparison.platforms_gained)
    yield from _section("Gained and lost", platforms + _lost_and_gained("Device", lost, gained))
    yield from _section("The program", list(program_blocks(comparison.program, whole=unchanged)))
    for pair in comparison.devices:
        changes = _changes(pair.changes, pair.a.id) if unchanged or not _is_about_speed(pair) else ()
        blocks = [*_checks(pair), *result_blocks(pair, whole=unchanged), *changes]
        yield from _section(f"Device {_both(_name(pair.a), _name(pair.b))}", blocks)
    if unchanged or not comparison.devices or not all(map(_is_about_speed, comparison.devices)):
        for each in comparison.platforms:
            yield from _section(f"Platform {_both(each.a, each.b)}", list(_changes(each.changes, each.a)))
        yield from _section("ICD loader", list(_changes(comparison.loader)))
    notes = comparison.notes if unchanged else leading_notes(comparison)
    yield from _section("Notes", [_line(Toned("· "), note) for note in notes])


def leading_notes(comparison: Comparison) -> Sequence[str]:
    """Where only the figures are shown, so are only the notes on those."""
    if comparison.devices and all(map(_is_about_speed, comparison.devices)):
        return [note for note in comparison.notes if note not in comparison.source_notes]
    return comparison.notes


def rest_text(comparison: Comparison) -> str:
    """What an abridged comparison leaves out."""
    notes = len(comparison.notes) - len(leading_notes(comparison))
    return "every row and property" + (f", and {counted(notes, 'note')} on the sources" if notes else "")


def is_abridged(comparison: Comparison) -> bool:
    return any(map(_is_about_speed, comparison.devices))


def _is_about_speed(pair: DeviceComparison) -> bool:
    """Between two drivers, tools or devices, most properties differ, and that is no news."""
    return bool(pair.best) and not pair.alike


def summary(comparison: Comparison) -> str:
    """The answer, in a sentence or two."""
    rows = [row for pair in comparison.devices for rows in leading_rows(pair) for row in rows]
    sentences = [f"In B, {row.b.reason}." for row in comparison.program if row.outcome == "broke" and row.b]
    if any(row.ratio and row.noise is None for row in rows):
        sentences.append("Two tools measured one device: the figures show how the tools differ.")
    if comparison.unmeasured:
        sentences.append(f"Nothing is measured yet on side {comparison.unmeasured}: run `cltop bench`.")
    if comparison.is_untimed:
        sentences.append("No kernel was timed on both sides.")
    counts = _counts(comparison, rows)
    noisy = [row for row in (*comparison.program, *rows) if row.outcome == "noisy"]
    if counts:
        sentences.append(", ".join(counts) + ".")
    if noisy:
        slower = sum((row.ratio or 1) < 1 for row in noisy)
        leaning = f"; B is behind in {slower}" if slower and not sentences else ""
        sentences.append(f"Too noisy to tell for {counted(len(noisy), 'result')}{leaning}.")
    if sentences:
        return " ".join(sentences)
    if verdict_of(sameness(comparison)).answer != "yes":
        return "Only lesser rows differ." if comparison.results else "The sides have nothing to compare."
    rated = sum(row.ratio is not None for row in comparison.results)
    within = f"; {counted(rated, 'result')} within the noise" if rated else ""
    lone = sum(row.outcome in ("only-a", "only-b") for row in comparison.results)
    left_out = f" Not compared: {counted(lone, 'result')} that only one side has." if lone else ""
    return f"No differences in {counted(len(comparison.devices), 'device')}{within}.{left_out}"


def _counts(comparison: Comparison, rows: Sequence[ResultChange]) -> list[str]:
    changes, outcomes = comparison.changes, Counter(row.outcome for row in rows)
    counts = (
        (sum(check.differs for check in comparison.checks), "check", "changed"),
        *((outcomes[how], "result", how) for how in MARKS if how != "noisy"),
        (sum(row.differs and row.outcome != "broke" for row in comparison.program), "total", "changed"),
        (sum(len(c.properties) for c in changes), "property", "changed"),
        (len(comparison.platforms_gained), "platform", "gained"),
        (len(comparison.platforms_lost), "platform", "lost"),
        (len(comparison.devices_gained), "device", "gained"),
        (len(comparison.devices_lost), "device", "lost"),
        (sum(len(c.extensions_gained) for c in changes), "extension", "gained"),
        (sum(len(c.extensions_lost) for c in changes), "extension", "lost"),
    )
    return [f"{counted(count, noun)} {how}" for count, noun, how in counts if count]


def _section(title: str, blocks: Sequence[Block]) -> Sequence[Block]:
    return blocks and [Prose(), Heading(title), *blocks]


def _name(device: Named) -> str:
    return f"{device.id} {device.name}"


def _both(a: str, b: str) -> str:
    return a if a == b else f"{a} → {b}"


def _line(sign: Toned, text: str, owner: str = "") -> Prose:
    return Prose(text, lead=sign, about=About((owner, sign, text), lambda: text))


def _lost_and_gained(kind: str, lost: Iterable[str], gained: Iterable[str], owner: str = "") -> list[Block]:
    signed = (Toned("- ", "bad"), lost), (Toned("+ ", "good"), gained)
    return [_line(sign, f"{kind} {name}", owner) for sign, names in signed for name in names]


def _changes(changes: Changes, owner: str = "") -> Iterator[Block]:
    for change in changes.properties:
        a, b = _values(change)
        if a == b:  # rounding hid the difference
            a, b = f"{a} ({change.a})", f"{b} ({change.b})"
        label = f"{known.label} ({change.name})" if (known := lookup(change.name)) else change.name
        about = About((owner, change.name), partial(str, f"{change.name}: {a} → {b}"))
        yield Prose(label, "doubt", Toned("~ ", "doubt"), about)
        yield Prose(a, "", Toned("  A: ", "muted"), about)
        yield Prose(b, "", Toned("  B: ", "muted"), about)
    yield from _lost_and_gained("Extension", changes.extensions_lost, changes.extensions_gained, owner)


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


def _checks(pair: DeviceComparison) -> Iterator[Block]:
    for check in pair.checks:
        if check.differs:
            was = check.a.status if check.a else "not run"
            words = ": ".join(filter(None, (f"Check {check.name}: {was} → {check.b.status}", check.b.reason)))
            yield _line(Toned("✗ ", "bad") if check.fails else Toned("~ ", "doubt"), words, pair.a.id)
