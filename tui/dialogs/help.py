"""The page behind `?`."""

from collections.abc import Iterable, Iterator

from textual.app import App
from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode

from cltop.tui.dialogs.reader import Reader
from cltop.tui.keys import explained_keys
from cltop.tui.widgets.cells import HEADING, left, row, text


def help_page(app: App[None], sections: Iterable[tuple[str, type[DOMNode]]]) -> Reader:
    """A key that several sections share is listed in the first."""
    listed: list[Binding] = []

    def spelt(binding: Binding) -> str:
        keys = (app.get_key_display(Binding(key, "")) for key in binding.key.split(","))
        return binding.key_display or " ".join(keys)

    def lines() -> Iterator[Content]:
        for title, kind in sections:
            if fresh := [binding for binding in explained_keys(kind) if binding not in listed]:
                yield text(title, HEADING)
                yield from (row(left(spelt(each), 12, "bold $accent"), text(each.tooltip)) for each in fresh)
                listed.extend(fresh)

    return Reader(Content("\n").join(lines()), "Keys")
