"""Pieces of Markdown in which any text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from cltop.text import plain, plain_lines

from .blocks import Bar, Beside, Block, Cell, Code, Column, Folded, Heading, Indented, Prose, Table, TableRow
from .drawing import draw_bar
from .layout import column_widths

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_PIECE = re.compile(r"(?P<word>[\w.+/:?=%@#-]+)|[\\`*\[\]|~$<>&]")
# Trackers turn these into links, mentions and emoji whatever is escaped, except in a code span.
_ACTIVE = re.compile(r"[@#]|://|www\.|:[a-z_+-][\w+-]*:", re.I)
_OUTER_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?=[- ]|$)")


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Heading(title, note):
            return f"**{escaped(title)}** {escaped(note)}".strip()
        case Prose(text, _, lead):
            return escaped(lead.text + text)
        case Table(columns, rows) if widths := column_widths(block, None):
            # A short row's last cell spans the rest, and so gives no column a width.
            shown = sorted({*widths, *(len(row.cells) - 1 for row in rows if len(row.cells) < len(columns))})
            shown = [i for i in shown if not any(_needs_a_grid(row.cells[i : i + 1]) for row in rows)]
            lines = [
                [escaped(columns[i].title) for i in shown],
                ["--:" if columns[i].right else "---" for i in shown],
            ]
            for *cells, last in (row.cells for row in rows):
                lines.append([*(_cell(cell) for i, cell in enumerate(cells) if i in shown), _cell(last)])
            return "\n".join(f"| {' | '.join(cells[: len(shown)])} |" for cells in lines)
        case Code(text):
            return fenced(text)
        case Indented(inner):
            return as_markdown(inner)
        case Folded(title, inner):
            return folded(title, as_markdown(inner))
        case Beside(panels):
            return as_markdown(block for panel in panels for block in panel)
    return ""  # a plot needs a grid of characters


def _needs_a_grid(cells: Sequence[Cell]) -> bool:
    """A signed bar means nothing once its middle has moved."""
    return any(isinstance(cell, Bar) and cell.signed for cell in cells)


def _cell(cell: Cell) -> str:
    if isinstance(cell, Bar):
        return draw_bar(cell, 12)[0].text
    return escaped(cell if isinstance(cell, str) else cell.text)


def escaped(text: str) -> str:
    """For a heading, a table cell or the start of a line."""
    return _LIST_MARKER.sub(r"\1\\\2", _PIECE.sub(_escape_piece, plain(text).strip()))


def _escape_piece(match: re.Match[str]) -> str:
    if word := match["word"]:
        return f"`{word}`" if _ACTIVE.search(word) else _OUTER_UNDERSCORE.sub(r"\\_", word)
    return _ENTITIES.get(match[0], f"\\{match[0]}")


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{plain_lines(text)}\n{fence}"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(item)}" for item in items)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return _block(Table([Column(title) for title in header], [TableRow(cells) for cells in rows]))


def folded(title: str, body: str) -> str:
    """`body` is Markdown. A tracker links a mention even in the title, unless it stands as code."""
    words = (html.escape(word) for word in plain(title).split())
    summary = " ".join(f"<code>{word}</code>" if _ACTIVE.search(word) else word for word in words)
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def visible_lines(markdown: str) -> int:
    """About how many lines it takes on a page, with its folds closed."""
    count = depth = 0
    for line in markdown.splitlines():
        count += depth == 0
        depth += line.startswith("<details>") - (line == "</details>")
    return count
