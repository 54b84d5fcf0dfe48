"""What the platforms and devices themselves show. A paste supports all of these but the checks."""

from collections.abc import Iterator

from cltop.doctor.case import Case, log_tail
from cltop.doctor.checks import BUILDS, CHECKS
from cltop.doctor.packages import install
from cltop.doctor.rules.rusticl import is_rusticl
from cltop.doctor.shell import comment, script
from cltop.model import Device, Finding, Platform, Severity
from cltop.text import counted

ESSENTIAL = {"CL_DEVICE_NAME", "CL_DEVICE_TYPE", "CL_DEVICE_VERSION", "CL_DEVICE_GLOBAL_MEM_SIZE"}
REPORT = script(comment("Update the driver. If that does not help, send its makers this:"), "cltop report")


def no_device(case: Case) -> Iterator[Finding]:
    if case.devices or not case.lists_everything:
        return
    if case.snapshot.devices and not case.live:
        code, message = "no-device", "The file has no device that applications can use."
        evidence = []
    elif case.platforms:
        code, message = "no-device", "No platform has a device: applications get error -1."
        evidence = [f"{platform.name}: {_why_empty(platform)}" for platform in case.platforms]
    elif case.drivers or not case.live:
        code, message = "no-platform", "No driver offers a platform: applications get error -1001."
        evidence = [f"{driver.file} offers none" for driver in case.drivers] or ["The file lists none"]
    else:
        code, message = "no-driver", "No OpenCL driver is registered: applications get error -1001."
        evidence = ["The loader's folder of .icd files has none"]
    if case.snapshot.devices:
        evidence.append("The bundled PoCL serves cltop alone, and does not count")
    if case.live:
        fix = script(
            comment("Without a GPU and its driver, OpenCL can run on the CPU:"), install(case.host, "pocl")
        )
    else:
        fix = script(comment("On that machine, this finds the cause:"), "cltop doctor")
    yield Finding(code=code, severity="error", message=message, evidence=tuple(evidence), fix=fix)


def empty_platforms(case: Case) -> Iterator[Finding]:
    for platform in case.platforms if case.devices and case.lists_everything else ():
        if not platform.devices and not is_rusticl(platform):
            yield Finding(
                code="platform-empty",
                severity="info",
                message=f"The platform {platform.name} has no device.",
                evidence=(f"{platform.driver or platform.name}: {_why_empty(platform)}",),
                fix=comment("Nothing to do, unless the machine has a device for that driver."),
            )


def no_gpu(case: Case) -> Iterator[Finding]:
    if {device.kind for device in case.devices} == {"CPU"} and case.lists_everything and not case.gpus:
        yield Finding(
            code="no-gpu",
            severity="info",
            message="OpenCL runs on the CPU alone.",
            evidence=(
                "The PCI bus shows no GPU from AMD, Intel or NVIDIA" if case.live else "No GPU is listed",
            ),
            fix=comment("If the machine has a GPU, install its OpenCL driver."),
        )


def unusable_devices(case: Case) -> Iterator[Finding]:
    for device in case.devices:
        for name, code, problem in (
            ("CL_DEVICE_AVAILABLE", "device-unavailable", "is listed, but not available"),
            ("CL_DEVICE_COMPILER_AVAILABLE", "device-no-compiler", "cannot build kernels from source"),
        ):
            if device.flag(name) is False:
                fix = comment("Reinstall the driver with all its parts, then reboot.")
                yield _about(device, code, "warning", problem, (f"{name} is false",), fix)


def clover(case: Case) -> Iterator[Finding]:
    for platform in case.platforms:
        for device in platform.devices if platform.name == "Clover" else ():
            fix = script(comment("Use its successor, and set RUSTICL_ENABLE:"), install(case.host, "rusticl"))
            problem = "runs on Clover, Mesa's retired driver, which most applications refuse"
            evidence = (device.text("CL_DEVICE_VERSION") or "The platform is Clover",)
            yield _about(device, "driver-clover", "warning", problem, evidence, fix)


def wrong_results(case: Case) -> Iterator[Finding]:
    for device in case.devices:
        if wrong := tuple(f"{r.test} {r.variant}: {r.reason}" for r in device.results if r.status == "wrong"):
            yield _about(
                device, "benchmark-wrong", "warning", "gave wrong answers in a benchmark", wrong, REPORT
            )


def failed_queries(case: Case) -> Iterator[Finding]:
    for device in case.devices:
        if errors := device.errors:
            severity: Severity = "warning" if ESSENTIAL & errors.keys() else "info"
            names = sorted(errors, key=lambda name: name not in ESSENTIAL)
            evidence = [f"{name}: {errors[name]}" for name in names[:5]] + ["and others"] * (len(names) > 5)
            problem = f"gives an error for {counted(len(errors), 'property value')}"
            fix = comment("Harmless unless an application needs one of them. A newer driver may answer.")
            yield _about(device, "queries-fail", severity, problem, tuple(evidence), fix)


def no_timer(case: Case) -> Iterator[Finding]:
    for device in case.devices:
        if device.number("CL_DEVICE_PROFILING_TIMER_RESOLUTION") == 0:
            problem = "reports no timer resolution, so profilers may time its kernels wrongly"
            fix = comment("Trust wall-clock times only. cltop bench checks the timer by itself.")
            yield _about(
                device, "timer-unreliable", "info", problem, ("Profiling timer resolution: 0 ns",), fix
            )


def check_findings(case: Case, platform: Platform, device: Device) -> Iterator[Finding]:
    """One finding for each way in which the device has failed its checks."""
    severity: Severity = "warning" if platform.bundled and case.devices else "error"
    if ours := next((check for check in device.checks if check.internal), None):
        fix = comment("The device is not at fault. Please report this to cltop, with the lines above.")
        problem = "could not be checked, because of a bug in cltop"
        yield _about(
            device, "internal-error", "warning", problem, (ours.reason, *log_tail(ours.log, 20)), fix
        )
    for status, code, problem in (
        ("failed", "check-failed", "cannot run every kernel"),
        ("wrong", "wrong-answer", "computes wrong answers"),
    ):
        failed = [check for check in device.checks if check.status == status and not check.internal]
        if not failed:
            continue
        evidence = [
            line
            for check in failed
            for line in (f"{CHECKS[check.name]}: {check.reason}", *log_tail(check.log, 20))
        ]
        fix = REPORT
        if failed[0].name == BUILDS and _lacks_linker(case, platform):
            code, problem = "linker-missing", "cannot link kernels, because PoCL finds no ld on the PATH"
            fix = install(case.host, "linker")
        elif failed[0].name == BUILDS:
            code, problem = "build-failed", "cannot build and run a kernel"
        yield _about(device, code, severity, problem, tuple(evidence), fix)


def _why_empty(platform: Platform) -> str:
    return platform.errors.get("clGetDeviceIDs", "no device listed")


def _lacks_linker(case: Case, platform: Platform) -> bool:
    return platform.name == "Portable Computing Language" and not case.host.has_program("ld")


def _about(
    device: Device, code: str, severity: Severity, problem: str, evidence: tuple[str, ...], fix: str
) -> Finding:
    message = f"{device.id} {device.name} {problem}."
    return Finding(
        code=code, severity=severity, message=message, evidence=evidence, fix=fix, device=device.id
    )
