"""`cltop list`"""

import click

from cltop.formats.snapshot_json import dumps
from cltop.present.listing import list_lines
from cltop.probe.machine import probe_machine

from .common import json_option, say, warn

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
    snapshot = probe_machine(thorough=False)
    if as_json:
        click.echo(dumps(snapshot))
    else:
        for line in list_lines(snapshot):
            say(line)
    if not snapshot.devices:
        warn(NO_DEVICE)
        raise SystemExit(1)
