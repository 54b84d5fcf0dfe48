"""Hands each stretch of a file to the reader of the tool that printed it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from cltop.errors import InputError
from cltop.formats import snapshot_json
from cltop.model import ErrorLine, Snapshot, Transcript
from cltop.text import counted

from . import (
    clinfo_json,
    clinfo_raw,
    clinfo_text,
    clpeak_files,
    clpeak_text,
    darktable_log,
    hashcat,
    opencl_benchmark,
    report,
)
from .darktable_timings import add_timings
from .draft import MOST_ERRORS
from .error_lines import error_lines
from .merge import merge

Reader = Callable[[str], Iterator[Snapshot]]

_JSON_DOCUMENT = re.compile(r'^(?=\{\s?"(?:format|format_version|platforms)")', re.MULTILINE)
_CLTOP_JSON = re.compile(r'"format"\s*:\s*"cltop"|"cltop_version"')


def _read_json(text: str) -> Iterator[Snapshot]:
    for document in _JSON_DOCUMENT.split(text):
        if _CLTOP_JSON.search(document):
            yield snapshot_json.loads(document)
        elif snapshot_json.depth_and_balance(document)[0] > snapshot_json.DEEPEST:
            raise InputError(f"this JSON is damaged ({snapshot_json.TOO_DEEP}); get a whole copy of it")
        elif '"clpeak_version"' in document:
            yield from clpeak_files.read_json(document)
        else:
            yield from clinfo_json.read(document)


def _page_text(text: str) -> Iterator[Snapshot]:
    return iter(())


# A reader's stretch runs from a line that starts with its sign to the next sign of another reader.
READERS: dict[Reader, str] = {
    opencl_benchmark.read: opencl_benchmark.SIGN,
    hashcat.read: hashcat.SIGN,
    clinfo_text.read: clinfo_text.SIGN,
    clinfo_text.read_list: clinfo_text.LIST_SIGN,
    clinfo_raw.read: clinfo_raw.SIGN,
    clpeak_text.read: clpeak_text.SIGN,
    clpeak_files.read_xml: clpeak_files.XML_SIGN,
    darktable_log.read: darktable_log.SIGN,
    # rocminfo often follows AMD's clinfo in a post, and has some of its labels.
    _page_text: r"ROCk module |HSA (?:System Attributes|Agents)$|Agent \d+$",
    _read_json: r'\{\s?"',
}
_SIGNS = re.compile("^(?:" + "|".join(f"({sign})" for sign in READERS.values()) + ")", re.MULTILINE)


@dataclass
class _Machine:
    runs: list[Snapshot] = field(default_factory=list)
    darktable_text: list[str] = field(default_factory=list)
    unplaced: list[ErrorLine] = field(default_factory=list)  # these join the next run
    drivers: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)

    def accept(self, run: Snapshot) -> bool:
        """Adds a run, unless it contradicts an earlier one of its tool, as after a change of driver."""
        tool = ", ".join(run.tools)
        seen: dict[tuple[str, str], dict[str, str]] = {}
        for platform in run.platforms:
            drivers = {device.name: device.text("CL_DRIVER_VERSION") for device in platform.devices}
            seen.setdefault((tool, platform.name), {}).update(drivers)
        for key, drivers in seen.items():
            before = self.drivers.get(key, {})
            shared = drivers.keys() & before.keys()
            if any(drivers[name] != before[name] and drivers[name] and before[name] for name in shared):
                return False
            # Only clinfo lists every device; the other tools are often run on one at a time.
            if tool == "clinfo" and len(shared) < min(len(drivers), len(before)):
                return False
        for key, drivers in seen.items():
            self.drivers.setdefault(key, {}).update(drivers)
        self.runs.append(run)
        return True

    def snapshot(self) -> Snapshot:
        snapshot = add_timings(merge(self.runs), "".join(self.darktable_text))
        snapshot = _with_errors(snapshot, self.unplaced)
        transcripts = [one for run in (*self.runs, snapshot) for one in run.transcripts]
        note = _error_note([error for one in transcripts for error in one.errors])
        return replace(snapshot, notes=tuple(dict.fromkeys((*snapshot.notes, *note))))


def _with_errors(run: Snapshot, found: list[ErrorLine]) -> Snapshot:
    """A copy with the error lines that stood around a tool's output, where its reader never looked."""
    if not found:
        return run
    if not run.tools and not run.cltop_version:
        # All that some tools print where OpenCL does not start.
        if not (first := next((error for error in found if error.call), None)):
            return run
        tool = (
            "hashcat" if "()" in first.line else "AMD clinfo" if first.line.startswith("ERROR") else "clpeak"
        )
        none = first.code == "CL_PLATFORM_NOT_FOUND_KHR"
        run = replace(run, tools=(tool,), transcripts=(Transcript(tool=tool, lists_all=none),))
    *others, last = run.transcripts or (Transcript(tool="cltop", lists_all=True),)
    errors = (*last.errors, *dict.fromkeys(found))[:MOST_ERRORS]
    return replace(run, transcripts=(*others, replace(last, errors=errors)))


def _error_note(errors: list[ErrorLine]) -> list[str]:
    lines = list(dict.fromkeys(" ".join((error.line, *error.log[:1])) for error in errors))
    shown = "; ".join(line[:200].rstrip(".!") for line in lines[:5]) + "; …" * (len(lines) > 5)
    return [f"The output reports {counted(len(lines), 'error')}: {shown}."] if lines else []


def read_machines(text: str) -> list[Snapshot]:
    """What cleaned text describes: nothing, one machine, or the same machine before and after a change."""
    machines = [_Machine()]
    for read, stretch in _stretches(text):
        runs = list(read(stretch))
        if read is not report.read:  # which quotes errors that it has judged already
            errors = [error for run in runs for one in run.transcripts for error in one.errors]
            known = {line for error in errors for line in (error.line, *error.log)}
            machines[-1].unplaced += (error for error in error_lines(stretch) if error.line not in known)
        if runs:
            runs[0], machines[-1].unplaced = _with_errors(runs[0], machines[-1].unplaced), []
        for run in runs:
            if not machines[-1].accept(run):
                machines.append(_Machine())
                machines[-1].accept(run)
        if read is darktable_log.read:
            machines[-1].darktable_text.append(stretch)
    if len(machines) > 2:
        first = machines[0].snapshot()
        note = f"The file holds {len(machines)} different dumps and the first is shown; save each on its own."
        return [replace(first, notes=(*first.notes, note))]
    return [snapshot for machine in machines if (snapshot := machine.snapshot()).tools or machine.runs]


def _stretches(text: str) -> Iterator[tuple[Reader, str]]:
    start = 0
    for begin, end in report.spans(text):
        yield from _tool_stretches(text[start:begin])
        yield report.read, text[begin:end]
        start = end
    yield from _tool_stretches(text[start:])


def _tool_stretches(text: str) -> Iterator[tuple[Reader, str]]:
    readers: list[Reader] = [_page_text, *READERS]
    current, start = 0, 0
    for sign in _SIGNS.finditer(text):
        if sign.lastindex and sign.lastindex != current:
            yield readers[current], text[start : sign.start()]
            current, start = sign.lastindex, sign.start()
    yield readers[current], text[start:]
