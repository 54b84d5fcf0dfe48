"""The GPUs on the PCI bus, whether or not OpenCL offers them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from cltop.doctor.host import Host
from cltop.model import Device
from cltop.opencl.pci import pci_address

# Display adapters from anyone else are management controllers or virtual, and compute nothing.
VENDORS = {0x1002: "AMD", 0x10DE: "NVIDIA", 0x8086: "Intel"}
SERVER_CONSOLES = {("AMD", 0x515E), ("AMD", 0x4752)}  # ES1000 and Rage XL
DISPLAY_CLASS = "0x03"


@dataclass(frozen=True)
class Gpu:
    address: str
    vendor: str
    model: int
    kernel_driver: str
    render_nodes: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.vendor} GPU at {self.address}"

    @property
    def evidence(self) -> str:
        return f"{self}: PCI device {self.model:04x}, kernel driver {self.kernel_driver or 'none'}"


def find_gpus(host: Host) -> Iterator[Gpu]:
    # Functions other than 0 are second heads and virtual functions of the same GPU.
    for folder in host.glob("/sys/bus/pci/devices", "*.0"):
        if not host.value(f"{folder}/class").startswith(DISPLAY_CLASS):
            continue
        with suppress(KeyError, ValueError):
            vendor = VENDORS[int(host.value(f"{folder}/vendor"), 16)]
            model = int(host.value(f"{folder}/device"), 16)
            nodes = tuple(f"/dev/dri/{_name(path)}" for path in host.glob(folder, "drm/renderD*"))
            if (vendor, model) not in SERVER_CONSOLES:
                yield Gpu(_name(folder), vendor, model, host.target(f"{folder}/driver"), nodes)


def may_offer(devices: Sequence[Device], gpu: Gpu) -> bool:
    """Whether one of `devices` can be this GPU. One that hides its address can be any of its vendor's."""
    for device in devices:
        if address := pci_address(device):
            if address.partition(":")[2] == gpu.address.partition(":")[2]:  # some drivers give no domain
                return True
        elif device.kind == "GPU" and VENDORS.get(device.number("CL_DEVICE_VENDOR_ID") or 0) == gpu.vendor:
            return True
    return False


def _name(path: str) -> str:
    return path.rpartition("/")[2]
