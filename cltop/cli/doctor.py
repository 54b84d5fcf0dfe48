"""`cltop doctor`."""

import sys

import click
from msgspec.structs import replace

from cltop.cli.bare_words import by_meaning, names_a_device, only, unless_a_file, words_argument
from cltop.cli.common import OneOf, device_option, json_option, pick_devices, say, warn
from cltop.cli.machines import on_each_machine, with_latest_burns
from cltop.cli.table import say_blocks
from cltop.doctor.apps import APPS
from cltop.doctor.examine import examine_file
from cltop.doctor.outcome import app_outcome
from cltop.doctor.precedence import split_for
from cltop.formats.snapshot_json import dumps
from cltop.machine.base import Machine
from cltop.model import Device, Snapshot
from cltop.present import diagnosis as display
from cltop.present.doctor import doctor_blocks
from cltop.text import counted


@click.command("doctor")
@words_argument("[FILE] [APPLICATION] [DEVICE]...")
@click.option(
    "--app",
    type=OneOf(list(APPS), "For any other, run `cltop doctor`, and then `cltop trace -- PROGRAM`."),
    help="Answer for this application alone.",
)
@device_option
@click.option("-v", "--verbose", is_flag=True, help="Add every note, check and verdict.")
@click.option("--reply", is_flag=True, help="Print a short reply for a forum, with nothing personal in it.")
@json_option
def command(
    words: tuple[str, ...],
    app: str | None,
    device_ids: tuple[str, ...],
    verbose: bool,
    reply: bool,
    as_json: bool,
) -> None:
    """Explain why OpenCL does not work, and how to fix it.

    Examines this machine, or the output in FILE, and changes nothing. One line of an error is
    enough. It judges darktable, hashcat and ffmpeg where they are installed, in FILE, or named
    with --app. Exits with 1 if there is an error. With --app, that application's answer decides.

    \b
    Examples:
      cltop doctor
      cltop doctor --app darktable
      clinfo | cltop doctor -
      cltop doctor --reply post.txt
    """
    apps, devices, files = by_meaning(words, unless_a_file(lambda word: word.lower() in APPS), names_a_device)
    file, app = only("file", *files), only("application", app, *map(str.lower, apps))
    device_ids += devices
    if reply and (as_json or verbose):
        raise click.UsageError("--reply is a short form of its own; leave out --json and --verbose")

    def answer(machine: Machine) -> int:
        snapshot = _examined(machine, app, device_ids)
        if as_json:
            click.echo(dumps(snapshot))
        elif reply:
            from cltop.present.reply import forum_reply

            say(forum_reply(snapshot, app))
        else:
            say_blocks(
                doctor_blocks(snapshot, snapshot.devices, app, rest_behind="" if verbose else "--verbose")
            )
        return _exit_code(snapshot, app)

    on_each_machine(answer, file, as_json=as_json, explains_errors=True, posted=reply)


def _examined(machine: Machine, app: str | None, device_ids: tuple[str, ...]) -> Snapshot:
    snapshot = with_latest_burns(machine, machine.snapshot())
    devices = pick_devices(snapshot, device_ids)
    apps = (app,) if app else None
    if not machine.live:
        return _narrow(examine_file(snapshot, apps), devices if device_ids else (), app)
    if devices and sys.stderr.isatty():
        warn(f"checking {counted(len(devices), 'device')}…")
    return _narrow(machine.examined(snapshot, devices, apps), devices if device_ids else (), app)


def _exit_code(snapshot: Snapshot, app: str | None) -> int:
    if app is None:
        return int(display.has_errors(snapshot))
    outcome = app_outcome(snapshot, app)
    return int(not outcome.usable or (not outcome.observed and display.has_errors(snapshot)))


def _narrow(snapshot: Snapshot, devices: tuple[Device, ...], app: str | None) -> Snapshot:
    if ids := [device.id for device in devices]:
        findings = tuple(finding for finding in snapshot.findings if finding.device in ("", *ids))
        snapshot = replace(snapshot.only(devices), findings=findings)
    if app is None:
        return snapshot
    bearing, apart = split_for(snapshot, app)
    snapshot = replace(snapshot, findings=(*bearing, *(finding for finding in apart if not finding.app)))
    for device in snapshot.devices:
        verdicts = tuple(verdict for verdict in device.verdicts if verdict.app == app)
        snapshot = snapshot.with_device(replace(device, verdicts=verdicts))
    return snapshot
