"""Reads the bindings, from which the help and the palette are made."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.dom import DOMNode


def explained_keys(kind: type[DOMNode]) -> Iterator[Binding]:
    """The bindings of a class of ours and its bases that have a tooltip."""
    for base in kind.__mro__:
        if base.__module__.startswith("cltop."):
            bindings = vars(base).get("BINDINGS", ())
            yield from (binding for binding in bindings if isinstance(binding, Binding) and binding.tooltip)
