"""`cltop history`: past runs, and a device's results over time."""

import json
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from cltop.errors import InputError
from cltop.model import Device, Snapshot
from cltop.present import history as display
from cltop.present.blocks import Heading, Prose
from cltop.store.history import NO_HOME, History, SavedRun, history_folder, load_runs
from cltop.store.timeline import RECENT_RUNS, Timeline, measured_devices, timeline
from cltop.text import plain

from .common import device_option, json_option, say, warn
from .table import say_blocks


@click.command("history", short_help="List past runs, or a device's results over time.")
@device_option
@click.option("--test", "tests", metavar="NAME", multiple=True, help="Show this test run by run. Repeatable.")
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), default=RECENT_RUNS, show_default=True, help="How many runs."
)
@json_option
def command(device_ids: tuple[str, ...], tests: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List the saved benchmark runs, newest first.

    With -d or --test, show results over time and driver versions. An id that this
    machine does not have now means the device that had it in the newest run.

    \b
    Examples:
      cltop history
      cltop history -d 0:0
      cltop history -d 0:0 --test fp32
    """
    history = load_runs()
    _check_tests(history, tests)
    document: dict[str, Any] = {"folder": history_folder() or ""}
    if not document["folder"]:
        warn(f"runs are not in the history: {NO_HOME}")
    damaged = list(history.damaged)
    if device_ids or tests:
        devices = _find_devices(history, device_ids) if device_ids else measured_devices(history)
        timelines = [timeline(history, snapshot, device, tests, limit) for snapshot, device in devices]
        document["devices"] = timelines = [found for found in timelines if found.series or device_ids]
        damaged += [file for found in timelines for file in found.damaged]
    else:
        document |= {
            "runs": list(map(_run_json, history.runs[:limit])),
            "older_runs": len(history.runs[limit:]),
        }
    for file in dict.fromkeys(damaged):
        warn(plain(file.message))
    if as_json:
        document["damaged"] = list(dict.fromkeys(damaged))
        click.echo(json.dumps(msgspec.to_builtins(document, enc_hook=str), indent=2))
    elif not history.runs:
        say(display.NO_RUNS)
    elif device_ids or tests:
        _show_timelines(timelines, by_run=bool(tests))
    else:
        kept = Prose(f"Kept in {document['folder']}. Compare one with `cltop diff RUN now`.")
        say_blocks(
            [
                display.runs_table(history.runs[:limit]),
                *display.older_runs(len(history.runs[limit:])),
                Prose(),
                kept,
            ]
        )


def _check_tests(history: History, tests: Sequence[str]) -> None:
    known = dict.fromkeys(test for run in history.runs for names in run.tests.values() for test in names)
    for test in tests:
        if known and test not in known:
            raise InputError(f"no saved run has the test {test!r}: choose from {', '.join(known)}")


def _find_devices(history: History, device_ids: Sequence[str]) -> list[tuple[Snapshot, Device]]:
    if not history.runs:
        return []
    from cltop.probe.machine import probe_machine

    snapshots = [probe_machine(thorough=False), *(run.outline for run in history.runs)]
    by_id = {device.id: (snapshot, device) for snapshot in reversed(snapshots) for device in snapshot.devices}
    for device_id in device_ids:
        if device_id not in by_id:
            raise InputError(f"no device has or had the id {device_id!r}; `cltop history` lists them")
    return [by_id[device_id] for device_id in dict.fromkeys(device_ids)]


def _run_json(run: SavedRun) -> dict[str, Any]:
    devices = [
        {"id": d.id, "name": d.name, "driver_version": d.text("CL_DRIVER_VERSION"), "tests": run.tests[d.id]}
        for d in run.outline.devices
        if d.id in run.tests
    ]
    return {
        "name": run.name,
        "path": run.path,
        "created": run.created,
        "statuses": run.statuses,
        "devices": devices,
    }


def _show_timelines(timelines: Sequence[Timeline], *, by_run: bool) -> None:
    if not timelines:
        say("Every saved run of this test was cancelled.")
    for index, found in enumerate(timelines):
        title = Heading(f"{found.device} on {found.platform}", found.host)
        say_blocks([*[Prose()] * bool(index), title, *display.timeline_blocks(found, by_run=by_run)])
