"""Reads clinfo --raw."""

import re
from collections.abc import Iterator

from cltop.model import Snapshot

from .clinfo_listing import Listing, split_dumps
from .clinfo_values import error_in, parse
from .paste import split_lines

_PREFIX = r"\[[^]/\s]{1,30}/(?:\d{1,6}|\*)\][ \t]*+"
SIGN = rf"#PLATFORMS\s|CL_PLATFORM_NAME[ \t]++(?![:=])|{_PREFIX}(?:CL_|#DEVICES)"

_BOUNDARY = re.compile(rf"^(?=#PLATFORMS\s)|^(?:{_PREFIX})?CL_ICDL_OCL_VERSION.*\n", re.MULTILINE)
_LINE = re.compile(rf"({_PREFIX})?(CL_\w+|#PLATFORMS|#DEVICES)(?:\s+(.*))?")
_COUNT = re.compile(r"\d{1,9}")
_WHOLE = re.compile(r"CL_ICDL_OCL_VERSION\s+OpenCL \d\.\d$|CL_(TRUE|FALSE)$|#(PLATFORMS|DEVICES)\s+0$")


def read(text: str) -> Iterator[Snapshot]:
    for dump in split_dumps(text, _BOUNDARY):
        lines, loose = split_lines(dump)
        raw = _Raw()
        for line in lines:
            raw.take(line)
        if _WHOLE.search(loose):
            raw.take(loose)
        elif "CL_DEVICE_EXTENSIONS" in loose and raw.take(loose):
            raw.listing.note_loose_extensions()
        elif _LINE.fullmatch(loose):
            raw.listing.cut_short(loose)
        yield from raw.listing.snapshots(ended=True)


class _Raw:
    def __init__(self) -> None:
        self.listing = Listing("clinfo")
        self._prefix = ""

    def take(self, line: str) -> bool:
        found = _LINE.fullmatch(line)
        if found and self._take((found[1] or "").strip(), found[2], found[3] or ""):
            return True
        self.listing.hold_unknown(line[found.start(2) :] if found else line)
        if found:
            self.listing.keep_unknown()
        return False

    def _take(self, prefix: str, name: str, value: str) -> bool:
        listing = self.listing
        count = int(value) if _COUNT.fullmatch(value) else None
        if name == "#PLATFORMS":
            listing.platform_count = count
        elif name == "#DEVICES":
            listing.count_devices(count or 0, error_in(value))
        elif name != "CL_DEVICE_P2P_DEVICES_AMD":  # addresses, which change with every run
            if name == "CL_DEVICE_NAME" or (prefix != self._prefix and prefix[-2:-1].isdigit()):
                listing.begin_device()
            self._prefix = prefix
            try:
                error = error_in(value)
                values, errors = ({}, {name: error}) if error else ({name: parse(name, value)}, {})
                return listing.put(f"{name} {value}", values, errors)
            except ValueError:
                return False
        return True
