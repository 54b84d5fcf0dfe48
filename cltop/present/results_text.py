from collections.abc import Iterable

from cltop.model import Device, Result

from .layout import as_text
from .scorecard import result_blocks


def results_lines(results: Iterable[Result]) -> list[str]:
    return as_text(result_blocks(Device(id="", results=tuple(results))), indent=2)
