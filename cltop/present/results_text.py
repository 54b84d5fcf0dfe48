"""A device's results as lines of text with bars. Every line is safe to print."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby

from cltop.model import Result
from cltop.present import pipeline
from cltop.present import results as display
from cltop.text import plain, size

LINE_WIDTH = 80
LABEL_WIDTH, VALUE_WIDTH, BAR_WIDTH = 17, 14, 22
INDENT = "    "
_EIGHTHS = " ▏▎▍▌▋▊▉"


def results_lines(results: Iterable[Result]) -> list[str]:
    """Every test in turn. Each tool's figures stay apart, since their methods differ."""
    tests: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        tests.setdefault((result.tool, result.test), []).append(result)
    return [line for rows in tests.values() for line in (heading(rows[0]), *body_lines(rows), "")][:-1]


def heading(result: Result) -> str:
    title, name = display.title(result.test), plain(result.test)
    named = title if title == name else f"{title} ({name})"
    return f"  {named}" if result.tool == "cltop" else f"  {named}, measured by {plain(result.tool)}"


def body_lines(rows: Sequence[Result], printed: int = 0) -> list[str]:
    """One test's rows, less the first `printed` of them, and what a reader must know about them all."""
    if rows[0].test == "pipeline":
        return _pipeline_lines(rows)
    sweep = [row for row in rows[printed:] if display.in_sweep(row)]
    lines = _bar_lines([row for row in rows[printed:] if not display.in_sweep(row)])
    if sweep:
        lines += [f"{INDENT}Reads by working-set size; each drop is the end of a cache:", *_bar_lines(sweep)]
    return lines + _footnotes(rows)


def row_line(row: Result, full_scale: float | None = None) -> str:
    """With no `full_scale` there is no bar."""
    count = display.working_set(row)
    label = size(count).rjust(9) if count else plain(row.variant)
    if row.value is None:
        return f"{INDENT}{label:{LABEL_WIDTH}} {display.value_text(row)}"
    cells = [f"{label:{LABEL_WIDTH}}", f"{display.value_text(row):>{VALUE_WIDTH}}"]
    cells += [_bar(row.value / full_scale)] if full_scale and not row.zero_copy else []
    cells += [f"{display.spread_text(row):>6}", display.share_text(row)]
    return f"{INDENT}{' '.join(cells)}".rstrip()


def _bar_lines(rows: Sequence[Result]) -> list[str]:
    full_scale = display.full_scale(rows)
    lines = []
    for (measured, text), group in groupby(rows, lambda row: (row.status == "ok", display.value_text(row))):
        alike = list(group)
        if measured or len(alike) == 1:
            lines += [row_line(row, full_scale) for row in alike]
        else:
            lines += _wrapped(f"{plain(alike[0].variant)} to {plain(alike[-1].variant)}: {text}")
    return lines


def _bar(fraction: float) -> str:
    whole, part = divmod(round(min(fraction, 1) * BAR_WIDTH * 8) if fraction > 0 else 0, 8)
    return ("█" * whole + _EIGHTHS[part]).rstrip().ljust(BAR_WIDTH)


def _footnotes(rows: Sequence[Result]) -> list[str]:
    measured = [row for row in rows if row.value is not None]
    concerned: dict[str, list[str]] = {}
    for row in measured:
        for note in row.notes:
            concerned.setdefault(note, []).append(row.variant)
    notes = [
        f"Note: {note}" if len(variants) == len(measured) else f"Note ({', '.join(variants)}): {note}"
        for note, variants in concerned.items()
    ]
    best = display.best(measured)
    if best and display.has_peak(best):
        lead = f"Best: {display.value_text(best)};" if len(measured) > 1 else "Note:"
        notes.insert(0, f"{lead} {display.peak_text(best)}")
    return [line for note in notes for line in _wrapped(plain(note))]


def _pipeline_lines(rows: Sequence[Result]) -> list[str]:
    header, body = pipeline.table(rows)
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    table = [  # not indented: it needs the whole line
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in (header, *body)
    ]
    return [*table, *_wrapped(pipeline.caption(rows)), *_wrapped(pipeline.conclusion(rows))]


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, LINE_WIDTH, initial_indent=INDENT, subsequent_indent=INDENT + "  ")
