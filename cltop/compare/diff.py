"""What changed from A to B. Field names are the keys of `cltop diff --json`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from cltop.errors import InputError
from cltop.model import Device, Platform, Snapshot
from cltop.opencl.matching import Pair, match_devices
from cltop.opencl.naming import known_name
from cltop.suite.catalogue import DEFAULT, SPECIFICATION
from cltop.text import counted

from .caveats import caveats
from .checks import CheckChange, all_checks, compare_checks, lost_checks
from .noise import Setting
from .properties import Changes, compare_properties
from .results import ResultChange, compare_best, compare_results
from .trace_results import all_results, trace_results
from .traces import compare_kernels, compare_runs


class Named(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    platform: str


class DeviceComparison(Struct, frozen=True, kw_only=True):
    a: Named
    b: Named
    changes: Changes
    results: tuple[ResultChange, ...]
    checks: tuple[CheckChange, ...] = ()
    checks_lost: tuple[str, ...] = ()
    best: tuple[ResultChange, ...] = ()  # each test's best figure on each side
    same_device: bool = True  # else the two are compared only because each is alone on its side
    alike: bool = True  # one device, one driver's platform and one tool: so the rows and properties line up

    @property
    def counted_results(self) -> tuple[ResultChange, ...]:
        """The rows; and the best figures of a test whose sides share no row, as two quick runs may not."""
        shared = {row.test for row in self.results if row.ratio}
        return (*self.results, *(row for row in self.best if row.test not in shared))


class PlatformComparison(Struct, frozen=True, kw_only=True):
    a: str
    b: str
    changes: Changes


class LoneDevice(Named, frozen=True, kw_only=True):
    figures: int  # how many of its results are ok
    checks: int = 0  # and of its checks
    wrong: int = 0  # and how many of its results and checks gave a wrong answer


class Comparison(Struct, frozen=True, kw_only=True):
    devices: tuple[DeviceComparison, ...] = ()
    devices_gained: tuple[LoneDevice, ...] = ()
    devices_lost: tuple[LoneDevice, ...] = ()
    platforms: tuple[PlatformComparison, ...] = ()
    platforms_gained: tuple[str, ...] = ()
    platforms_lost: tuple[str, ...] = ()
    loader: Changes = Changes()
    notes: tuple[str, ...] = ()
    source_notes: tuple[str, ...] = ()  # those of the notes that a side brought along
    hosts: tuple[str, str] = ("", "")  # the label of each side that was reached through --host
    program: tuple[ResultChange, ...] = ()  # of two traces: the run as a whole
    unmeasured: str = ""  # the side that lacks all the figures that the other asks about

    @property
    def changes(self) -> tuple[Changes, ...]:
        return (*(p.changes for p in self.platforms), *(d.changes for d in self.devices), self.loader)

    @property
    def results(self) -> tuple[ResultChange, ...]:
        return tuple(row for device in self.devices for row in device.counted_results)

    @property
    def is_untimed(self) -> bool:
        return bool(self.program) and not any(row.ratio for row in self.results)

    @property
    def checks(self) -> tuple[CheckChange, ...]:
        return tuple(check for device in self.devices for check in device.checks)


def compare_snapshots(a: Snapshot, b: Snapshot) -> Comparison:
    """Two machines, or one at two times. Sides of one device each are compared whatever the devices are."""
    pairs = match_devices(a, b)
    if not pairs and len(a.devices) == len(b.devices) == 1:
        return _compare_pairs(a, b, [(a.devices[0], b.devices[0])], same_device=False)
    old, new = (max(filter(_has_figures, side.devices), key=_fp32, default=None) for side in (a, b))
    if not (old and new) or any(all(map(_has_figures, pair)) for pair in pairs):
        return _compare_pairs(a, b, pairs, same_device=True)
    # Seen alone, one of two identical cards could not be told from the other.
    are_siblings = any(
        (one is old and other in b.platform_of(new).devices)
        or (other is new and one in a.platform_of(old).devices)
        for one, other in pairs
    )
    a, b = narrowed(a, old), narrowed(b, new)
    return _compare_pairs(a, b, [(old, new)], same_device=not are_siblings and bool(match_devices(a, b)))


def _compare_pairs(a: Snapshot, b: Snapshot, pairs: Sequence[Pair], *, same_device: bool) -> Comparison:
    homes_a, homes_b = ({d.key: p for p in side.platforms for d in p.devices} for side in (a, b))
    changes = partial(
        compare_properties,
        same_questions=a.tools == b.tools == ("cltop",) and a.cltop_version == b.cltop_version,
        whole_megabytes=any("darktable" in side.tools and "clinfo" not in side.tools for side in (a, b)),
    )

    def compared(old: Device, new: Device) -> DeviceComparison:
        homes = homes_a[old.key], homes_b[new.key]
        same_processor = old.is_cpu and new.is_cpu and known_name(old) == known_name(new)
        setting = Setting(same_device=same_device, on_processor=old.is_cpu, same_processor=same_processor)
        results = (
            *compare_results(old.results, new.results, setting),
            *compare_kernels(old, new, setting),
        )
        best = compare_best(old.results, new.results, setting)
        if SPECIFICATION in a.tools + b.tools:  # which is of no one vector width
            results = best
        checks = all_checks(old), all_checks(new)
        one_tool = all(row.a and row.b and row.a.tool == row.b.tool for row in best)
        return DeviceComparison(
            a=Named(id=old.id, name=old.name, platform=homes[0].name),
            b=Named(id=new.id, name=new.name, platform=homes[1].name),
            changes=Changes() if SPECIFICATION in a.tools + b.tools else changes(old, new),
            results=results,
            checks=compare_checks(*checks),
            checks_lost=lost_checks(*checks),
            best=best,
            same_device=setting.same_device,
            alike=setting.same_device and one_tool and homes[0].name == homes[1].name,
        )

    devices = tuple(compared(old, new) for old, new in pairs)
    platforms, lost, gained = _match_platforms(a, b, [(homes_a[x.key], homes_b[y.key]) for x, y in pairs])
    lost, gained = _in_sight(lost, b), _in_sight(gained, a)
    comparison = Comparison(
        hosts=(a.host, b.host),
        program=compare_runs(a, b),
        unmeasured=_unmeasured(a, b),
        devices=devices,
        devices_lost=_lone_devices(_in_sight(a.platforms, b), [old for old, _ in pairs]),
        devices_gained=_lone_devices(_in_sight(b.platforms, a), [new for _, new in pairs]),
        platforms=tuple(
            PlatformComparison(a=old.name, b=new.name, changes=changes(old, new)) for old, new in platforms
        ),
        platforms_lost=tuple(platform.name for platform in lost),
        platforms_gained=tuple(platform.name for platform in gained),
        loader=compare_properties(a.loader, b.loader) if a.loader and b.loader else Changes(),
    )
    brought = tuple(f"{label}: {note}" for label, side in (("A", a), ("B", b)) for note in side.notes)
    return replace(comparison, notes=(*brought, *_notes(a, b, comparison)), source_notes=brought)


def _has_figures(device: Device) -> bool:
    """Of the kind that `cltop bench` measures by default."""
    return any(row.value and row.test in DEFAULT for row in device.results)


def _fp32(device: Device) -> float:
    return max((row.value or 0 for row in device.results if row.test == "fp32"), default=0)


def narrowed(snapshot: Snapshot, device: Device) -> Snapshot:
    """The snapshot without all that is not about `device`."""
    return replace(snapshot.only([device]), drivers=(), loader=None)


def with_tests(a: Snapshot, b: Snapshot, tests: Sequence[str], *, gated: bool) -> tuple[Snapshot, Snapshot]:
    """Both sides with the results of `tests` alone. A gate can judge only those that A has."""
    devices, lacks = (a.devices, "A has no") if gated else (a.devices + b.devices, "neither side has")
    known = dict.fromkeys(row.test for device in devices for row in all_results(device))
    for test in tests:
        if test not in known:
            choice = f"choose from {', '.join(known)}" if known else "`cltop bench` makes some"
            raise InputError(f"{lacks} results of the test {test!r}: {choice}")

    def kept(device: Device) -> Device:
        trace = device.trace if any(row.test in tests for row in trace_results(device)) else None
        return replace(device, results=tuple(r for r in device.results if r.test in tests), trace=trace)

    return a.with_each(kept), b.with_each(kept)


def _unmeasured(a: Snapshot, b: Snapshot) -> str:
    """Figures are the question where a side has little else, and where a later run has lost them all."""
    in_a, in_b = (any(map(_has_figures, side.devices)) for side in (a, b))
    if in_a and not in_b and (_only_measures(a) or "cltop" in b.tools):
        return "B"
    return "A" if in_b and not in_a and _only_measures(b) else ""


def _only_measures(side: Snapshot) -> bool:
    return bool(side.tools) and not {"cltop", "clinfo"} & set(side.tools)


def _in_sight(platforms: Sequence[Platform], other: Snapshot) -> list[Platform]:
    """No other tool sees cltop's own driver, so that is neither lost nor gained."""
    return [platform for platform in platforms if not platform.bundled or "cltop" in other.tools]


def _lone_devices(platforms: Sequence[Platform], matched: Sequence[Device]) -> tuple[LoneDevice, ...]:
    keys = {device.key for device in matched}
    return tuple(
        LoneDevice(
            id=d.id,
            name=d.name,
            platform=p.name,
            figures=sum(r.status == "ok" for r in all_results(d)),
            checks=sum(check.status == "ok" for check in all_checks(d)),
            wrong=([r.status for r in d.results] + [c.status for c in all_checks(d)]).count("wrong"),
        )
        for p in platforms
        for d in p.devices
        if d.key not in keys
    )


def _match_platforms(
    a: Snapshot, b: Snapshot, by_device: list[tuple[Platform, Platform]]
) -> tuple[list[tuple[Platform, Platform]], list[Platform], list[Platform]]:
    """Pairs, lost and gained. Platforms follow their devices; the rest go by name."""
    pairs = list({(id(old), id(new)): (old, new) for old, new in by_device}.values())
    paired_a, paired_b = {id(old) for old, _ in pairs}, {id(new) for _, new in pairs}
    spare = defaultdict(list)
    for platform in b.platforms:
        if id(platform) not in paired_b:
            spare[platform.name, platform.bundled].append(platform)
    lost = []
    for platform in a.platforms:
        if id(platform) in paired_a:
            continue
        if namesakes := spare[platform.name, platform.bundled]:
            pairs.append((platform, namesakes.pop(0)))
        else:
            lost.append(platform)
    return pairs, lost, [platform for namesakes in spare.values() for platform in namesakes]


def _notes(a: Snapshot, b: Snapshot, comparison: Comparison) -> Iterator[str]:
    for label, side in (("A", a), ("B", b)):
        if side.host:
            yield f"{label} is on the host {side.host}."
        if side.traced:
            yield from (f"{label}: {missed.message}" for missed in side.traced.missed)
        for driver in side.drivers:
            if driver.broken:
                yield f"{label}: the driver {driver.file} gave no devices ({driver.reason or driver.status})."
    yield from caveats(comparison.results)
    if any(device.best and not device.alike for device in comparison.devices):
        return  # the figures are what was asked about
    if silent := sum(len(changes.not_compared) for changes in comparison.changes):
        tools = [" and ".join(side.tools) for side in (a, b)]
        why = f" (A is from {tools[0]}, B from {tools[1]})" if all(tools) and tools[0] != tools[1] else ""
        yield f"Not compared: {counted(silent, 'property')} that only one side reports{why}."
