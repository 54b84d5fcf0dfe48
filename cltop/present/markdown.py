"""A snapshot as a report for a bug tracker: the answers first, the long lists folded."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import indent

from cltop import __version__
from cltop.formats.snapshot_json import embed
from cltop.model import Described, Device, Platform, Result, Snapshot
from cltop.present import diagnosis as doctor
from cltop.text import counted, plain

from . import results as bench
from .blocks import Heading
from .burn import burn_blocks
from .caches import cache_blocks
from .details import stage_blocks
from .markdown_syntax import as_markdown, bullets, escaped, fenced, folded, table
from .properties import rows
from .scorecard import peak_tests, scorecard_blocks
from .values import show_value

_DEVICE_COLUMNS = {
    "Name": "CL_DEVICE_NAME",
    "Type": "CL_DEVICE_TYPE",
    "Driver": "CL_DRIVER_VERSION",
    "Compute units": "CL_DEVICE_MAX_COMPUTE_UNITS",
    "Memory": "CL_DEVICE_GLOBAL_MEM_SIZE",
}

LONGEST_POST = 65_000  # characters that GitHub takes; without the data, cltop reads the report's text

Blocks = Iterator[str]


def to_markdown(snapshot: Snapshot) -> str:
    blocks = [*_overview(snapshot), *_findings(snapshot)]
    for device in snapshot.devices:
        blocks += _device(device)
    blocks += _set_up(snapshot)
    blocks.append("User names, host names, home paths, UUIDs and serial numbers are left out of this report.")
    report = "\n\n".join(filter(None, blocks)) + "\n"
    data = folded("The same as data, which cltop opens", fenced(embed(snapshot), "json"))
    return f"{report}\n{data}\n" if len(report) + len(data) < LONGEST_POST else report


def _overview(snapshot: Snapshot) -> Blocks:
    yield "## OpenCL report"
    facts = [f"Made by cltop {__version__}"]
    facts += [f"From the output of {', '.join(snapshot.tools)}"] if set(snapshot.tools) - {"cltop"} else []
    facts += [f"Date: {snapshot.created}"] if snapshot.created else []
    facts += [
        f"{'OS' if name == 'os' else name.capitalize()}: {value}" for name, value in snapshot.system.items()
    ]
    if snapshot.findings or any(device.checks or device.verdicts for device in snapshot.devices):
        facts.append(f"Doctor: {' '.join(doctor.headline(snapshot))}")
    apps = dict.fromkeys(verdict.app for device in snapshot.devices for verdict in device.verdicts)
    yield bullets([*facts, *(doctor.app_summary(snapshot, app) for app in apps), *snapshot.notes])
    devices = [
        (
            d.id,
            _name(p),
            *(show_value(n, d.properties[n]) if n in d.properties else "" for n in _DEVICE_COLUMNS.values()),
        )
        for p in snapshot.platforms
        for d in p.devices
    ]
    yield table(("Id", "Platform", *_DEVICE_COLUMNS), devices) if devices else "No OpenCL device."


def _name(platform: Platform) -> str:
    return f"{platform.name} (bundled with cltop)" if platform.bundled else platform.name


def _findings(snapshot: Snapshot) -> Blocks:
    if snapshot.findings:
        yield "### Findings"
    for finding in snapshot.findings:
        where = f", device {finding.device}" if finding.device else ""
        about = escaped(f"({finding.code}{where}): {finding.message}")
        yield f"**{finding.severity.capitalize()}** {about}"
        if finding.fix:
            yield from ("Fix:", fenced(finding.fix))
        if finding.evidence:
            yield folded("Evidence", fenced("\n".join(finding.evidence)))


def _device(device: Device) -> Blocks:
    yield f"### {escaped(f'Device {device.id}: {device.name}')}"
    items = [
        bullets(f"{doctor.check_title(check)}: {doctor.check_outcome(check)}" for check in device.checks)
    ]
    for verdict in device.verdicts:
        items += [
            bullets([doctor.verdict_title(verdict)]),
            indent(bullets(doctor.verdict_lines(verdict)), "  "),
        ]
    yield "\n".join(filter(None, items))
    for check in device.checks:
        if check.log:
            yield folded("Log of a check", fenced(f"{doctor.check_title(check)}:\n{check.log}"))
    yield from _peaks(device)
    yield as_markdown(stage_blocks(device))
    if device.burn:
        yield as_markdown([Heading("Burn-in"), *burn_blocks(device.burn)])
    yield _properties(device)


def _peaks(device: Device) -> Blocks:
    """The scorecard and every fault in the open; all the rows folded."""
    results = [row for rows in peak_tests(device) for row in rows]
    yield as_markdown(scorecard_blocks(device))
    beside_figures = [row for rows in peak_tests(device) if bench.headline(device, rows) for row in rows]
    yield bullets(
        f"{r.test} {r.variant}: {bench.value_text(r)}" for r in beside_figures if r.status in bench.FAULTS
    )
    yield as_markdown([*cache_blocks(device), *bench.note_blocks(results)])
    if results:
        yield folded(f"All {counted(len(results), 'result')}", _results_table(results))
    for traceback in filter(None, dict.fromkeys(map(bench.traceback_of, device.results))):
        yield folded("A bug in cltop", fenced(traceback))


def _results_table(results: list[Result]) -> str:
    words = bench.value_text, bench.spread_text, bench.share_text
    lines = [
        (bench.title(row.test), row.variant, *(word(row) for word in words), row.tool) for row in results
    ]
    return table(("Test", "Variant", "Result", "Spread", "Share", "Tool"), lines)


def _set_up(snapshot: Snapshot) -> Blocks:
    yield "### Platforms and drivers"
    if snapshot.variables:
        yield "Variables that hide, rename or redirect devices:"
        yield fenced("\n".join(plain(f"{name}={value}") for name, value in snapshot.variables.items()))
    if snapshot.drivers:
        drivers = [
            (d.file, d.library, f"{d.status}: {d.reason}" if d.reason else d.status) for d in snapshot.drivers
        ]
        yield table(("Driver", "Library", "Status"), drivers)
    for driver in snapshot.drivers:
        if driver.log:
            yield folded("What a driver printed", fenced(f"{driver.file}:\n{driver.log}"))
    if seen := doctor.loader_lines(snapshot):
        yield from ("Applications see:", bullets(seen))
    for platform in snapshot.platforms:
        yield escaped(f"Platform {_name(platform)}, with {counted(len(platform.devices), 'device')}:")
        yield _properties(platform)
    if snapshot.loader and (properties := _properties(snapshot.loader)):
        yield from ("ICD loader:", properties)
        if snapshot.loader.log:
            yield folded("What the drivers printed together", fenced(snapshot.loader.log))


def _properties(described: Described) -> str:
    """As fenced text, not tables: that is shorter, and trackers limit a report's length."""
    lines = []
    for group, members in groupby(rows(described), lambda row: row.group):
        lines += [
            f"[{group}]",
            *(f"{row.label}: {row.value}" if row.value else row.label for row in members),
            "",
        ]
    return folded("Properties", fenced("\n".join(lines))) if lines else ""
