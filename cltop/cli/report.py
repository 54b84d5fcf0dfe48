"""`cltop report`: everything a bug report needs, without what identifies its author."""

from pathlib import Path

import click

from cltop.errors import InputError
from cltop.judge.assess import assessed
from cltop.machine.base import Machine
from cltop.model import Snapshot
from cltop.output.export import render
from cltop.output.output_file import SUFFIXES, OutputFile
from cltop.privacy.redact import redact
from cltop.store.history import load_runs
from cltop.store.timeline import with_saved_results

from .common import FILE, force_option, warn
from .machines import one_machine, with_latest_burns

FORMATS = {"markdown": "Markdown", "csv": "CSV", "json": "JSON"}


@click.command("report", short_help="Write a report for a bug tracker, as Markdown, CSV or JSON.")
@click.argument("file", type=FILE, required=False)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS)),
    help="By default what the name given to -o ends in, or else markdown.",
)
@click.option("-o", "--output", type=FILE, default="-", metavar="FILE", help="Write here, not to stdout.")
@force_option
def command(file: str | None, format_name: str | None, output: str, force: bool) -> None:
    """Describe this machine, or the one in FILE, for a bug tracker.

    The report opens with each card's identity, speed and latest burn. Then come the doctor's findings,
    the devices, the latest saved results, and the variables that affect devices.

    It holds only what cltop understood: no other line, name, address, private
    path or UUID, and none of a traced program's arguments. cltop opens it as it does any other file.

    \b
    Examples:
      cltop report -o report.md
      cltop report --format csv
      clinfo | cltop report -
    """
    if file and output == "-" and Path(file).suffix.lower() in SUFFIXES and not Path(file).exists():
        raise InputError(f"there is no file {file} to read; to write the report there, use -o {file}")
    path = Path(output)
    format_name = format_name or SUFFIXES.get(path.suffix.lower(), "markdown")
    target = OutputFile(path, format_name, force, [file])
    if output != "-":
        target.check()
    snapshot = _examined(one_machine(file, explains_errors=True, posted=True))
    text = render(redact(snapshot) if format_name == "json" else snapshot, format_name)
    if output == "-":
        click.echo(text.encode(), nl=False)
    else:
        target.write(text)
        is_named = SUFFIXES.get(path.suffix.lower()) == format_name
        warn(f"wrote {path.name}" + ("" if is_named else f" as {FORMATS[format_name]}"))


def _examined(machine: Machine) -> Snapshot:
    snapshot = with_latest_burns(machine, machine.snapshot())
    if not machine.live:
        return machine.examined(snapshot)
    warn("examining the machine; each device builds and runs a few small kernels")
    return machine.examined(assessed(with_saved_results(snapshot, load_runs())))
