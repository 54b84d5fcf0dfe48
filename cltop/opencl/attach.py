"""Opens a probed device with pyopencl. For children only: this loads the driver."""

import ctypes
from contextlib import suppress
from typing import TYPE_CHECKING

from cltop.model import Address

from .bundled import retarget

if TYPE_CHECKING:
    import pyopencl as cl


def attach(address: Address) -> "cl.Device":
    """Call this before importing numpy or pyopencl, in a child with the address's isolated environment.

    They bring in the system's libstdc++, and a driver that ships a newer one only loads if it comes first.
    """
    if address.library:
        with suppress(OSError):  # the loader may still find it, by its own search path
            ctypes.CDLL(address.library)
    import pyopencl as cl

    platform = cl.get_platforms()[address.platform]
    try:
        _ = platform.name
    except UnicodeDecodeError:  # pyopencl reads it whenever it makes a kernel
        setattr(cl.Platform, "name", "")  # noqa: B010 - read-only to the type checker
    device = platform.get_devices()[address.device]
    retarget(address.library, device.int_ptr)
    return device
