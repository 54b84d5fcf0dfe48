"""Reads what darktable-cltest, or darktable -d opencl, says of the devices."""

import re
from collections.abc import Iterator

from cltop.model import Finding, Snapshot, Verdict

from .darktable_fields import LoggedDevice
from .draft import Draft, Run
from .paste import TIME, TIME_STAMP, split_lines, squeeze

_BANNER = r"(?:this is |version: )?darktable(?:-cli|-cltest)? (?P<version>\d+\.\d+\.\d\S*)(?: \[\w+\])?$"
_TAGS = (
    "opencl_init|dt_opencl_device_init|check platform|dt_get_sysresource_level"
    r"|dev_pixelpipe|pixelpipe_process|dev_process_\w+"
)
SIGN = rf"(?:{TIME})?\[(?:{_TAGS})\]|{_BANNER.replace('?P<version>', '?:')}"

_VERSION = re.compile(_BANNER)
_START = re.compile(
    r"\[opencl_init\] (opencl related|opencl library|opencl disabled|no working|do not try)"
    r"|\[dt_get_sysresource_level\]"
)
_SETTING = re.compile(r"\[opencl_init\] (opencl\w*): '?(.*?)'?")
_RESOURCES = re.compile(r"\[dt_get_sysresource_level\] switched to -?\d+ as [`']?(\w+)")
_PREFERENCE = re.compile(r"(?:PREFERENCE=|\] opencl: )(ON|OFF|1|0)\b|disabled via darktable preferences")
_LIBRARY = re.compile(r"\[opencl_init\] (?:(opencl library .* found on your system)|no working opencl)")
_AVAILABLE = re.compile(r"\[opencl_init\] (\d{1,4}) '(.{1,300})'")
_FINALLY = re.compile(
    r"FINALLY: opencl (?:PREFERENCE=\w+ )?is (NOT )?AVAILABLE( and NOT ENABLED| and ENABLED|.*\.$)"
)
_SWITCHED_OFF = re.compile(r"opencl enabled flag is OFF|opencl flag has been set to OFF")
_UNASKED = re.compile(r"explicit user request")
_FAILURE = re.compile(
    r"\[opencl_init\] (no |could not (?!find)|\d+ platforms detected|found 0 |platform .* not FULL)"
)
_EMPTY_PLATFORM = re.compile(
    r"\[opencl_init\] no devices found for (.{1,200}) \(vendor\) - (.{1,200}) \(name\)"
)
_PLATFORM_OFF = re.compile(r"\[check platform\] platform '(.{1,200})' with key '(\w+)' is NOT active")
_DEVICE = re.compile(r"DEVICE: (\d{1,4}): '(.*)'(?:, NEW)?|\[opencl_init\] device (\d{1,4}): (.*)")
# Up to darktable 3, each sentence named its device.
_SENTENCE = re.compile(
    r"\[opencl_init\] (discarding (?:CPU )?)?device (\d{1,4}) [`'](.{0,200}?)'(?: (.*)|\.)"
)
_SENTENCE_FIELDS = {
    "supports image sizes of ": "MAX IMAGE SIZE",
    "allows GPU memory allocations of up to ": "MAX MEM ALLOC",
}
_REFUSAL = re.compile(
    r"\*\*\* (.+)|\[(?:opencl|dt_opencl_device)_init\] (failed to compile .*|could not (?:open|create) .*)"
)
_FIELD = re.compile(r"([A-Z][A-Z_,& ]{2,40}):\s*(.*)")
_SWITCHED_OFF_FINDING = Finding(
    code="darktable-switched-off",
    severity="error",
    message="OpenCL is switched off in darktable's preferences.",
    fix="Close darktable and set opencl=TRUE in darktablerc.",
    app="darktable",
)


def read(text: str) -> Iterator[Snapshot]:
    lines, loose = split_lines(text)
    log = _Log()
    for line in lines + [loose] * ("[opencl_init]" in loose and loose.endswith((".", "ENABLED"))):
        line = TIME_STAMP.sub("", line)
        if log.available is not None and (_START.match(line) or _VERSION.match(line)):
            yield from log.snapshots()
            log = _Log()
        log.take(line)
    yield from log.snapshots()


def version_in(line: str) -> str:
    """darktable's version, if this is the line that names it."""
    return found["version"] if (found := _VERSION.match(line)) else ""


class _Log:
    """One start of darktable."""

    def __init__(self) -> None:
        self.available: bool | None = None
        self._enabled = True
        self._asked = True
        self._started = self._names_only = False
        self._version = ""
        self._run = Run("darktable")
        self._settings: dict[str, str] = {}
        self._platforms_off: dict[str, str] = {}
        self._library_found: bool | None = None
        self._failures: list[str] = []
        self._devices: dict[str, LoggedDevice] = {}
        self._current: LoggedDevice | None = None

    def take(self, line: str) -> None:
        flat = squeeze(line)
        self._version = version_in(flat) or self._version
        self._started |= line.startswith(("[opencl_init]", "[dt_opencl_device_init]", "[check platform]"))
        if line == "[dt_opencl_device_init]":
            self._current = None
        owner = self._current.draft if self._current else None
        self._run.errors.take(flat, owner, certain=owner is None and flat.startswith("*** "))
        if not self._take_device(line, flat) and line.startswith("["):
            self._take_setting(flat)
            self._take_outcome(flat)

    def _device(self, number: str, name: str) -> LoggedDevice:
        self._current = self._devices.setdefault(
            number, LoggedDevice(Draft({"CL_DEVICE_NAME": name.strip()}))
        )
        return self._current

    def _take_device(self, line: str, flat: str) -> bool:
        if found := _DEVICE.fullmatch(flat):
            self._device(found[1] or found[3], found[2] or found[4] or "")
        elif found := _SENTENCE.fullmatch(flat):
            device, said = self._device(found[2], found[3]), found[4] or ""
            if found[1]:
                device.refuse(f"{found[1]}device {said}".strip(" ."))
            for words, label in _SENTENCE_FIELDS.items():
                if said.startswith(words):
                    device.take_field(label, said)
        elif (found := _AVAILABLE.fullmatch(flat)) and (self._names_only or not self._devices):
            self._names_only = True  # an excerpt, which begins with the closing list
            self._device(found[1], found[2])
        elif self._current and (found := _REFUSAL.fullmatch(flat)):
            # Only a warning: darktable carries on without the platform's name.
            if "could not get platform" not in flat:
                self._current.refuse(squeeze((found[1] or found[2]).replace("***", "")))
        elif self._current and (found := _FIELD.fullmatch(line)):
            self._current.take_field(squeeze(found[1].replace("_", " ")), found[2])
        else:
            return False
        return True

    def _take_setting(self, line: str) -> None:
        if found := _PREFERENCE.search(line):
            self._settings["opencl"] = "TRUE" if found[1] in ("ON", "1") else "FALSE"
        elif found := _SETTING.fullmatch(line):
            self._settings[found[1]] = "" if found[2] == "default path" else found[2]
        elif found := _RESOURCES.match(line):
            self._settings["resourcelevel"] = found[1]
        elif found := _LIBRARY.match(line):
            self._library_found = bool(found[1])

    def _take_outcome(self, line: str) -> None:
        if found := _FINALLY.search(line):
            self.available, self._current = not found[1], None
            self._enabled = "NOT ENABLED" not in found[2]
        elif _SWITCHED_OFF.search(line):
            self._enabled = False
        elif _UNASKED.search(line):
            self._asked = False
        elif found := _EMPTY_PLATFORM.fullmatch(line):
            platform = self._run.add_platform(found[2])
            platform.properties["CL_PLATFORM_VENDOR"] = found[1]
            platform.errors["clGetDeviceIDs"] = "CL_DEVICE_NOT_FOUND"
        elif found := _PLATFORM_OFF.fullmatch(line):
            self._platforms_off[found[1]] = found[2]
            self._settings[found[2]] = "FALSE"
            self._run.findings.append(
                Finding(
                    code="darktable-platform-off",
                    severity="warning",
                    message=f"darktable's settings switch off the platform {found[1]}.",
                    fix=f"Close darktable and set {found[2]}=TRUE in darktablerc.",
                    app="darktable",
                    evidence=(line,),
                )
            )
        elif _FAILURE.match(line):
            self._failures.append(line)

    def snapshots(self) -> Iterator[Snapshot]:
        if not (self._started and self._asked):
            return
        run = self._run
        empty, run.platforms = run.platforms, []
        platforms: dict[str, Draft] = {}
        for device in self._devices.values():
            name = device.platform.get("CL_PLATFORM_NAME", "")
            if name not in platforms:
                platforms[name] = run.add_platform()
                platforms[name].properties = dict(device.platform)
            device.draft.verdicts.append(self._verdict(device))
            platforms[name].devices.append(device.draft)
        run.platforms += empty
        run.said |= {
            "version": self._version,
            "library_found": self._library_found,
            "opencl_available": self.available,
            "settings": self._settings,
            "platforms_off": self._platforms_off,
        }
        if self._settings.get("opencl") == "FALSE":
            run.findings.append(_SWITCHED_OFF_FINDING)
        if self.available is None:
            run.note_cut_off("it ends before darktable says whether OpenCL is available")
        elif not self.available:
            run.findings.insert(0, self._failure())
        said_something = self._settings or self._library_found is not None
        if run.platforms or run.findings or run.errors.lines or said_something:
            yield run.snapshot()

    def _verdict(self, device: LoggedDevice) -> Verdict:
        usable: bool | None = False
        if device.draft.refusal:
            rule = f"the log says: {device.draft.refusal[1]}"
        elif self.available is None:
            usable, rule = None, "the log ends before darktable decides"
        elif not self.available:
            rule = "the log says that OpenCL is not available"
        elif not self._enabled:
            rule = "the log says that the device works, but OpenCL is switched off"
        else:
            usable, rule = True, "the log says that OpenCL is available on this device"
        return Verdict(app="darktable", app_version=self._version, usable=usable, rule=rule, observed=True)

    def _failure(self) -> Finding:
        drafts = [one.draft for one in self._devices.values()]
        refused = [f"{one.properties['CL_DEVICE_NAME']}: {one.refusal[1]}" for one in drafts if one.refusal]
        if refused:
            cause, fix = "it refused every device", "The verdict on each device gives the reason."
        elif self._library_found is False:
            cause, fix = (
                "it found no OpenCL library",
                "Install an OpenCL loader and a driver for the GPU.",
            )
        else:
            cause, fix = "it was offered no device", "Run cltop doctor on that machine to find out why."
        return Finding(
            code="darktable-no-opencl",
            severity="error",
            message=f"darktable could not use OpenCL: {cause}.",
            fix=fix,
            evidence=(*refused, *self._failures),
            app="darktable",
        )
