"""One way to print clinfo's text. Finds a line's label although spacing, case and spelling vary."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

_COLUMN_GAP = re.compile(r"\t| {3}")


@dataclass(slots=True)
class _Node:
    label: str = ""
    words: dict[str, "_Node"] = field(default_factory=dict)
    misspelt: dict[str, "_Node"] = field(default_factory=dict)

    def follow(self, word: str) -> "_Node | None":
        word = word.casefold().rstrip(":")
        if word in self.words or not self.misspelt:
            return self.words.get(word)
        return next((self.misspelt[near] for near in _near(word) if near in self.misspelt), None)


def _near(word: str) -> list[str]:
    """A word, and it less each letter. Two words share one of these when a single slip separates them."""
    if not (4 <= len(word) <= 16 and word.isalpha()):
        return []
    return [word, *(word[:place] + word[place + 1 :] for place in range(len(word)))]


class Layout:
    """`values` gives each label's properties; `CL_DEVICE_` may be left off, and `-` skips a number.

    `bits` gives the flag of each Yes or No line under a heading. A label in `values` with no property is
    understood, and says nothing worth keeping.
    """

    def __init__(self, tool: str, first: str, values: Mapping[str, str], bits: Mapping[str, str]) -> None:
        self.tool = tool
        self.first = first  # the label that begins a device
        self.bits = bits
        self.values = {
            label: tuple(
                name if name.startswith(("CL_", "-")) else f"CL_DEVICE_{name}" for name in names.split()
            )
            for label, names in values.items()
        }
        self._root = _Node()
        self._most_words = 0
        self._split_short = lru_cache(maxsize=1024)(self._split)  # devices have most lines in common
        for label in (*values, *bits):
            node, words = self._root, label.casefold().split()
            for word in words:
                child = node.words.setdefault(word, _Node())
                node.misspelt |= dict.fromkeys(_near(word), child)
                node = child
            node.label = label
            self._most_words = max(self._most_words, len(words))

    def split(self, line: str) -> tuple[str, str]:
        """The longest label that fits, and the value after it. Both are empty if none does."""
        return self._split_short(line) if len(line) < 200 else self._split(line)

    def _split(self, line: str) -> tuple[str, str]:
        node: _Node | None = self._root
        label, length = "", 0
        for count, word in enumerate(line.split(maxsplit=self._most_words), 1):
            if not (node := node and node.follow(word)):
                break
            if node.label:
                label, length = node.label, count
        if not label:
            return "", ""
        rest = "".join(line.split(maxsplit=length)[length:]).lstrip(":| \t")
        # Where the columns survive, words between the label and the gap make it another, unknown label.
        if _COLUMN_GAP.search(rest) and not _COLUMN_GAP.search(line, 0, len(line) - len(rest)):
            return "", ""
        return label, rest
