"""`cltop relay`, which `--host` starts on the other side."""

import click

from cltop.machine.relay import Relay


@click.command("relay", hidden=True)
def command() -> None:
    """Answer another cltop on standard input and output. It is for --host, not for people."""
    Relay().run()
