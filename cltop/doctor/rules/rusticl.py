"""Mesa's rusticl lists only the devices of the Gallium drivers that RUSTICL_ENABLE names."""

from collections.abc import Iterator

from cltop.doctor.case import Case, proof
from cltop.doctor.gpus import FittedGpu, may_offer
from cltop.doctor.shell import comment, export, script
from cltop.model import Device, Finding, Platform

VARIABLE = "RUSTICL_ENABLE"
CODE = "rusticl-not-enabled"
# Kernel driver: the Gallium driver that runs on it.
GALLIUM = {
    "amdgpu": "radeonsi",
    "radeon": "radeonsi",
    "i915": "iris",
    "xe": "iris",
    "nouveau": "nouveau",
    "panfrost": "panfrost",
    "panthor": "panfrost",
    "asahi": "asahi",
    "msm": "freedreno",
    "msm_dpu": "freedreno",
    "v3d": "v3d",
}


def is_rusticl(platform: Platform) -> bool:
    return platform.name.lower() == "rusticl"


def enable_for(gpu: FittedGpu) -> str:
    return export({VARIABLE: GALLIUM[gpu.kernel_driver]}) if gpu.kernel_driver in GALLIUM else ""


def not_enabled(case: Case) -> Iterator[Finding]:
    platform = next(filter(is_rusticl, case.platforms), None)
    if platform is None or (platform.devices and not case.missing_gpus):
        return
    if case.live and (finding := _proven(case, platform)):
        yield finding
    elif not case.live and case.lists_everything:
        yield _unproven(case)


def not_enabled_for(case: Case, gpu: FittedGpu) -> Finding | None:
    platform = next(filter(is_rusticl, case.platforms), None)
    if platform and may_offer(_try(case, platform, _gpu_drivers(case))[1], gpu):
        return _proven(case, platform)
    return None


def _proven(case: Case, platform: Platform) -> Finding | None:
    variables, devices = _try(case, platform, _gpu_drivers(case))
    software = not devices and not platform.devices
    if software:
        variables, devices = _try(case, platform, ["llvmpipe"])
    if not devices:
        return None
    on_the_bus = [gpu for gpu in case.gpus if may_offer(devices, gpu)]
    needed = not software and (any(gpu in case.missing_gpus for gpu in on_the_bus) or not case.offers_gpu)
    current = case.host.env.get(VARIABLE)
    caveat = " All it has here is llvmpipe, which runs on the CPU." if software else ""
    return Finding(
        code=CODE,
        severity=case.missing_gpu_severity if needed else "info" if case.devices else "warning",
        message=f"rusticl lists a device only if {VARIABLE} names its driver.{caveat}",
        evidence=(
            f"{VARIABLE}={current}" if current else f"{VARIABLE} is not set",
            proof(variables, devices),
        ),
        fix=export(variables),
    )


def _gpu_drivers(case: Case) -> list[str]:
    """For every GPU, because setting the variable replaces the distribution's own list."""
    links = case.host.glob("/sys/class/drm", "renderD*/device/driver")
    kernel_drivers = [gpu.kernel_driver for gpu in case.gpus] + [case.host.target(link) for link in links]
    return [GALLIUM[name] for name in kernel_drivers if name in GALLIUM]


def _try(case: Case, platform: Platform, names: list[str]) -> tuple[dict[str, str], tuple[Device, ...]]:
    """The setting that adds these Gallium drivers, and the devices that it brings."""
    current = filter(None, case.host.env.get(VARIABLE, "").split(","))
    variables = {VARIABLE: ",".join(dict.fromkeys((*current, *names)))}
    driver = next((driver for driver in case.drivers if driver.file == platform.driver), None)
    listed = {device.name for device in platform.devices}
    devices = case.devices_with(driver, variables) if names else ()
    return variables, tuple(device for device in devices if device.name not in listed)


def _unproven(case: Case) -> Finding:
    return Finding(
        code=CODE,
        severity="info" if case.offers_gpu else "warning",
        message=f"rusticl lists no device, most likely because {VARIABLE} names none.",
        evidence=("Only `cltop doctor` on that machine can confirm this.",),
        fix=script(
            comment("radeonsi is for AMD, iris for Intel and nouveau for NVIDIA without its own driver."),
            export({VARIABLE: "radeonsi,iris,nouveau"}),
        ),
    )
