"""Every property that cltop knows. One entry in a *_properties table reaches the probe, screen and JSON."""

from .device_properties import CAPABILITY_LISTS, CORE_PROPERTIES
from .platform_properties import LOADER_PROPERTIES, PLATFORM_PROPERTIES
from .property import Property
from .vendor_properties import VENDOR_PROPERTIES

__all__ = ["DEVICE_PROPERTIES", "LOADER_PROPERTIES", "PLATFORM_PROPERTIES", "PROPERTIES", "lookup"]

DEVICE_PROPERTIES = CORE_PROPERTIES + VENDOR_PROPERTIES + CAPABILITY_LISTS
PROPERTIES = {entry.name: entry for entry in LOADER_PROPERTIES + PLATFORM_PROPERTIES + DEVICE_PROPERTIES}


def lookup(name: str) -> Property | None:
    return PROPERTIES.get(name)
