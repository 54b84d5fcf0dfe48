"""Why darktable will use a device, or will not. The rules are those of its src/common/opencl.c."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cltop.doctor.apps.verdict import (
    Candidate,
    Obstacle,
    Undecided,
    available,
    builds,
    has_images,
    judge,
    little_endian,
    loads_after_libstdcxx,
    passes,
    visible_unversioned,
)
from cltop.doctor.case import release_of
from cltop.doctor.darktablerc import (
    ENTRIES,
    FLATPAK_ID,
    Settings,
    canonical,
    find_cltest,
    find_settings,
    flatpak_folders,
)
from cltop.formats.readers import darktable_priorities
from cltop.model import AppVerdict
from cltop.model.transcript import Transcript
from cltop.sentence import phrase
from cltop.text import size

MAX_PLATFORMS = 5
LAST_KNOWN_ENTRY = (5, 6)
INTEL_KEY = "clplatform_intelropenclhdgraphics"
INTEL_ALIASES = {f"clplatform_intelropencl{kind}graphics" for kind in ("", "uhd", "iris", "irispro")}
ON_OUTSIDE_MACOS = {INTEL_KEY, "clplatform_nvidiacuda", "clplatform_amdacceleratedparallelprocessing"}
HAVE_OWN_SWITCH = {*ON_OUTSIDE_MACOS, "clplatform_apple", "clplatform_rusticl", "clplatform_openclon12"}
# Up to 4.2, darktable times each new set of devices, and switches OpenCL off if they are slow.
NO_TIMING = phrase("opencl_checksum=OFF")
NO_LIBRARY = phrase("opencl_library=")
SWITCH_ON = phrase("opencl=TRUE")
LISTED_BY = {"opencl_memory_requirement": "3.8", "opencl_library": "4.2"}


@dataclass(frozen=True)
class Setup(Candidate):
    settings: Settings
    release: tuple[int, ...]

    @property
    def on_macos(self) -> bool:
        return self.case.host.is_macos or self.platform.name == "Apple"

    @property
    def pasted_log(self) -> Transcript | None:
        """It shows what the settings did, so no default may be assumed."""
        return None if self.case.live else self.answer.transcript

    @property
    def entry(self) -> tuple[str, int, str]:
        """The key of the device's entry, the index of "disabled" in it, and its default."""
        prefix, index, default = next(entry for since, entry in ENTRIES.items() if self.release >= since)
        name = self.text("CL_DEVICE_NAME")
        if self.release >= (4, 3):
            if self.release >= (4, 6) and self.platform.text("CL_PLATFORM_VENDOR").lower().startswith("mesa"):
                name = name.partition("(")[0]  # the rest changes with every kernel update
            name = self.text("CL_PLATFORM_NAME") + name
        return prefix + canonical(name), index, default


def verdict(candidate: Candidate) -> AppVerdict:
    case, answer = candidate.case, candidate.answer
    settings = find_settings(case.host)
    version = answer.version or settings.likely_version
    if answer.transcript and not case.live:
        settings = Settings(values=answer.transcript.settings)
        # Older releases do not name themselves in the log, but list their settings.
        listed = (release for key, release in LISTED_BY.items() if key in settings.values)
        version = answer.version or next(listed, version)
    setup = Setup(case, candidate.platform, candidate.device, answer, settings, release_of(version))
    rules = (_switched_on, _in_sandbox) if settings.sandbox else RULES
    # darktable rewrites the file as it exits.
    where = phrase("Edit {:path} while darktable is closed.", settings.path)
    return judge("darktable", answer.version if setup.word else version, setup, rules, _notes(setup), where)


def _in_sandbox(setup: Setup) -> None:
    raise Undecided(
        phrase("darktable is a {:ours}, whose sandbox has drivers of its own.", setup.settings.sandbox)
    )


def _full_profile(setup: Setup) -> Obstacle | None:
    profile = setup.text("CL_PLATFORM_PROFILE")
    return (
        None
        if profile == "FULL_PROFILE"
        else Obstacle(phrase("The platform is {:name}, not FULL_PROFILE.", profile))
    )


def _opencl_version(setup: Setup) -> Obstacle | None:
    version = setup.text("CL_DEVICE_VERSION")
    if setup.release <= (4, 2) or (len(version) >= 9 and version[7:10] not in ("1.0", "1.1")):
        return None
    if setup.release < (5, 0):
        raise Undecided(phrase("darktable 4.2 accepts {:version}, and 5.0 does not.", version[:10]))
    return Obstacle(phrase("OpenCL 1.2 is needed, and the device has {:version}.", version[:10]))


def _memory(setup: Setup) -> Obstacle | None:
    memory = setup.number("CL_DEVICE_GLOBAL_MEM_SIZE")
    least = (768 if setup.release < (3, 9) else 512 if setup.release < (5, 4) else 800) << 20
    if memory < least:
        return Obstacle(phrase("{} of memory are needed, and the device has {}.", size(least), size(memory)))
    if setup.release > (4, 2) and memory < 800 << 20:
        raise Undecided(phrase("darktable 4.2 accepts {} of memory, and 5.4 does not.", size(memory)))
    return None


def _few_platforms(setup: Setup) -> Obstacle | None:
    loader = setup.case.first_loader
    if (count := len(loader.platforms if loader else setup.case.platforms)) <= MAX_PLATFORMS:
        return None
    rule = phrase(
        "darktable has room for {} platforms, overruns it with {}, and may crash.", MAX_PLATFORMS, count
    )
    if setup.platform.driver.endswith(".icd"):
        change = phrase(
            "Copy {:path} into an empty folder, and name that in `OCL_ICD_VENDORS`.", setup.platform.driver
        )
        return Obstacle(rule, change)
    return Obstacle(rule, phrase("Remove the OpenCL drivers that you do not need."))


def _switched_on(setup: Setup) -> Obstacle | None:
    if setup.settings.switch("opencl", not setup.on_macos or setup.pasted_log is not None):
        return None
    saved = "opencl" in setup.settings.values
    rule = (
        phrase("OpenCL is switched off in the preferences.")
        if saved
        else phrase("OpenCL is off by default on macOS.")
    )
    note = phrase("darktable switches it off by itself after a start without a device.") if saved else ""
    return Obstacle(rule, note=note, settings=(SWITCH_ON,))


def _fast_enough(setup: Setup) -> Obstacle | None:
    log, word = setup.answer.transcript, setup.word
    accepted = log and log.opencl_available and word and word.text and not word.cause
    if accepted and setup.release <= (4, 2) and setup.settings.switch("opencl", setup.case.live):
        rule = phrase("darktable timed the device, found it slow, and switched OpenCL off.")
        return Obstacle(rule, settings=(SWITCH_ON, NO_TIMING))
    return None


def _library(setup: Setup) -> Obstacle | None:
    library = setup.settings.values.get("opencl_library", "") if setup.case.live else ""
    if not library:
        return visible_unversioned(setup)
    if "/" in library and not any(setup.case.host.exists(library + suffix) for suffix in ("", ".so")):
        return Obstacle(
            phrase("opencl_library names {:path}, which does not exist.", library),
            settings=(NO_LIBRARY,),
        )
    if setup.word and not setup.word.text:
        return Obstacle(
            phrase("darktable loads {:path} in place of the system's loader.", library),
            settings=(NO_LIBRARY,),
        )
    raise Undecided(phrase("darktable loads {:path} in place of the system's loader.", library))


def _platform_switch(setup: Setup) -> Obstacle | None:
    values = setup.settings.values
    if setup.release < (4, 5) or (
        setup.pasted_log and setup.platform.name not in setup.pasted_log.platforms_off
    ):
        return None
    key = f"clplatform_{canonical(setup.text('CL_PLATFORM_NAME'))}"
    if key not in values and key not in HAVE_OWN_SWITCH:
        key = INTEL_KEY if key in INTEL_ALIASES else "clplatform_other"
    if setup.settings.switch(key, key == "clplatform_apple" if setup.on_macos else key in ON_OUTSIDE_MACOS):
        return None
    origin = "in darktablerc" if key in values else "by default"
    return Obstacle(
        phrase("The platform is off: {:code} is false {:ours}.", key, origin),
        settings=(phrase("{:code}=TRUE", key),),
    )


def _device_switch(setup: Setup) -> Obstacle | None:
    cause = setup.word.cause if setup.word else ""
    if setup.pasted_log and setup.word and setup.word.text and cause not in ("cpu", "blacklist", "disabled"):
        return None
    if setup.release < (3, 9):
        switch = "opencl_use_cpu_devices" if setup.has_type("CPU") else "opencl_disable_drivers_blacklist"
        rule = "" if setup.settings.switch(switch, False) else _disabled_when_new(setup)
        return Obstacle(rule, settings=(phrase("{:ours}=TRUE", switch),)) if rule else None
    if setup.settings.has_later_entries or setup.release > LAST_KNOWN_ENTRY:
        if cause not in ("cpu", "blacklist", "disabled"):
            raise Undecided(phrase("cltop does not read this release's entries for devices in darktablerc."))
        change = phrase("With darktable closed, switch the device on in its cldevice_ line in darktablerc.")
        return Obstacle(phrase("darktable keeps the device switched off."), change)
    key, index, default = setup.entry
    fields = setup.settings.values.get(key, "").split()
    rule = phrase("The device is saved as disabled, in field {} of {:code}.", index + 1, key)
    note = phrase(
        "darktable saves this itself when a device fails a rule, and keeps it after a driver's repair."
    )
    if len(fields) > index:
        rule = rule if fields[index] != "0" else ""
    elif cause != "disabled":
        rule, note = (
            _disabled_when_new(setup)
            or (phrase("Its driver is blacklisted.") if cause == "blacklist" else ""),
            "",
        )
    if not rule:
        return None
    if setup.pasted_log and not setup.answer.version:  # the key differs between the releases that it may be
        change = phrase(
            "With darktable closed, set field 8 of the device's cldevice_ line in darktablerc to 0."
        )
        return Obstacle(phrase("The device is saved as disabled."), change, note)
    enabled = " ".join((*fields[:index], "0", *fields[index + 1 :])) if len(fields) > index else default
    timed = setup.release <= (4, 2) and setup.device.is_cpu
    return Obstacle(
        rule, note=note, settings=(phrase("{:code}={:setting}", key, enabled), *[NO_TIMING] * timed)
    )


def _priorities(setup: Setup) -> Obstacle | None:
    if setup.word:
        barred = setup.word.cause == "priority"
    elif darktable_priorities.KEY not in setup.settings.values:
        barred = False
    else:  # darktable's number for a device is known beforehand only where there is no other
        number = 0 if len(setup.case.devices) == 1 else -1
        name = setup.entry[0].split("_", 2)[2] if setup.release >= (3, 9) else ""
        barred = darktable_priorities.bars_every_pipeline(setup.settings.values, number, name)
    if not barred:
        return None
    reset = phrase("{:ours}={:ours}", darktable_priorities.KEY, darktable_priorities.DEFAULT)
    return Obstacle(
        phrase("No pipeline may use the device, by {:ours}.", darktable_priorities.KEY), settings=(reset,)
    )


def _finds_its_headers(setup: Setup) -> Obstacle | None:
    """PoCL 3 takes the quotes around darktable's include folder for a part of the name."""
    version = setup.platform.text("CL_PLATFORM_VERSION").lower()
    folder = (
        f"{Path(find_cltest(setup.case.host) or '/usr/bin/x').parents[1].as_posix()}/share/darktable/kernels"
    )
    if " pocl 3." not in version or setup.release < (3, 9) or not setup.case.host.exists(folder):
        return None
    key = f"{setup.entry[0]}_building"
    if "-I" in (options := setup.settings.values.get(key, "")):
        return None
    rule = phrase(
        "PoCL 3 does not find the headers of darktable's kernels, because of the quotes around their folder."
    )
    line = phrase("{:code}={:setting}-I{:path}", key, f"{options} ".lstrip(), folder)
    return Obstacle(rule, settings=(line,), mends_build=True)


def _disabled_when_new(setup: Setup) -> str:
    if setup.has_type("CPU"):
        return phrase("darktable turns a CPU device off when it first sees one.")
    if setup.settings.switch("opencl_disable_drivers_blacklist", False):
        return ""
    version = setup.text("CL_DEVICE_VERSION").lower()
    on_windows = setup.case.host.is_windows or setup.platform.name == "OpenCLOn12"
    blacklist = ["beignet", "pocl", *(("neo", "d3d12") if on_windows else ())]
    if setup.release >= (5, 5) and any(word in version for word in blacklist[2:]):
        if not setup.word:
            raise Undecided(
                phrase("darktable 5.6 has revised its blacklist for Windows, and cltop does not know how.")
            )
        del blacklist[2:]
    blacklist += ["amd-app"] * setup.answer.version.startswith("5.6.0")  # 5.6.1 took it back
    return next(
        (phrase("Drivers named {:ours} are blacklisted.", word) for word in blacklist if word in version), ""
    )


RULES = (
    _library,
    loads_after_libstdcxx,
    available,
    little_endian,
    builds,
    _full_profile,
    _opencl_version,
    has_images,
    passes("image", phrase("darktable's modules work on images, and the device failed that check.")),
    passes("float", phrase("darktable's modules compute with floats, and the device failed that check.")),
    _memory,
    _few_platforms,
    _switched_on,
    _fast_enough,
    _platform_switch,
    _device_switch,
    _finds_its_headers,
    _priorities,
)


def _notes(setup: Setup) -> Iterator[str]:
    if not setup.case.live and not setup.pasted_log:
        yield phrase("This assumes darktable's default settings.")
    if setup.settings.sandbox == "Flatpak":
        yield phrase(
            "Ask it with `flatpak run --command=darktable-cltest {:ours} | cltop doctor -`.", FLATPAK_ID
        )
    elif flatpak_folders(setup.case.host):
        yield phrase("This is not the answer for darktable's Flatpak, which is installed too.")
    if setup.word and setup.word.usable and (overrun := _few_platforms(setup)):
        yield overrun.rule
