"""Narrows a Snapshot to the properties that a search finds."""

from typing import TypeVar

from msgspec.structs import replace

from cltop.model import Described, Snapshot

from .properties import PropertyRow, rows

AnyDescribed = TypeVar("AnyDescribed", bound=Described)


def matching_rows(described: Described, text: str) -> list[PropertyRow]:
    return [row for row in rows(described) if row.matches(text)]


def narrow(snapshot: Snapshot, text: str) -> Snapshot:
    """Every platform and device stays. A list, such as the extensions, stays whole if one item matches."""
    platforms = tuple(
        replace(_narrow(platform, text), devices=tuple(_narrow(each, text) for each in platform.devices))
        for platform in snapshot.platforms
    )
    return replace(snapshot, platforms=platforms, loader=snapshot.loader and _narrow(snapshot.loader, text))


def _narrow(described: AnyDescribed, text: str) -> AnyDescribed:
    found = matching_rows(described, text)
    names = {row.name for row in found}
    # An extension's row stands for both of the lists that name it.
    names |= {name.replace("EXTENSIONS_WITH_VERSION", "EXTENSIONS") for name in names}
    return replace(
        described,
        properties={name: value for name, value in described.properties.items() if name in names},
        errors={name: error for name, error in described.errors.items() if name in names},
        unknown_lines=tuple(row.raw for row in found if row.raw in described.unknown_lines),
    )
