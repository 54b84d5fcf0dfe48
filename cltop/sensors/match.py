"""Finds the hardware behind an OpenCL device. No readings are better than another device's."""

from dataclasses import dataclass
from pathlib import Path

from cltop import system
from cltop.model import Device
from cltop.opencl.naming import known_name
from cltop.opencl.pci import pci_address
from cltop.system import sysfs
from cltop.system.pci import NVIDIA, pci_gpus

# GPUs without a PCI address: a word of the device's name, and the kernel drivers of that family.
BUILT_IN_GPUS = {"Mali": ("panfrost", "panthor", "mali"), "Adreno": ("adreno", "kgsl-3d")}
# On macOS: a word of the device's vendor, and how the classes of that vendor's drivers begin.
APPLE_SILICON = "AGX"
MAC_DRIVERS = {"Apple": APPLE_SILICON, "AMD": "AMD", "Intel": "Intel"}


@dataclass(frozen=True, kw_only=True)
class GpuSite:
    """Where the system keeps a GPU."""

    root: Path
    driver: str  # the kernel driver's name
    folder: Path | None = None  # in sysfs; None where only NVML knows the GPU
    pci_address: str = ""
    uuid: str = ""
    class_prefix: str = ""  # on macOS
    note: str = ""  # how it was matched, where that leaves a doubt


class NoMatch(Exception):
    """Its message tells people why there are no readings."""


def find_gpu(device: Device, root: Path) -> GpuSite:
    """Reads only what the kernel has on record, so it wakes nothing."""
    return (
        _mac_gpu(device, root) if system.IS_MACOS else _pci_gpu(device, root) or _built_in_gpu(device, root)
    )


def _pci_gpu(device: Device, root: Path) -> GpuSite | None:
    address, uuid = pci_address(device) or "", device.text("CL_DEVICE_UUID_KHR")
    vendor = device.number("CL_DEVICE_VENDOR_ID") or 0
    gpus = pci_gpus(root)
    same_vendor = [gpu for gpu in gpus if gpu.vendor == vendor]
    if not address:
        found = same_vendor if device.kind == "GPU" else []
    elif _has_domain(device):
        found = [gpu for gpu in gpus if gpu.address == address]
    else:
        found = [gpu for gpu in same_vendor if gpu.is_at(address)]

    if address and len(found) == 1:
        return _gpu_at(found[0].folder, root, pci_address=found[0].address, uuid=uuid)
    # NVML finds a GPU by itself, also where sysfs does not show it, as on Windows.
    under_other_driver = same_vendor and all(gpu.kernel_driver != "nvidia" for gpu in same_vendor)
    if vendor == NVIDIA and (uuid or (address and not found)) and not under_other_driver:
        folder, address = found[0].folder if len(found) == 1 else None, "" if found else address
        return GpuSite(root=root, driver="nvidia", folder=folder, pci_address=address, uuid=uuid)
    if system.IS_WINDOWS:
        raise NoMatch("On Windows, cltop reads processors and NVIDIA GPUs only. Task Manager shows this one.")
    if len(found) > 1:
        raise NoMatch(f"The OpenCL driver does not say which of {len(found)} GPUs of this vendor this is.")
    if address:
        raise NoMatch(f"The system shows no GPU at PCI address {address}.")
    if found:
        note = "The OpenCL driver gives no PCI address; matched as the only GPU of its vendor."
        return _gpu_at(found[0].folder, root, pci_address=found[0].address, note=note)
    return None


def _has_domain(device: Device) -> bool:
    """AMD's topology and old NVIDIA drivers leave out the first part of the address."""
    return bool(device.properties.keys() & {"CL_DEVICE_PCI_BUS_INFO_KHR", "CL_DEVICE_PCI_DOMAIN_ID_NV"})


def _gpu_at(folder: Path, root: Path, *, pci_address: str = "", uuid: str = "", note: str = "") -> GpuSite:
    driver = sysfs.driver_name(folder)
    return GpuSite(root=root, driver=driver, folder=folder, pci_address=pci_address, uuid=uuid, note=note)


def _built_in_gpu(device: Device, root: Path) -> GpuSite:
    links = sysfs.entries(root / "sys/class/devfreq", "*/device")
    for family, drivers in BUILT_IN_GPUS.items():
        found = [link.resolve() for link in links if sysfs.driver_name(link) in drivers]
        if family in known_name(device) and len(found) == 1:
            return _gpu_at(found[0], root, note=f"Matched as the only {family} GPU of this system.")
    if system.NAME == "android" or not sysfs.entries(root, "sys/*"):
        raise NoMatch("The system does not let cltop read this GPU's files under /sys.")
    raise NoMatch("The OpenCL driver gives no PCI address, and no GPU of this system is clearly this one.")


def _mac_gpu(device: Device, root: Path) -> GpuSite:
    for vendor, prefix in MAC_DRIVERS.items():
        if vendor in device.text("CL_DEVICE_VENDOR"):
            return GpuSite(root=root, driver="IOAccelerator", class_prefix=prefix)
    raise NoMatch("On macOS, cltop reads the GPUs of Apple, AMD and Intel only.")
