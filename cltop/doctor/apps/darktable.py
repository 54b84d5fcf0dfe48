"""Whether darktable will use a device. The rules are those of its src/common/opencl.c."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from cltop.doctor.apps.darktablerc import Settings, find_settings
from cltop.doctor.apps.verdict import Candidate, Obstacle, judge
from cltop.model import Verdict
from cltop.text import size

VERSION = "5.4.1"
MIN_MEMORY = 800 << 20
MAX_PLATFORMS = 5
INTEL_KEY = "clplatform_intelropenclhdgraphics"
INTEL_ALIASES = {f"clplatform_intelropencl{kind}graphics" for kind in ("", "uhd", "iris", "irispro")}
ON_OUTSIDE_MACOS = {INTEL_KEY, "clplatform_nvidiacuda", "clplatform_amdacceleratedparallelprocessing"}
HAVE_OWN_SWITCH = {*ON_OUTSIDE_MACOS, "clplatform_apple", "clplatform_rusticl", "clplatform_openclon12"}
# The layouts of a device's entry, newest first, and which field of each says "disabled".
DISABLED_FIELD = {"cldevice_v6_": 4, "cldevice_v5_": 7}
ENABLED_ENTRY = "0 250 0 16 16 128 0 0 0.000 0.000 0.250"


@dataclass(frozen=True)
class Setup(Candidate):
    settings: Settings

    @property
    def on_macos(self) -> bool:
        return self.case.host.is_macos or self.platform.name == "Apple"

    @property
    def entry_name(self) -> str:
        name = self.text("CL_DEVICE_NAME")
        if self.platform.text("CL_PLATFORM_VENDOR").lower().startswith("mesa"):
            name = name.partition("(")[0]  # the rest changes with every kernel update
        return _canonical(self.text("CL_PLATFORM_NAME") + name)

    def saved_entry(self) -> tuple[str, list[str], int] | None:
        """The device's key in darktablerc, its fields, and the index of "disabled". None for a new device."""
        for prefix, index in DISABLED_FIELD.items() if self.settings.values else ():
            key = prefix + self.entry_name
            if len(fields := self.settings.values.get(key, "").split()) > index:
                return key, fields, index
        return None


def verdict(candidate: Candidate) -> Verdict:
    first, *others = (
        (settings, _judge(Setup(candidate.case, candidate.platform, candidate.device, settings)))
        for settings in find_settings(candidate.case.host)
    )
    disagreements = [
        f"With the older {settings.path} the answer differs: {other.rule}"
        for settings, other in others
        if other.usable != first[1].usable
    ]
    return replace(first[1], notes=(*first[1].notes, *disagreements))


def _judge(setup: Setup) -> Verdict:
    # darktable rewrites the file as it exits.
    where = f"Edit {setup.settings.path} while darktable is closed."
    return judge("darktable", VERSION, setup, RULES, _notes(setup), where)


def _full_profile(setup: Setup) -> Obstacle | None:
    profile = setup.text("CL_PLATFORM_PROFILE")
    return None if profile == "FULL_PROFILE" else Obstacle(f"The platform is {profile}, not FULL_PROFILE.")


def _opencl_version(setup: Setup) -> Obstacle | None:
    version = setup.text("CL_DEVICE_VERSION")
    if len(version) < 9 or version[7:10] in ("1.0", "1.1"):
        return Obstacle(f"OpenCL 1.2 is needed, and the device has {version[:10]}.")
    return None


def _images(setup: Setup) -> Obstacle | None:
    return None if setup.flag("CL_DEVICE_IMAGE_SUPPORT") else Obstacle("The device has no image support.")


def _memory(setup: Setup) -> Obstacle | None:
    if (memory := setup.number("CL_DEVICE_GLOBAL_MEM_SIZE")) >= MIN_MEMORY:
        return None
    note = "darktable 4.2 needs only 512 MiB." if memory >= 512 << 20 else ""
    return Obstacle(f"{size(MIN_MEMORY)} of memory are needed, and the device has {size(memory)}.", note=note)


def _among_first_platforms(setup: Setup) -> Obstacle | None:
    if (setup.case.loader_position(setup.platform, setup.device) or 0) < MAX_PLATFORMS:
        return None
    change = "Start darktable with OCL_ICD_VENDORS naming this driver's .icd file."
    return Obstacle(f"Only the loader's first {MAX_PLATFORMS} platforms are read.", change)


def _switched_on(setup: Setup) -> Obstacle | None:
    if setup.settings.switch("opencl", not setup.on_macos):
        return None
    return Obstacle("OpenCL is switched off in the preferences.", setting="opencl=TRUE")


def _library(setup: Setup) -> Obstacle | None:
    library = setup.settings.values.get("opencl_library", "")
    checkable = library.startswith("/") and not setup.settings.flatpak
    if not checkable or any(setup.case.host.exists(library + suffix) for suffix in ("", ".so")):
        return None
    return Obstacle(f"opencl_library names {library}, which does not exist.", setting="opencl_library=")


def _platform_switch(setup: Setup) -> Obstacle | None:
    own = key = f"clplatform_{_canonical(setup.text('CL_PLATFORM_NAME'))}"
    if own not in setup.settings.values and own not in HAVE_OWN_SWITCH:
        key = INTEL_KEY if own in INTEL_ALIASES else "clplatform_other"
    default = key == "clplatform_apple" if setup.on_macos else key in ON_OUTSIDE_MACOS
    if setup.settings.switch(key, default):
        return None
    origin = "in darktablerc" if key in setup.settings.values else "by default"
    return Obstacle(
        f"The platform is off: {key} is false {origin}.",
        note="darktable 4.2 has no switches for platforms.",
        setting=f"{key}=TRUE",
    )


def _device_switch(setup: Setup) -> Obstacle | None:
    if entry := setup.saved_entry():
        key, fields, index = entry
        if fields[index] == "0":
            return None
        enabled = " ".join((*fields[:index], "0", *fields[index + 1 :]))
        rule = f"The device is saved as disabled, in field {index + 1} of {key}."
        note = "darktable saves this itself when a device fails a rule, and keeps it after a driver's repair."
        return Obstacle(rule, note=note, setting=f"{key}={enabled}")
    if rule := _disabled_when_new(setup):
        return Obstacle(rule, setting=f"cldevice_v5_{setup.entry_name}={ENABLED_ENTRY}")
    return None


def _disabled_when_new(setup: Setup) -> str:
    if setup.has_type("CPU"):
        return "A CPU device is disabled when first seen."
    if setup.settings.switch("opencl_disable_drivers_blacklist", False):
        return ""
    blacklist = ("beignet", "pocl", *(("neo", "d3d12") if setup.case.host.is_windows else ()))
    version = setup.text("CL_DEVICE_VERSION").lower()
    return next((f"Drivers named {word} are blacklisted." for word in blacklist if word in version), "")


RULES = (
    _full_profile,
    _opencl_version,
    _images,
    _memory,
    _among_first_platforms,
    _switched_on,
    _library,
    _platform_switch,
    _device_switch,
)


def _notes(setup: Setup) -> Iterator[str]:
    values = setup.settings.values
    if not setup.case.live:
        yield "This assumes darktable's default settings."
    if setup.settings.flatpak:
        yield "These are the Flatpak's settings. Its sandbox has drivers of its own, which may differ."
    if library := values.get("opencl_library"):
        yield f"darktable loads {library} in place of the system's loader."
    if any(key.startswith("cldevice_v6_") for key in values):
        yield "darktablerc is from 5.6 or later, whose blacklist and defaults differ."
    old_entry = values.get(f"cldevice_v4_{_canonical(setup.device.name)}", "").split()
    if len(old_entry) > 7:
        state = "enabled" if old_entry[7] == "0" else "disabled"
        yield f"darktable 4.2 has saved this device as {state}, in field 8 of its cldevice_v4_ entry."


def _canonical(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", name).lower()
