"""Whether this user can reach a GPU through the kernel."""

from collections.abc import Iterator

from cltop.doctor.case import Case
from cltop.doctor.gpus import FittedGpu
from cltop.doctor.shell import comment, quote, script
from cltop.model import Finding, Severity

KFD = "/dev/kfd"
NVIDIA_CONTROL = "/dev/nvidiactl"
CONTAINER_OPTIONS = {
    "AMD": "--device /dev/kfd --device /dev/dri",
    "Intel": "--device /dev/dri",
    "NVIDIA": "--gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility",
}


def passed_to_guest(case: Case, gpu: FittedGpu) -> Finding | None:
    if gpu.kernel_driver not in ("vfio-pci", "pci-stub", "pciback"):
        return None
    return Finding(
        code="gpu-passed-through",
        severity="info",
        message=f"The {gpu} is reserved for a virtual machine.",
        evidence=(gpu.evidence,),
        fix=comment("Use it in the guest, or bind it to its own kernel driver again."),
    )


def no_kernel_driver(case: Case, gpu: FittedGpu) -> Finding | None:
    if gpu.kernel_driver:
        return None
    return Finding(
        code="gpu-no-kernel-driver",
        severity=case.missing_gpu_severity,
        message=f"No kernel driver has taken the {gpu}.",
        evidence=(gpu.evidence,),
        fix=script(
            comment("Look for a missing module or firmware, nomodeset, or Secure Boot refusing the module:"),
            "sudo dmesg | grep -iE 'amdgpu|radeon|i915|xe |nvidia|nouveau|firmware|lockdown'",
        ),
    )


def no_device_node(case: Case, gpu: FittedGpu) -> Finding | None:
    """Inside a container. A host makes the nodes itself."""
    absent = [node for node in _nodes(case, gpu) if not case.host.exists(node)]
    if not absent or not (mark := case.host.container_mark):
        return None
    return Finding(
        code="container-no-device",
        # The host's bus shows through, whether or not anyone meant the container to have a GPU.
        severity="warning",
        message=f"The {gpu} has not been passed into this container.",
        evidence=(f"A container, by {mark}", *(f"{node} is absent" for node in absent)),
        fix=comment(f"Start the container with: {CONTAINER_OPTIONS[gpu.vendor]}"),
    )


def closed_to_user(case: Case, gpu: FittedGpu) -> Finding | None:
    return _closed(case, _nodes(case, gpu), case.missing_gpu_severity, f"the {gpu}")


def other_closed_nodes(case: Case) -> Iterator[Finding]:
    """GPUs off the PCI bus, as on Arm boards. The node may be a virtual adapter's, so it is no error."""
    if not case.offers_gpu and not case.gpus:
        nodes = case.host.glob("/dev", "dri/renderD*") + case.host.glob("/dev", "mali*")
        if finding := _closed(case, nodes, "warning", "a graphics device"):
            yield finding


def _nodes(case: Case, gpu: FittedGpu) -> list[str]:
    if gpu.kernel_driver == "nvidia":
        return [NVIDIA_CONTROL]
    rocm = gpu.kernel_driver == "amdgpu" and case.driver_named("amdocl")
    return [*gpu.render_nodes, *([KFD] if rocm else [])]


def _closed(case: Case, nodes: list[str], severity: Severity, what: str) -> Finding | None:
    host = case.host
    closed = {node: error for node in nodes if isinstance(error := host.open_error(node), PermissionError)}
    if not closed:
        return None
    groups = sorted({host.group_of(node) for node in closed})
    if host.container_mark:
        options = " ".join(f"--device {node} --group-add {host.group_id(node)}" for node in closed)
        fix = comment(f"Start the container with: {options}")
    elif "root" in groups or not all(map(host.group_may_write, closed)):
        advice = comment("No group of users may open it. This lasts until reboot; a udev rule makes it stay.")
        fix = script(advice, f'sudo setfacl -m "u:$USER:rw" {" ".join(map(quote, closed))}')
    else:
        fix = script(
            f'sudo usermod -aG {quote(",".join(groups))} "$USER"', comment("Then log out and in again.")
        )
    return Finding(
        code="device-node-permission",
        severity=severity,
        message=f"This user may not open {what}.",
        evidence=tuple(f"{node}, group {host.group_of(node)}: {e.strerror}" for node, e in closed.items()),
        fix=fix,
    )
