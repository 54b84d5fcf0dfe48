"""What all wording is made of. The text in blocks is raw: `layout` and `markdown` alone escape it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal, NamedTuple

Tone = Literal["", "strong", "muted", "heading", "good", "doubt", "bad", "bar", "track"]


class Toned(NamedTuple):
    text: str
    tone: Tone = ""


class Bar(NamedTuple):
    fraction: float
    tone: Tone = "bar"
    track: bool = False  # shows the rest, where the whole is a real limit
    signed: bool = False  # grows from an axis in the middle: to the left for a negative fraction


Cell = str | Toned | Bar


class About(NamedTuple):
    """What the dashboard tells of the line under its cursor."""

    key: Hashable
    brief: Callable[[], str]
    more: Callable[[], str] = str  # behind Enter


class Column(NamedTuple):
    title: str = ""
    right: bool = False
    spare: int = 0  # where room is short, the column with the highest number goes first; 0 stays
    least: int = 0  # a width that it keeps, so that separate tables line up


class TableRow(NamedTuple):
    cells: Sequence[Cell]  # with fewer than the columns, the last runs on to the end of the line
    tone: Tone = ""
    about: About | None = None


class Table(NamedTuple):
    """A column with only empty cells is left out, and so is a header with no title."""

    columns: Sequence[Column]
    rows: Sequence[TableRow]


class Heading(NamedTuple):
    title: str
    note: str = ""


class Prose(NamedTuple):
    text: str = ""  # empty for a blank line
    tone: Tone = ""
    lead: Toned = Toned("")  # stands in front, and the text hangs beside it
    about: About | None = None


class Chart(NamedTuple):
    """A column for each point. One with no value leaves a gap."""

    points: Sequence[tuple[str, float | None]]
    logarithmic: bool = False


class Beside(NamedTuple):
    """Panels that stand side by side as far as each gets `least` cells."""

    panels: Sequence[Sequence["Block"]]
    least: int = 42


Block = Heading | Prose | Table | Chart | Beside
