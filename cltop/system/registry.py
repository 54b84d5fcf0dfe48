"""What Windows has on record about display adapters and OpenCL drivers. Elsewhere, nothing."""

import ctypes
import re
import sys
from contextlib import suppress
from itertools import count
from typing import NamedTuple
from uuid import UUID

VENDORS_KEY = r"SOFTWARE\Khronos\OpenCL\Vendors"
CLASSES_KEY = r"SYSTEM\CurrentControlSet\Control\Class"
DISPLAY_CLASS = UUID("4d36e968-e325-11ce-bfc1-08002be10318")
PRESENT = 0x2
HARDWARE_ID, SERVICE, DRIVER_KEY = 0x1, 0x4, 0x9


class Adapter(NamedTuple):
    name: str
    vendor: int  # as PCI numbers them; 0 for a virtual or remote adapter
    service: str  # the kernel driver; "BasicDisplay" while Windows has none from the GPU's maker
    library: str  # its OpenCLDriverName, if it has one


class Registration(NamedTuple):
    library: str
    enabled: bool
    adapter: str = ""  # the name of the adapter that registers it; empty for the Vendors key


def registrations() -> list[Registration]:
    """In the order of the Khronos loader."""
    found = [Registration(each.library, True, each.name) for each in adapters() if each.library]
    # Only a number, and only 0, enables a driver.
    return found + [Registration(name, value == 0) for name, value in _values(VENDORS_KEY).items()]


def adapters() -> list[Adapter]:
    found = []
    for hardware, service, driver_key in _present_adapters():
        values = _values(rf"{CLASSES_KEY}\{driver_key}") if driver_key else {}
        libraries = values.get("OpenCLDriverName") or ""
        library = libraries[0] if isinstance(libraries, list) else libraries
        vendor = int(match[1], 16) if (match := re.match(r"PCI\\VEN_([0-9A-F]{4})", hardware, re.I)) else 0
        found.append(Adapter(str(values.get("DriverDesc", hardware)), vendor, service, str(library)))
    return found


def _values(path: str) -> dict[str, object]:
    values: dict[str, object] = {}
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            values |= (winreg.EnumValue(key, index)[:2] for index in range(winreg.QueryInfoKey(key)[1]))
    return values


def _present_adapters() -> list[list[str]]:
    """The registry also remembers cards that are long gone, so SetupAPI says which to read."""
    found: list[list[str]] = []
    if sys.platform == "win32":
        setup = ctypes.WinDLL("setupapi")
        setup.SetupDiGetClassDevsW.restype = ctypes.c_void_p
        devices = ctypes.c_void_p(setup.SetupDiGetClassDevsW(DISPLAY_CLASS.bytes_le, None, None, PRESENT))
        device = (ctypes.c_uint32 * 8)(24 + ctypes.sizeof(devices))  # an SP_DEVINFO_DATA starts with its size

        def text(code: int) -> str:
            answer = ctypes.create_unicode_buffer(4096)
            setup.SetupDiGetDeviceRegistryPropertyW(devices, device, code, None, answer, len(answer), None)
            return answer.value

        for index in count():
            if not setup.SetupDiEnumDeviceInfo(devices, index, device):
                break
            found.append([text(HARDWARE_ID), text(SERVICE), text(DRIVER_KEY)])
        setup.SetupDiDestroyDeviceInfoList(devices)
    return found
