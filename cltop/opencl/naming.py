"""The name that people know a device by: Radeon RX 6900 XT, where the driver says gfx1030."""

import re

from cltop.model import Device

_DECORATIONS = (
    r"^(pthread|cpu|basic|tbb)-(minimal-|tbb-)?([a-z\d-]*-(?=[A-Z]|\d+th ))?",  # PoCL's driver and target
    r" \([^()]*\b(LLVM|DRM|ACO|radeonsi|Panfrost|bits)\b.*",  # Mesa's versions
    r"^Mesa | \([A-Z\d-]+ (GT[\d.]+F?|[A-Z]\d+)\)$",  # and its code names of Intel's and Apple's chips
    r"\((R|TM|C)\)|[®™]| (Series|Compute Engine)$",
    r"\b\d+th Gen |( CPU)? @ [\d.]+ ?GHz| CPU(?= \S*\d)| \w+-Cores?\b| Processor\b| (with|w/) Radeon\b.*",
    r" r\d+p\d+$|:(sramecc|xnack)[+-]",  # Mali's revision, and ROCm's target features
)
_MAKER = re.compile(
    r"^(?:AMD|ATI|NVIDIA|Intel|QUALCOMM) "
    r"(?=(?:Radeon|Ryzen|EPYC|Instinct|GeForce|Quadro|Tesla|Core|Xeon|Arc|Iris|Adreno)\b.*\d)",
    re.I,
)
_FAMILY = re.compile(r"^(?:Radeon (?=RX|R\d|Pro|PRO|HD)|GeForce |Ryzen (?=Threadripper))")


def tidy_name(name: str) -> str:
    """A driver's name for a device, less trade marks, versions and the maker of a well-known brand."""
    name = " ".join(name.split())
    if listed := re.fullmatch(r".* \[((?:Radeon|Instinct).*)\]", name):  # as in the list of PCI ids
        name = listed[1]
    bare = name
    for decoration in _DECORATIONS:
        bare = re.sub(decoration, "", bare)
    return _MAKER.sub("", " ".join(bare.split())) or name


def known_name(device: Device) -> str:
    """For people. To match or save a device, use its `name`."""
    name = tidy_name(device.name)
    board = tidy_name(device.text("CL_DEVICE_BOARD_NAME_AMD"))
    if board and not re.fullmatch(r"(?:Device|Unknown)\b.*|n/a", board, re.I):
        # Many chips go by "AMD Radeon Graphics".
        return board if re.search(r"\d|\b(?:VII|Vega|Fury)\b", board) else f"{board} ({name})"
    if model := re.match(r"(?:FD|.*Adreno\D*)(\d{3})\b", f"{name} {device.text('CL_DEVICE_VERSION')}"):
        return f"Adreno {model[1]}"
    return name


def short_name(device: Device) -> str:
    """For a narrow column, such as RX 6900 XT."""
    return _FAMILY.sub("", known_name(device))
