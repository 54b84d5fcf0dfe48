"""When a property may be asked for. A code outside a driver's version or extensions can mean anything."""

import re
from collections.abc import Callable

from cltop.model import Described

# Takes what is known so far of a device and of its platform; for a platform, that platform twice.
Gate = Callable[[Described, Described], bool]


def opencl_version(described: Described) -> tuple[int, int]:
    """The version in a device's or platform's version string, or 1.0 where there is none."""
    text = described.text("CL_DEVICE_VERSION") or described.text("CL_PLATFORM_VERSION")
    match = re.match(r"\s*OpenCL\s+(\d{1,3})\.(\d{1,3})", text)
    return (int(match[1]), int(match[2])) if match else (1, 0)


def since(major: int, minor: int) -> Gate:
    return lambda own, _: opencl_version(own) >= (major, minor)


def before(major: int, minor: int) -> Gate:
    return lambda own, _: opencl_version(own) < (major, minor)


def platform_since(major: int, minor: int) -> Gate:
    return lambda _, platform: opencl_version(platform) >= (major, minor)


def extension(*names: str) -> Gate:
    """Any one of `names` will do."""
    return either(*(lists(f"CL_{of}_EXTENSIONS", name) for name in names for of in ("DEVICE", "PLATFORM")))


def lists(name: str, item: str) -> Gate:
    return lambda own, _: item in own.names(name)


def present(name: str) -> Gate:
    """The property was answered, and is neither false, zero, empty nor CL_NONE."""
    return lambda own, _: bool(own.properties.get(name)) and own.properties[name] != "CL_NONE"


def both(*gates: Gate) -> Gate:
    return lambda own, platform: all(gate(own, platform) for gate in gates)


def either(*gates: Gate) -> Gate:
    return lambda own, platform: any(gate(own, platform) for gate in gates)
