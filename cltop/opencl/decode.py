"""Turns the bytes that a driver answers into the value shapes of `Kind`."""

import struct
import sys
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from . import constants
from .constants import flag_names
from .pci import format_address
from .property import Kind, Property

AMD_TOPOLOGY = struct.Struct("I17xBBB")  # type, then bus, device and function
AMD_TOPOLOGY_PCIE = 1


def decode(entry: Property, data: bytes, handles: Mapping[int, str]) -> Any:
    """Any bytes give a value. `handles` says what each known platform or device handle is."""
    if entry.kind is Kind.HANDLES:
        return ", ".join(handles.get(handle, "unlisted") for handle in array("P", data) if handle)
    return _DECODERS[entry.kind](entry, data)


def text(data: bytes) -> str:
    return data.partition(b"\0")[0].decode(errors="replace")


def integer(data: bytes) -> int:
    return int.from_bytes(data[:8], sys.byteorder)


def array(item: str, data: bytes) -> list[int]:
    return [number for (number,) in _records(item, data)]


def image_format(order: int, data_type: int) -> str:
    return f"{_name(order, constants.CHANNEL_ORDERS)}/{_name(data_type, constants.CHANNEL_TYPES)}"


def _records(layout: str, data: bytes) -> list[tuple[Any, ...]]:
    whole = len(data) - len(data) % struct.calcsize(layout)
    return list(struct.iter_unpack(layout, data[:whole]))


def _name(value: int, names: Mapping[int, str]) -> str:
    return names.get(value, hex(value))


def _enums(entry: Property, data: bytes) -> list[str]:
    values = array(entry.item, data)
    while values and not values[-1]:
        values.pop()
    return [_name(value, entry.constants) for value in values]


def _pci_address(_: Property, data: bytes) -> str:
    if len(data) == AMD_TOPOLOGY.size:
        topology, *place = AMD_TOPOLOGY.unpack(data)
        return format_address(0, *place) if topology == AMD_TOPOLOGY_PCIE else ""
    return "".join(format_address(*place) for place in _records("4I", data)[:1])


def _uuid(_: Property, data: bytes) -> str:
    cuts = (0, 4, 6, 8, 10, 16) if len(data) == 16 else (0, 2, len(data))
    return "-".join(data[start:end].hex() for start, end in pairwise(cuts))


def _queue_families(_: Property, data: bytes) -> list[dict[str, Any]]:
    return [
        {
            "name": text(name),
            "count": count,
            "properties": flag_names(properties, constants.QUEUE),
            "capabilities": flag_names(capabilities, constants.INTEL_QUEUE),
        }
        for properties, capabilities, count, name in _records("QQI64s0Q", data)
    ]


_DECODERS: dict[Kind, Callable[[Property, bytes], Any]] = {
    Kind.TEXT: lambda _, data: text(data),
    Kind.BOOL: lambda _, data: bool(integer(data)),
    Kind.NUMBER: lambda _, data: integer(data),
    Kind.HEX: lambda _, data: integer(data),
    Kind.VERSION: lambda _, data: integer(data),
    Kind.NUMBERS: lambda entry, data: array(entry.item, data),
    Kind.WORDS: lambda _, data: text(data).replace(";", " ").split(),
    Kind.ENUM: lambda entry, data: _name(integer(data), entry.constants),
    Kind.ENUMS: _enums,
    Kind.FLAGS: lambda entry, data: flag_names(integer(data), entry.constants),
    Kind.VERSIONED_NAMES: lambda _, data: [
        {"name": text(name), "version": version} for version, name in _records("I64s", data)
    ],
    Kind.PCI_ADDRESS: _pci_address,
    Kind.UUID: _uuid,
    Kind.QUEUE_FAMILIES: _queue_families,
}
