"""`cltop list`"""

import click

from cltop.formats.snapshot_json import dumps
from cltop.machine.base import Machine
from cltop.present.listing import list_lines

from .common import json_option, own_up_to_bugs, say, warn
from .machines import on_each_machine

NO_DEVICE = "no OpenCL device found; run `cltop doctor` to learn why"


@click.command("list")
@json_option
def command(as_json: bool = False) -> None:
    """List platforms and devices, with the ids that -d takes.

    A line that starts with ! is a driver in trouble. Exits with 1 if there is no device.

    \b
    Examples:
      cltop list
      cltop list --json
    """
    on_each_machine(lambda machine: _list(machine, as_json), as_json=as_json)


def _list(machine: Machine, as_json: bool) -> int:
    snapshot = machine.snapshot(thorough=False)
    if as_json:
        click.echo(dumps(snapshot))
    else:
        for line in list_lines(snapshot):
            say(line)
    own_up_to_bugs(snapshot)
    if not snapshot.devices:
        warn(NO_DEVICE)
    return 0 if snapshot.devices else 1
