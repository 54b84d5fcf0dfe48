"""Where a device sits on the PCI bus, whichever extension tells."""

import re

from cltop.model import Described, Device
from cltop.system.pci import PciGpu

_ADDRESS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")


def format_address(domain: int, bus: int, device: int, function: int) -> str:
    return f"{domain:04x}:{bus:02x}:{device:02x}.{function}"


def pci_address(device: Described) -> str | None:
    """As sysfs names it, such as `0000:01:00.0`. The sources that know the domain come first."""
    sources = (
        device.text("CL_DEVICE_PCI_BUS_INFO_KHR"),
        _nvidia(device),
        device.text("CL_DEVICE_TOPOLOGY_AMD"),
    )
    return next((source.lower() for source in sources if _ADDRESS.fullmatch(source.lower())), None)


def may_be(device: Device, gpu: PciGpu) -> bool:
    """A device that hides its address can be any GPU of its vendor."""
    if address := pci_address(device):
        return gpu.is_at(address)
    return device.kind == "GPU" and device.number("CL_DEVICE_VENDOR_ID") == gpu.vendor


def _nvidia(device: Described) -> str:
    bus, slot = device.number("CL_DEVICE_PCI_BUS_ID_NV"), device.number("CL_DEVICE_PCI_SLOT_ID_NV")
    if bus is None or slot is None:
        return ""
    return format_address(device.number("CL_DEVICE_PCI_DOMAIN_ID_NV") or 0, bus, slot >> 3, slot & 7)
