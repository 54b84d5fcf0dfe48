"""Words a property's value, for people and as the API has it."""

import json
from collections.abc import Callable
from typing import Any

from cltop.opencl.catalogue import lookup
from cltop.opencl.constant_words import constant_words
from cltop.opencl.property import Kind, Property
from cltop.text import size

NOTHING = "none"


def show_value(name: str, value: Any) -> str:
    """For people. A value of the wrong shape, as a file may hold, is shown as it is."""
    entry = lookup(name)
    if value in ("", []):
        return NOTHING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if entry is None or not _has_shape(entry.kind, value):
        return raw_value(value)
    return _WORDINGS.get(entry.kind, _as_text)(entry, value)


def raw_value(value: Any) -> str:
    """The value as the snapshot JSON has it, less the punctuation of simple lists."""
    if isinstance(value, list) and all(type(item) in (str, int) for item in value):
        return " ".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def show_version(packed: int) -> str:
    return f"{packed >> 22}.{packed >> 12 & 0x3FF}.{packed & 0xFFF}"


def is_versioned_list(value: Any) -> bool:
    return _has_shape(Kind.VERSIONED_NAMES, value)


def _has_shape(kind: Kind, value: Any) -> bool:
    def is_number(item: Any) -> bool:
        return type(item) is int and 0 <= item < 1 << 64

    def is_record(item: Any, number: str) -> bool:
        return isinstance(item, dict) and isinstance(item.get("name"), str) and is_number(item.get(number))

    if kind in (Kind.NUMBER, Kind.HEX, Kind.VERSION):
        return is_number(value)
    if kind in (Kind.TEXT, Kind.ENUM, Kind.PCI_ADDRESS, Kind.UUID, Kind.HANDLES):
        return isinstance(value, str)
    if kind is Kind.BOOL or not isinstance(value, list):
        return False
    if kind is Kind.NUMBERS:
        return all(map(is_number, value))
    if kind in (Kind.VERSIONED_NAMES, Kind.QUEUE_FAMILIES):
        return all(is_record(item, "version" if kind is Kind.VERSIONED_NAMES else "count") for item in value)
    return all(isinstance(item, str) for item in value)


def _as_text(_: Property, value: str) -> str:
    return value.strip() or NOTHING


def _number(entry: Property, value: int) -> str:
    if entry.unit in ("bytes", "KiB"):
        return size(value * (1024 if entry.unit == "KiB" else 1))
    return f"{value} {entry.unit}".rstrip()


def _numbers(entry: Property, values: list[int]) -> str:
    separator = " × " if entry.name == "CL_DEVICE_MAX_WORK_ITEM_SIZES" else ", "
    return separator.join(_number(entry, value) for value in values)


def _constants(entry: Property, names: list[str]) -> str:
    return ", ".join(constant_words(entry, name) for name in names)


def _image_formats(_: Property, formats: list[str]) -> str:
    """Channel orders that take the same data types share one clause."""
    types_of: dict[str, list[str]] = {}
    for pair in formats:
        order, _slash, data_type = pair.replace("CL_", "").partition("/")
        types_of.setdefault(order, []).append(data_type.lower())
    orders_of: dict[str, list[str]] = {}
    for order, types in types_of.items():
        orders_of.setdefault(" ".join(types), []).append(order)
    clauses = "; ".join(f"{', '.join(orders)}: {types}" for types, orders in orders_of.items())
    return f"{len(formats)} ({clauses})"


_WORDINGS: dict[Kind, Callable[[Property, Any], str]] = {
    Kind.NUMBER: _number,
    Kind.HEX: lambda _, value: hex(value),
    Kind.VERSION: lambda _, value: show_version(value),
    Kind.NUMBERS: _numbers,
    Kind.WORDS: lambda _, words: ", ".join(words),
    Kind.ENUM: constant_words,
    Kind.ENUMS: _constants,
    Kind.FLAGS: _constants,
    Kind.VERSIONED_NAMES: lambda _, items: ", ".join(
        f"{i['name']} {show_version(i['version'])}" for i in items
    ),
    Kind.QUEUE_FAMILIES: lambda _, items: ", ".join(f"{i['name']} × {i['count']}" for i in items),
    Kind.IMAGE_FORMATS: _image_formats,
}
