"""`cltop list`"""

import click
from msgspec.structs import replace

from cltop.formats.snapshot_json import dumps
from cltop.machine.base import Machine
from cltop.present.listing import list_lines

from .bare_words import words_argument
from .common import device_option, json_option, own_up_to_bugs, pick_devices, say, warn
from .machines import on_each_machine

NO_DEVICE = "no OpenCL device found; run `cltop doctor` to learn why"


@click.command("list")
@words_argument("[DEVICE]...")
@device_option
@json_option
def command(words: tuple[str, ...], device_ids: tuple[str, ...], as_json: bool) -> None:
    """List platforms and devices, with the ids that -d takes.

    A line that starts with ! is a driver in trouble. Exits with 1 if there is no device.

    \b
    Examples:
      cltop list
      cltop list gpu
      cltop list --json
    """
    on_each_machine(lambda machine: _list(machine, device_ids + words, as_json), as_json=as_json)


def _list(machine: Machine, device_ids: tuple[str, ...], as_json: bool) -> int:
    snapshot = machine.snapshot(thorough=False)
    if device_ids:
        snapshot = replace(snapshot.only(pick_devices(snapshot, device_ids)), loader=None)
    if as_json:
        click.echo(dumps(snapshot))
    else:
        for line in list_lines(snapshot):
            say(line)
    own_up_to_bugs(snapshot)
    if not snapshot.devices:
        warn(NO_DEVICE)
    return 0 if snapshot.devices else 1
