"""Causes that drivers name in what they print, on this machine or in a paste."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cltop.doctor.case import Case
from cltop.doctor.gpus import FittedGpu
from cltop.doctor.shell import comment, script
from cltop.model import Finding


class Saying(NamedTuple):
    pattern: str
    code: str
    message: str
    advice: tuple[str, ...]
    vendor: str = ""  # whose missing GPU it explains
    pasted_only: bool = False  # on this machine, another rule finds it and knows more


SAYINGS = (
    Saying(
        r"Small BAR detected|Resizable BAR not detected",
        "small-bar",
        "Intel's driver says that Resizable BAR is off. On the xe kernel driver it then drops the GPU.",
        (
            "In the firmware setup, turn on Above 4G Decoding and Resizable BAR, and turn off CSM.",
            "In a virtual machine, the host must resize the BAR before it passes the GPU on.",
        ),
        "Intel",
    ),
    Saying(
        r"FATAL: Unknown device: deviceId",
        "driver-unknown-gpu",
        "Intel's driver says that it does not know this GPU.",
        ("A recent GPU needs a newer runtime. Gen8, 9 and 11 need the legacy1 one.",),
        "Intel",
    ),
    Saying(
        r"Unsupported HSA device|HSA_OVERRIDE_GFX_VERSION(_\d+)? (\S+ is invalid|may be needed)",
        "driver-unknown-gpu",
        "ROCm says that it does not support this GPU, or the one that HSA_OVERRIDE_GFX_VERSION makes of it.",
        ("Correct or unset that variable, use a ROCm that lists the GPU, or use rusticl from Mesa.",),
        "AMD",
    ),
    Saying(
        r"Failed creating base context|not of a compatible version with this user-side",
        "driver-kernel-mismatch",
        "libmali says that it cannot use the kernel's Mali driver.",
        ("It needs /dev/mali0, from the vendor kernel of the board, and a libmali of matching version.",),
        "Mali",
    ),
    Saying(
        r"cannot open file '[^']*\.bc'|[Ll]ibclc failed to load"
        r"|'(stddef|opencl-c(-base)?|clc/clc)\.h' file not found",
        "compiler-files-missing",
        "The driver's compiler lacks one of its own files.",
        (
            "Install the package that holds it, usually libclc or clang, for the LLVM of the driver.",
            "If no package holds a .bc file for this chip, the driver is too old for it.",
        ),
    ),
    Saying(
        r"unknown target CPU '",
        "compiler-unknown-cpu",
        "The LLVM in PoCL is older than this processor.",
        ("Install a PoCL that is built with a newer LLVM, or the Intel CPU runtime for OpenCL.",),
    ),
    Saying(
        r"version .(GLIBCXX|CXXABI)_[\d.]+' not found",
        "libstdcxx-too-old",
        "A driver needs a newer libstdc++ than the one that was loaded.",
        ("If the path is from conda or LD_LIBRARY_PATH, leave that environment or update its libstdc++.",),
    ),
    Saying(
        r"Error relocating .*symbol not found|shared library ld-linux",
        "driver-needs-glibc",
        "A driver is built for glibc, and this system has musl.",
        ("Use rusticl from the packages of this system, or a container with glibc.",),
    ),
    Saying(
        r"registered more than once|inconsistency in registered CommandLine options",
        "drivers-clash",
        "Two drivers load LLVM into one program, and clash.",
        ("Give the program one driver, by setting OCL_ICD_VENDORS to its .icd file.",),
        pasted_only=True,
    ),
    Saying(
        r"/dev/(kfd|dri|mali|nvidia)\S*.{0,40}Permission denied",
        "device-node-permission",
        "This user may not open the GPU's device node.",
        ("Join the group that owns it, usually render, and log in again.",),
        pasted_only=True,
    ),
    Saying(
        r"\.so[.\d]*: cannot open shared object file",
        "icd-library-missing",
        "A registered driver, or a library that it needs, is not there.",
        ("Reinstall that driver, or remove its file from /etc/OpenCL/vendors.",),
        pasted_only=True,
    ),
    Saying(
        r"Could not create top directory",
        "cache-folder",
        "PoCL says that it cannot create its cache folder.",
        ("Set POCL_CACHE_DIR to a folder that may be written and that allows programs to run.",),
        pasted_only=True,
    ),
    Saying(
        r"Device #\d+: (Outdated|Unstable) .*detected",
        "hashcat-refuses-driver",
        "hashcat skips a device because its driver is old, or is Mesa's Clover or Beignet.",
        ("Install a current driver from the maker of the device, or pass --force and distrust the results.",),
        pasted_only=True,
    ),
)


def known_words(case: Case) -> Iterator[Finding]:
    return (finding for _, finding in _heard(case))


def named_by_driver(case: Case, gpu: FittedGpu) -> Finding | None:
    return next((finding for saying, finding in _heard(case) if saying.vendor == gpu.vendor), None)


def advice_on(log: str) -> str:
    """The fix for a known cause in a driver's words; empty if there is none."""
    heard = (saying for saying in SAYINGS if not saying.pasted_only and re.search(saying.pattern, log))
    return next((script(*map(comment, saying.advice)) for saying in heard), "")


def _heard(case: Case) -> Iterator[tuple[Saying, Finding]]:
    snapshot = case.snapshot
    texts = [text for driver in case.drivers for text in (driver.reason, driver.log)]
    texts += [case.loader.log] if case.loader else []
    unbuilt = {device.id for device in case.devices if device.checks}  # their findings carry the advice
    errors = (error for log in snapshot.transcripts for error in log.errors if error.device not in unbuilt)
    texts += [text for error in errors for text in (error.line, *error.log)]
    lines = dict.fromkeys(line.strip()[:500] for text in texts for line in text.splitlines())
    fatal = not case.devices or any(driver.broken for driver in case.drivers)
    for saying in SAYINGS:
        if saying.pasted_only and case.live:
            continue
        if said := tuple(line for line in lines if re.search(saying.pattern, line))[:8]:
            finding = Finding(
                code=saying.code,
                severity=case.missing_gpu_severity if saying.vendor else "error" if fatal else "warning",
                message=saying.message,
                evidence=said,
                fix=script(*map(comment, saying.advice)),
            )
            yield saying, finding
