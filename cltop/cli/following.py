"""What `trace` and `check` share: starting a program, watching it, and saving what was seen."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cltop import system
from cltop.errors import InputError
from cltop.model import Snapshot
from cltop.text import plain_lines

from .common import warn
from .dashboard import has_terminal, show_dashboard

if TYPE_CHECKING:
    from cltop.output.output_file import OutputFile
    from cltop.output.output_folder import OutputFolder
    from cltop.present.blocks import Block
    from cltop.trace.launch import Launch
    from cltop.trace.run import Tracing

ENDING_SECONDS = 0.05  # for a program that got the same signal as the dashboard

live_option = click.option("--live", is_flag=True, help="Watch it in the dashboard.")


def program_argument(*, required: bool = True) -> Callable[[click.decorators.FC], click.decorators.FC]:
    metavar = "-- PROGRAM [ARGUMENT]..."
    return click.argument("program", nargs=-1, required=required, type=click.UNPROCESSED, metavar=metavar)


def refuse_the_impossible(*, live: bool) -> None:
    context = click.get_current_context()
    name = context.command.name
    if not system.IS_LINUX or sys.maxsize < 2**32:
        raise InputError(
            f"`{name}` works only on 64-bit Linux; `cltop open` shows a {name} that was made there"
        )
    if context.find_root().params.get("hosts"):
        raise InputError(f"--host cannot {name}; log in to that host and run `cltop {name}` there")
    if live and not has_terminal():
        raise InputError("--live needs a terminal; leave it out for a summary at the end")


def refuse_shared_names(outputs: Mapping[str, str | Path | None]) -> None:
    """`outputs` are by their option."""
    options: dict[str, str] = {}
    for option, name in outputs.items():
        if name and (other := options.setdefault(os.path.realpath(name), option)) != option:
            raise InputError(f"{other} and {option} name the same file or folder; give them a name each")


def output_file(
    name: str | None, format_name: str, force: bool, program: Sequence[str]
) -> "OutputFile | None":
    """A bad name is refused before the run, not after it."""
    if name is None:
        return None
    if name in ("-", ""):
        raise InputError("standard output is the program's; give the name of a file")
    _refuse_option_as_name(name)
    from cltop.output.output_file import SUFFIXES, OutputFile

    if SUFFIXES.get(Path(name).suffix.lower(), "json") != "json":  # other commands redact those
        raise InputError(
            f"{name} would hold JSON that is not redacted; end it in .json, and share it with `cltop report`"
        )
    file = OutputFile(Path(name), format_name, force, inputs=program)
    file.check()
    return file


def output_folder(path: Path | None, kind: str, force: bool) -> "OutputFolder | None":
    if path is None:
        return None
    _refuse_option_as_name(str(path))
    from cltop.output.output_folder import OutputFolder

    folder = OutputFolder(path, kind, force)
    folder.check()
    return folder


def _refuse_option_as_name(name: str) -> None:
    if name.startswith("--"):
        raise InputError(f"a name is missing in front of {name}; give the option its file or folder")


def started(launch: Callable[[], "Launch"]) -> "Launch":
    """Exits as a shell would if the program cannot be run."""
    from cltop.trace.launch import CannotRun

    try:
        return launch()
    except CannotRun as error:
        warn(str(error))
        raise SystemExit(error.status) from None


def watch(tracing: "Tracing", theme: str) -> None:
    """The dashboard, and after it all that the program has written and still writes."""
    launch = tracing.launch
    try:
        show_dashboard(theme=theme, tracing=tracing)
    finally:
        signal.alarm(0)  # after a hangup the dashboard sets one, and the run is still to be saved
        launch.signals.listen()
    assert launch.output
    launch.output.replay(_pass_through)
    if launch.exited.wait(ENDING_SECONDS):
        launch.output.drain()  # its last words may have waited behind the replay
    else:
        warn(f"{launch.name} is still running; Ctrl-C stops it")


def _pass_through(data: bytes) -> None:
    with suppress(OSError):
        while data:
            data = data[os.write(1, data) :]


def summarise(snapshot: Snapshot, blocks: Callable[..., Iterable["Block"]]) -> None:
    """On standard error. `blocks` is told to be `brief` for a terminal."""
    from cltop.present.layout import as_text

    width = None
    with suppress(OSError):
        width = os.get_terminal_size(2).columns or None
    lines = as_text(blocks(snapshot, brief=bool(width)), width)
    click.echo(plain_lines("\n".join(["", *lines])), err=True)
    for note in snapshot.notes:
        warn(note)


def save(snapshot: Snapshot, output: "OutputFile | None") -> bool:
    """In the history, and in `output`. Says whether that was written; one failure does not stop the other."""
    from cltop.formats.snapshot_json import dumps
    from cltop.store.history import SaveError, save_run

    saved = write(output, dumps(snapshot) + "\n", snapshot) if output else True
    try:
        if (kept := save_run(snapshot)) and not (output and saved):
            warn(f"saved; `cltop open {kept.stem}` shows it again")
    except SaveError as error:
        warn(str(error))
    return saved


def write(file: "OutputFile", text: str | Iterable[str], snapshot: Snapshot) -> bool:
    from cltop.output.output_file import figures_in

    try:
        file.write(text, private=True, figures=figures_in(snapshot))
    except InputError as error:
        warn(str(error))
        return False
    return True
