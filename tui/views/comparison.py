"""What changed from A to B: the answer first."""

from collections.abc import Iterator

from cltop.compare.diff import Comparison
from cltop.present.blocks import Prose, Toned
from cltop.present.comparison import comparison_blocks, summary
from cltop.text import counted
from cltop.tui.views.blocks import block_entries
from cltop.tui.widgets.sheet import Entry


def comparison_entries(comparison: Comparison, a: str, b: str) -> Iterator[Entry]:
    sides = (Prose(name, lead=Toned(side, "strong")) for side, name in (("A ", a), ("B ", b)))
    notes = [Prose(f"See {counted(len(comparison.notes), 'note')} at the end.", "doubt")] * bool(
        comparison.notes
    )
    return block_entries(
        [*sides, Prose(summary(comparison), "strong"), *notes, *comparison_blocks(comparison)]
    )
