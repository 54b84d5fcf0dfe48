"""Reads the bindings, from which the help and the palette are made."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.dom import DOMNode


def explained_keys(kind: type[DOMNode]) -> Iterator[Binding]:
    """The bindings of a class of ours and its bases that have a tooltip. A class's own hide its bases'."""
    taken = set()
    for base in kind.__mro__:
        for binding in vars(base).get("BINDINGS", ()) if base.__module__.startswith("cltop.") else ():
            if isinstance(binding, Binding) and binding.tooltip and binding.key not in taken:
                taken.add(binding.key)
                yield binding
