"""Makes values and foreign text fit to show."""

import re
from datetime import datetime, timedelta

# Control characters, the marks that reorder a line, and the surrogates of undecodable file names.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One line that a terminal can only print: each control character is spelt out."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def plain_lines(text: str) -> str:
    """As `plain`, but line breaks stay."""
    return "\n".join(plain(line.expandtabs()) for line in text.splitlines())


def size(count: float) -> str:
    """Bytes in binary units, such as `1.5 GiB`."""
    for unit in ("B", "KiB", "MiB", "GiB", "TiB", "PiB"):
        if abs(count) < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} EiB"


def figure(value: float) -> str:
    """A measured value to at least three significant digits, so that a small one never reads as 0."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def age(then: datetime, now: datetime | None = None) -> str:
    """Such as `3 days ago`."""
    passed = (now or datetime.now(then.tzinfo)) - then
    for unit, minutes in (("year", 525_600), ("month", 43_800), ("day", 1440), ("hour", 60), ("minute", 1)):
        if (count := passed // timedelta(minutes=minutes)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"
