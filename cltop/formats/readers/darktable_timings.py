"""Reads the time of each module from the output of darktable -d perf."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from cltop.model import Device, Platform, Result, Snapshot, Stage

from .darktable_log import version_in
from .paste import canonical, split_lines, squeeze

BASELINE = "darktable on the CPU"

_TOOK = r"took (?P<seconds>\d{1,9}[.,]\d{3}) secs"
# Newer versions name the pipe before the module; older ones end the line with it.
_MODULE = re.compile(
    rf"\[dev_pixelpipe\] {_TOOK} \([^)]{{0,30}}\) (?:\[(?P<before>[^]]{{1,30}})\] )?"
    rf"processed [`']?(?P<name>.{{1,200}}?)' "
    r"on (?P<unit>[CG]PU)(?P<tiled> with tiling)?,[^[]{0,80}blended on [CG]PU(?: \[(?P<after>[^]]{1,30})\])?"
)
_START = re.compile(r"initing base buffer \[([^]]{1,30})\]")
_TOTAL = re.compile(rf"\[dev_process_(?P<pipe>\w{{1,20}})\] pixel pipeline (?:processing )?{_TOOK}")
_USING = re.compile(r"\[([^]]{1,30})\] using device (\d{1,4})")
_NUMBERED = re.compile(r"(?:\[opencl_init\]|profiling device) (\d{1,4}) \(?'(.{1,300})'")


class _Module(NamedTuple):
    ms: float
    on_cpu: bool
    tiled: bool = False


@dataclass
class _Pass:
    """One picture's way through one pipe."""

    pipe: str
    device: str = ""
    modules: dict[str, _Module] = field(default_factory=dict)
    total_ms: float | None = None
    _names: Counter[str] = field(default_factory=Counter)

    def add(self, name: str, module: _Module) -> None:
        self._names[name] += 1
        self.modules[name if self._names[name] == 1 else f"{name} ({self._names[name]})"] = module

    @property
    def on_cpu(self) -> bool:
        return all(module.on_cpu for module in self.modules.values())

    def rows(self) -> dict[str, _Module]:
        return self.modules | (
            {} if self.total_ms is None else {"total": _Module(self.total_ms, self.on_cpu)}
        )


def add_timings(snapshot: Snapshot, text: str) -> Snapshot:
    """The snapshot with the log's OpenCL pass, beside its CPU pass, on the device that ran it."""
    whole, loose = split_lines(text)
    lines = [squeeze(line) for line in whole + [loose] * loose.endswith(("]", ")"))]
    passes = [one for one in _passes(lines) if one.modules]
    if not passes:
        return snapshot
    shown = max(reversed(passes), key=_preference)
    cpu_passes = [
        one for one in reversed(passes) if one.on_cpu and not shown.on_cpu and one.pipe == shown.pipe
    ]
    baseline = max(cpu_passes, key=_preference, default=None)
    notes = list(snapshot.notes)
    if len(passes) > (2 if baseline else 1):
        notes.append(
            f"The darktable log times {len(passes)} passes; the last full {shown.pipe} pass is shown."
        )
    if any(one and one.total_ms is None for one in (shown, baseline)):
        notes.append("The darktable output is cut off: a pass ends before its total time.")
    snapshot, device = _owner(snapshot, shown)
    rows = _results(shown, baseline, next(filter(None, map(version_in, lines)), ""))
    tools = tuple(dict.fromkeys((*snapshot.tools, "darktable")))
    return replace(snapshot.with_results(device, rows), tools=tools, notes=tuple(notes))


def _preference(one: _Pass) -> tuple[int, ...]:
    return (
        one.pipe == "export",
        one.pipe == "full",
        not one.on_cpu,
        one.total_ms is not None,
        len(one.modules),
    )


def _pipe(name: str) -> str:
    name = name.partition("/")[0]
    return "full" if name == "image" else name


def _ms(found: re.Match[str]) -> float:
    return float(found["seconds"].replace(",", "").replace(".", ""))  # three decimals


def _passes(lines: list[str]) -> list[_Pass]:
    """The darkroom runs several pipes at once, so each has a pass of its own under way."""
    passes: list[_Pass] = []
    under_way: dict[str, _Pass] = {}
    names: dict[str, str] = {}
    using: dict[str, str] = {}
    for line in lines:
        if found := _MODULE.search(line):
            pipe = _pipe(found["before"] or found["after"] or "export")
            if pipe not in under_way:
                only = next(iter(names.values())) if len(names) == 1 else ""
                passes.append(under_way.setdefault(pipe, _Pass(pipe, names.get(using.get(pipe, ""), only))))
            under_way[pipe].add(
                found["name"], _Module(_ms(found), found["unit"] == "CPU", bool(found["tiled"]))
            )
        elif found := _START.search(line):
            under_way.pop(_pipe(found[1]), None)
        elif (found := _TOTAL.search(line)) and (ended := under_way.pop(_pipe(found["pipe"]), None)):
            ended.total_ms = _ms(found)
        elif found := _USING.search(line):
            using[_pipe(found[1])] = found[2]
        elif found := _NUMBERED.search(line):
            names[found[1]] = found[2]
            if "profiling" in line and passes:
                passes[-1].device = passes[-1].device or found[2]
    return passes


def _owner(snapshot: Snapshot, shown: _Pass) -> tuple[Snapshot, Device]:
    """The device that the pass ran on, added to the snapshot if it is not there."""
    wanted = canonical(shown.device)
    named = [
        device
        for platform in snapshot.platforms
        for device in platform.devices
        # Newer versions put the platform first, and may shorten the device's name.
        if wanted
        and (wanted == canonical(device.name) or canonical(platform.name + device.name).startswith(wanted))
    ]
    usable = [device for device in snapshot.devices if any(v.observed and v.usable for v in device.verdicts)]
    usable_ids = {device.id for device in usable}
    if named:
        return snapshot, max(named, key=lambda device: device.id in usable_ids)
    gpus = [device for device in snapshot.devices if device.kind == "GPU"]
    for candidates in (usable,) if wanted else (usable, gpus, snapshot.devices):
        if len(candidates) == 1:
            return snapshot, candidates[0]
    name = shown.device or (BASELINE if shown.on_cpu else "darktable's OpenCL device")
    device = Device(id=f"{len(snapshot.platforms)}:0", properties={"CL_DEVICE_NAME": name})
    return replace(snapshot, platforms=(*snapshot.platforms, Platform(devices=(device,)))), device


def _results(shown: _Pass, baseline: _Pass | None, version: str) -> Iterator[Result]:
    on_cpu = baseline.rows() if baseline else {}
    for name, module in shown.rows().items():
        yield Result(
            test="pipeline",
            variant=name,
            value=module.ms,  # 0 is under the millisecond that the log can show
            unit="ms",
            status="ok",
            tool="darktable",
            kernel_version=version,
            stage=Stage(
                baseline=BASELINE if baseline else "",
                baseline_ms=on_cpu[name].ms if name in on_cpu else None,
                tiled=module.tiled,
                on_cpu=module.on_cpu,
            ),
        )
