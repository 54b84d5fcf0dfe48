"""Words a property's value, for people and as the API has it."""

import json
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from cltop.opencl.catalogue import lookup
from cltop.opencl.property import Kind, Property
from cltop.text import size

NOTHING = "none"
# Constants whose names do not read well once their family's prefix is gone.
_WORDS = {
    "CL_NONE": NOTHING,
    "CL_DEVICE_TYPE_CPU": "CPU",
    "CL_DEVICE_TYPE_GPU": "GPU",
    "CL_FP_DENORM": "denormals",
    "CL_FP_INF_NAN": "infinity and NaN",
    "CL_FP_ROUND_TO_INF": "round to infinity",
    "CL_FP_FMA": "fused multiply-add",
    "CL_FP_SOFT_FLOAT": "emulated in software",
    "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT": "correctly rounded divide and sqrt",
    "CL_READ_ONLY_CACHE": "read-only",
    "CL_READ_WRITE_CACHE": "read and write",
    "CL_EXEC_KERNEL": "OpenCL kernels",
    "CL_EXEC_NATIVE_KERNEL": "native functions",
    "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE": "out of order",
    "CL_QUEUE_PROFILING_ENABLE": "profiling",
    "CL_DEVICE_ATOMIC_ORDER_RELAXED": "relaxed",
    "CL_DEVICE_ATOMIC_ORDER_ACQ_REL": "acquire-release",
    "CL_DEVICE_ATOMIC_ORDER_SEQ_CST": "sequentially consistent",
    "CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM": "work-item scope",
    "CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP": "work-group scope",
    "CL_DEVICE_ATOMIC_SCOPE_DEVICE": "device scope",
    "CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES": "all-devices scope",
    "CL_DEVICE_AFFINITY_DOMAIN_NUMA": "NUMA",
    "CL_DEVICE_FEATURE_FLAG_DP4A_INTEL": "DP4A",
    "CL_DEVICE_FEATURE_FLAG_DPAS_INTEL": "DPAS",
}
_SUFFIXES = ("KHR", "EXT", "INTEL", "ARM")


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


def _constant(entry: Property, name: str) -> str:
    if name in _WORDS or name not in entry.constants.values():
        return _WORDS.get(name, name)
    *words, last = name.split("_")
    words += [] if last in _SUFFIXES else [last]
    columns = zip(*(constant.split("_") for constant in entry.constants.values()), strict=False)
    family = list(takewhile(lambda column: len(set(column)) == 1, columns))
    return " ".join(words[min(len(family), len(words) - 1) :]).lower()


def _constants(entry: Property, names: list[str]) -> str:
    return ", ".join(_constant(entry, name) for name in names)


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
    Kind.ENUM: _constant,
    Kind.ENUMS: _constants,
    Kind.FLAGS: _constants,
    Kind.VERSIONED_NAMES: lambda _, items: ", ".join(
        f"{i['name']} {show_version(i['version'])}" for i in items
    ),
    Kind.QUEUE_FAMILIES: lambda _, items: ", ".join(f"{i['name']} × {i['count']}" for i in items),
    Kind.IMAGE_FORMATS: _image_formats,
}
