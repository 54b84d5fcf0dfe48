"""The system's loader, through which applications see every driver at once."""

from collections import Counter
from collections.abc import Iterator

from cltop.doctor.case import Case, log_tail
from cltop.doctor.gpus import FittedGpu
from cltop.doctor.packages import install
from cltop.doctor.rules import windows
from cltop.doctor.shell import OUR_BUG, comment, quote, script, unregister, unset
from cltop.model import Driver, Finding, Platform
from cltop.text import counted

VENDORS = "/etc/OpenCL/vendors"
SELECTORS = ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH")
_TRACE = "OCL_ICD_DEBUG=3 OCL_ICD_ENABLE_TRACE=1 clinfo -l"  # one variable for each of the two loaders


def _trace(case: Case, purpose: str) -> str:
    command = "$env:OCL_ICD_ENABLE_TRACE=1; clinfo" if case.host.is_windows else _TRACE
    return script(comment(purpose), command)


def loader_missing(case: Case) -> Iterator[Finding]:
    if case.loader and case.loader.status == "unloadable":
        yield Finding(
            code="loader-missing",
            severity="error",
            message="The system's OpenCL loader does not load, so no application can use OpenCL.",
            evidence=(case.loader.reason,),
            fix=windows.GET_A_DRIVER if case.host.is_windows else install(case.host, "loader"),
        )


def loader_dies(case: Case) -> Iterator[Finding]:
    if not case.loader or case.loader.status in ("ok", "unloadable"):
        return
    evidence = (f"With every driver loaded: {case.loader.reason}", *log_tail(case.loader.log))
    if case.loader.status == "internal-error":
        message = "The system's loader could not be asked, because of a bug in cltop."
        yield Finding(
            code="internal-error", severity="error", message=message, evidence=evidence, fix=OUR_BUG
        )
        return
    culprits = [driver.file for driver in case.drivers if driver.status in ("crashed", "hung")]
    working = [driver.file for driver in case.drivers if driver.status == "ok" and driver.icd]
    choices = script(
        comment("Give each application one driver. Pick a line:"),
        *(f"export OCL_ICD_VENDORS={quote(file)}" for file in working),
    )
    if case.loader.clash or (not culprits and len(working) > 1):
        who = " and ".join(case.loader.clash) + " each work" if case.loader.clash else "Each driver works"
        message = f"{who} alone, but together they {case.loader.status}. So will applications."
        one = [file for file in case.loader.clash[-1:] if file.endswith(".icd")]
        fix = script(
            choices if working else comment("Uninstall the one that you do not need."),
            *(
                comment(f"Or unregister either of the two for good, such as: {unregister(file)}")
                for file in one
            ),
        )
        yield Finding(code="drivers-clash", severity="error", message=message, evidence=evidence, fix=fix)
        return
    yield Finding(
        code="loader-fails",
        severity="error",
        message=f"The system's loader {case.loader.status}, so applications get no device at all.",
        evidence=(*evidence, *(f"It loads the broken {file}" for file in culprits)),
        fix=choices if culprits and working else _trace(case, "See how far it gets:"),
    )


def selection(case: Case) -> Iterator[Finding]:
    """A variable that makes the loader pass over registered drivers."""
    variable = next((name for name in SELECTORS if case.host.env.get(name)), None)
    in_use = {driver.icd.rpartition("/")[2] for driver in case.drivers}
    hidden = [icd for icd in case.host.glob(VENDORS, "*.icd") if icd.rpartition("/")[2] not in in_use]
    if variable and hidden:
        yield Finding(
            code="drivers-hidden",
            severity="info" if case.devices else "error",
            message=f"{variable} hides {counted(len(hidden), 'registered driver')}.",
            evidence=(f"{variable}={case.host.env[variable]}", *(f"Hidden: {icd}" for icd in hidden)),
            fix=unset(case.host, [variable]),
        )


def hidden_by_selection(case: Case, gpu: FittedGpu) -> Finding | None:
    return next(selection(case), None)


def views_differ(case: Case) -> Iterator[Finding]:
    """cltop asks each driver alone; applications ask them all through the loader."""
    if not case.loader or case.loader.status != "ok":
        return
    hidden = [(p, d) for p in case.platforms for d in p.devices if not case.is_visible(p, d)]
    if hidden:
        hint = "Older loaders ignore OCL_ICD_FILENAMES: register those libraries with .icd files."
        yield Finding(
            code="loader-hides-device",
            severity="error" if len(hidden) == len(case.devices) else "warning",
            message=f"Applications miss {counted(len(hidden), 'device')} that cltop can reach.",
            evidence=tuple(
                f"{device.id} {device.name}, from {platform.driver}" for platform, device in hidden
            ),
            fix=script(
                comment(hint) if case.host.env.get("OCL_ICD_FILENAMES") else "",
                _trace(case, "See why the loader passes over the driver:"),
            ),
        )
    if case.live and (
        extra := [
            p for p in case.platforms if p.driver == Driver().file and p.devices and len(case.drivers) > 1
        ]
    ):
        yield Finding(
            code="loader-adds-device",
            severity="info",
            message="The system's loader reaches devices that no registered driver offers by itself.",
            evidence=tuple(f"{device.name}, on {p.name}" for p in extra for device in p.devices),
            fix=comment("Nothing to do. That is how NixOS and the libraries of some makers work."),
        )


def unversioned_loader(case: Case) -> Iterator[Finding]:
    """darktable and hashcat open libOpenCL.so first, and Folding@home opens nothing else."""
    if not case.loader or case.loader.status != "ok" or not (other := case.loader.unversioned):
        return
    if other.status == "unloadable":
        folding = case.host.has_account("fah-client") or case.host.has_account("fahclient")
        yield Finding(
            code="loader-link-missing",
            severity="warning" if folding else "info",
            message="There is no libOpenCL.so. Most programs take libOpenCL.so.1, but Folding@home needs it.",
            evidence=(other.reason,),
            fix=install(case.host, "libOpenCL.so"),
        )
        return
    visible = [(p, d) for p in case.platforms for d in p.devices if case.is_visible(p, d)]
    lost = [device for platform, device in visible if not case.is_visible_first(platform, device)]
    yield Finding(
        code="two-loaders",
        severity="info" if not lost else "error" if len(lost) == len(visible) else "warning",
        message="darktable, hashcat and Folding@home open libOpenCL.so, which is another loader here.",
        evidence=(
            f"libOpenCL.so is {other.library}",
            f"libOpenCL.so.1 is {case.loader.library}",
            *filter(None, [other.reason]),
            *(f"It does not offer {device.id} {device.name}" for device in lost),
        ),
        fix=script(
            comment("Take its folder out of LD_LIBRARY_PATH or /etc/ld.so.conf.d, and get the right link:"),
            install(case.host, "libOpenCL.so"),
        )
        if lost
        else comment("Nothing to do while both offer the same devices."),
    )


def duplicate_platforms(case: Case) -> Iterator[Finding]:
    def identity(platform: Platform) -> tuple[str, ...]:
        return platform.name, platform.text("CL_PLATFORM_VERSION"), *(d.name for d in platform.devices)

    for same, count in Counter(identity(p) for p in case.platforms if p.devices and p.driver).items():
        files = dict.fromkeys(p.driver for p in case.platforms if identity(p) == same)
        if len(files) > 1:
            yield Finding(
                code="platform-duplicate",
                severity="warning",
                message=f"{same[0]} is registered {count} times, so applications may use one device twice.",
                evidence=tuple(files),
                fix=script(
                    comment("Keep the first:"),
                    *(unregister(f) for f in list(files)[1:] if f.endswith(".icd")),
                ),
            )
