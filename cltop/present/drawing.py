"""Bars and plots, made of characters."""

from collections.abc import Sequence
from functools import cache
from io import StringIO

from rich.console import Console
from rich.progress_bar import ProgressBar

from .blocks import Bar, Toned

_COLOURLESS = Console(file=StringIO(), color_system=None, legacy_windows=False, width=1000)


def draw_bar(bar: Bar, width: int) -> list[Toned]:
    """Exactly `width` cells."""
    if not bar.signed:
        filled = _filled(bar.fraction, width)
        return [Toned(filled, bar.tone), Toned((" ─"[bar.track]) * (width - len(filled)), "track")]
    half = (width - 1) // 2
    left, right = _filled(-bar.fraction, half)[::-1].replace("╸", "╺"), _filled(bar.fraction, half)
    return [
        Toned(left.rjust(half), bar.tone),
        Toned("│", "muted"),
        Toned(right.ljust(width - half - 1), bar.tone),
    ]


def _filled(fraction: float, width: int) -> str:
    return _halves(round(2 * width * min(fraction, 1))) if fraction > 0 and width > 0 else ""


@cache
def _halves(count: int) -> str:
    cells = count // 2 + 1
    return "".join(s.text for s in _COLOURLESS.render(ProgressBar(2 * cells, count + 0.1, cells)))


def draw_columns(fractions: Sequence[float | None], height: int = 1) -> list[str]:
    """A plot, top line first, with a column for each fraction of its height. None leaves a gap."""
    eighths = [0 if part is None else max(1, round(min(max(part, 0), 1) * height * 8)) for part in fractions]
    return [
        "".join(" ▁▂▃▄▅▆▇█"[min(max(count - 8 * level, 0), 8)] for count in eighths)
        for level in reversed(range(height))
    ]
