"""The GPUs on the PCI bus, whether or not OpenCL offers them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cltop.model import Device
from cltop.opencl.pci import pci_address
from cltop.system import pci
from cltop.system.host import Host

# Display adapters from anyone else are management controllers or virtual, and compute nothing.
VENDORS = {pci.AMD: "AMD", pci.NVIDIA: "NVIDIA", pci.INTEL: "Intel"}


@dataclass(frozen=True)
class FittedGpu:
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


def find_gpus(host: Host) -> Iterator[FittedGpu]:
    for gpu in pci.pci_gpus(host.root) if host.root else ():
        if vendor := VENDORS.get(gpu.vendor):
            yield FittedGpu(gpu.address, vendor, gpu.model, gpu.kernel_driver, gpu.render_nodes)


def may_offer(devices: Sequence[Device], gpu: FittedGpu) -> bool:
    """Whether one of `devices` can be this GPU. One that hides its address can be any of its vendor's."""
    for device in devices:
        if address := pci_address(device):
            if address.partition(":")[2] == gpu.address.partition(":")[2]:  # some drivers give no domain
                return True
        elif device.kind == "GPU" and VENDORS.get(device.number("CL_DEVICE_VENDOR_ID") or 0) == gpu.vendor:
            return True
    return False
