"""Peak results as bars with numbers, and the sweep over working-set sizes as a plot."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from textual.content import Content

from cltop.bench.catalogue import BY_NAME, lower_is_better
from cltop.model import Device, Result
from cltop.present import results as display
from cltop.text import figure, size
from cltop.tui.widgets.cells import BAD, DOUBT, MUTED, bar, columns, left, lines, right, row, text
from cltop.tui.widgets.sheet import GAP, Entry, heading

PLOT_HEIGHT = 6


def row_key(device: Device, result: Result) -> Hashable:
    return device.key, result.tool, result.test, result.variant


def result_entries(device: Device) -> Iterator[Entry]:
    tests: dict[tuple[str, str], list[Result]] = {}
    for result in device.results:
        if result.test != "pipeline":
            tests.setdefault((result.test, result.tool), []).append(result)
    order = {name: position for position, name in enumerate(BY_NAME)}
    for (test, tool), results in sorted(tests.items(), key=lambda item: order.get(item[0][0], len(order))):
        sweep = [result for result in results if display.in_sweep(result)]
        title = display.title(test) + (f" ({tool})" if tool != "cltop" else "")
        yield from _section(device, title, [result for result in results if not display.in_sweep(result)])
        yield from _section(device, "Read bandwidth by working set", sweep, plotted=True)


def _section(device: Device, title: str, results: list[Result], *, plotted: bool = False) -> Iterator[Entry]:
    if not results:
        return
    best = display.best(results)
    yield heading(
        title, (display.share_text(best) or "peak unknown") if best and display.has_peak(best) else ""
    )
    if plotted and any(display.working_set(result) and result.value for result in results):
        yield Entry(partial(_plot, results), tall=True)
    top = display.full_scale(results)
    # One reason for every row, as for a missing extension, is said once.
    alike = (
        len(results) > 1
        and not best
        and not plotted
        and len({(each.status, each.reason) for each in results}) == 1
    )
    label_width = min(max(9, *(len(result.variant) for result in results)), 18)
    for result in results[:1] if alike else results:
        draw = partial(_line, result, "all" if alike else result.variant, label_width, top)
        copy = f"{result.test} {result.variant}: {display.value_text(result)}"
        yield Entry(draw, row_key(device, result), partial(_detail, result), copy)
    yield GAP


def _line(result: Result, label: str, label_width: int, top: float, width: int) -> Content:
    name = left(label, label_width)
    if result.value is None:
        return row(
            name, text(display.value_text(result), BAD if result.status in ("wrong", "failed") else MUTED)
        )
    cells = [
        right(figure(result.value), 7, "bold"),
        left(result.unit, 6, MUTED),
        left("!" * bool(result.notes), 1, DOUBT),
    ]
    if width >= 70:
        cells += [left(display.spread_text(result), 6, MUTED), right(display.share_text(result), 12, MUTED)]
    room = width - row(name, *cells).cell_length - 1
    style = "$accent" if lower_is_better(result) else "$primary"
    if result.zero_copy:
        return row(name, left("zero-copy", room, MUTED), *cells)
    return row(name, bar(result.value / top if top > 0 else 0, room, style, track=bool(result.peak)), *cells)


def _detail(result: Result) -> Content:
    head = " ".join(
        filter(None, (display.value_text(result), display.spread_text(result), display.share_text(result)))
    )
    return lines(
        text(f"{result.test} {result.variant}: ", "bold") + text(head),
        *(text(f"! {note}", DOUBT) for note in result.notes),
        text(display.method_text(result), MUTED),
        text(display.peak_text(result) if result.value and display.has_peak(result) else "", MUTED),
        text(BY_NAME[result.test].description if result.test in BY_NAME else "", MUTED),
    )


def _plot(results: Sequence[Result], width: int) -> Content:
    points = [(count, result.value) for result in results if (count := display.working_set(result))]
    top = max(value or 0 for _, value in points)
    step = min(max((width - 8) // 16, 2), 6)
    fractions = [part for _, value in points for part in [value and value / top] * (step - 1) + [None]]
    scale = [figure(top), *[""] * (PLOT_HEIGHT - 2), "GB/s"]
    plot = (
        right(mark, 6, MUTED) + text(" │", MUTED) + text(line, "$secondary")
        for mark, line in zip(scale, columns(fractions, PLOT_HEIGHT), strict=True)
    )
    every = -(-8 // step)  # so that the sizes do not touch
    sizes = "".join(size(count).ljust(step * every) for count, _ in points[::every])
    return lines(*(line.truncate(width) for line in (*plot, text(" " * 8 + sizes.rstrip(), MUTED))))
