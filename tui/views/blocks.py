"""Puts the wording of cltop.present on a sheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

from textual.content import Content

from cltop.present.blocks import About, Block
from cltop.present.layout import lay_out
from cltop.tui.widgets.cells import MUTED, lines, paragraph, text, toned
from cltop.tui.widgets.sheet import Entry


def block_entries(blocks: Iterable[Block]) -> Iterator[Entry]:
    if given := tuple(blocks):
        yield Entry(_same(Content()), unfold=partial(_entries, given))


def _entries(blocks: Sequence[Block], width: int) -> Iterator[Entry]:
    for abouts, group in groupby(lay_out(blocks, width), lambda line: line.abouts):
        drawn = [toned(line.parts) for line in group]
        if not abouts:
            yield from map(Entry, map(_same, drawn))
            continue
        brief = partial(_brief, abouts)
        yield Entry(
            _same(Content("\n").join(drawn)),
            abouts[0].key,
            brief,
            "\n".join(about.brief().partition("\n")[0] for about in abouts),
            tall=len(drawn) > 1,
            more=partial(_whole, abouts),
        )


def _same(content: Content) -> Callable[[int], Content]:
    return lambda width: content


def _brief(abouts: Sequence[About]) -> Content:
    """Each one's first line, then the rest."""
    told = [about.brief().partition("\n") for about in abouts]
    return lines(*(text(first, "bold") for first, _, _ in told), *(paragraph(rest) for _, _, rest in told))


def _whole(abouts: Sequence[About]) -> Content:
    return Content("\n\n").join(lines(_brief([about]), paragraph(about.more(), MUTED)) for about in abouts)
