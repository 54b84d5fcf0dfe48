from collections.abc import Iterator

from cltop.present.history import timeline_blocks
from cltop.store.timeline import Timeline
from cltop.tui.views.blocks import block_entries
from cltop.tui.widgets.cells import DOUBT
from cltop.tui.widgets.sheet import Entry, prose


def history_entries(timeline: Timeline) -> Iterator[Entry]:
    yield from (prose(damaged.message, DOUBT) for damaged in timeline.damaged)
    yield from block_entries(timeline_blocks(timeline))
