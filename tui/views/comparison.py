"""What changed from A to B."""

from collections.abc import Iterator
from functools import partial

from textual.content import Content

from cltop.compare.diff import Comparison
from cltop.present.comparison import ChangeRow, ResultRow, ratio_bar, sections, summary
from cltop.text import counted
from cltop.tui.widgets.cells import BAD, DOUBT, GOOD, MUTED, hanging, left, lines, right, row, text
from cltop.tui.widgets.sheet import GAP, Entry, heading, prose

OUTCOME_STYLES = {"faster": GOOD, "fixed": GOOD, "slower": BAD, "broke": BAD, "changed": DOUBT}
WIDE = 76


def comparison_entries(comparison: Comparison, a: str, b: str) -> Iterator[Entry]:
    for side, name in (("A ", a), ("B ", b)):
        yield Entry(partial(hanging, text(side, "bold"), text(name)), tall=True)
    yield prose(summary(comparison), "bold")
    if comparison.notes:
        yield prose(f"See {counted(len(comparison.notes), 'note')} at the end.", DOUBT)
    for number, section in enumerate(sections(comparison)):
        yield from (GAP, heading(section.title))
        results = [result for result in section.results if result.change.a and result.change.b]
        if results:
            yield Entry(_result_header)
        for place, result in enumerate(results):
            words = _result_words(result)
            yield Entry(
                partial(_result_line, result, section.reach),
                (number, place),
                partial(text, words),
                words,
            )
        for change in section.changes:
            words = f"{change.name or change.label}\nA: {change.a or 'none'}\nB: {change.b or 'none'}"
            detail = partial(lines, *map(text, words.splitlines()))
            yield Entry(partial(_change_lines, change), (number, change), detail, words, tall=True)
    if comparison.notes:
        yield from (GAP, heading("Notes"))
    for note in comparison.notes:
        yield Entry(partial(hanging, Content("· "), text(note)), note, partial(text, note), note, tall=True)


def _change_lines(change: ChangeRow, width: int) -> Content:
    if change.sign != "~":
        style = GOOD if change.sign == "+" else BAD
        return hanging(text(f"{change.sign} {change.label} ", style), text(change.a or change.b), width)
    return lines(
        text(f"~ {change.label}", DOUBT),
        hanging(text("  A ", MUTED), text(change.a), width),
        hanging(text("  B ", MUTED), text(change.b), width),
    )


def _result_header(width: int) -> Content:
    figures = f"{'A':>11} {'B':>11} {'':6} " if width >= WIDE else ""
    return text(f"{'':{_label_width(width)}} {figures}B's speed over A's", MUTED)


def _label_width(width: int) -> int:
    return 27 if width >= WIDE + 10 else 20


def _result_line(result: ResultRow, reach: float, width: int) -> Content:
    style = OUTCOME_STYLES.get(result.change.outcome, MUTED)
    cells = [left(result.label, _label_width(width))]
    if width >= WIDE:
        cells += [right(result.a, 11), right(result.b, 11), left(result.unit, 6, MUTED)]
    elif result.change.ratio is None:
        return row(*cells, text(result.a if result.a == result.b else f"{result.a} → {result.b}", style))
    half = min(max((width - row(*cells).cell_length - 20) // 2, 2), 12)
    bar = text(ratio_bar(result.change.ratio, half, reach), style)
    return row(*cells, right(result.ratio, 7), bar, text(result.mark, style))


def _result_words(result: ResultRow) -> str:
    noise = result.change.noise
    spread = "" if noise is None else f"{'beyond' if result.mark else 'within'} the spread of {noise:.0%}"
    verdict = ", ".join(filter(None, (result.ratio, result.mark, spread)))
    return f"{result.label}: A {result.a}, B {result.b} {result.unit}. {verdict}".strip()
