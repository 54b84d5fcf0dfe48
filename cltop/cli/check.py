"""`cltop check`: which of another program's kernels goes wrong."""

import re
import shlex
import signal
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cltop.errors import InputError
from cltop.model.trace import STOPS

from . import following
from .bare_words import is_data
from .common import (
    FILE,
    PATH,
    cancel_on_interrupt,
    device_option,
    force_option,
    own_up,
    parse_size,
    pick_devices,
    warn,
)
from .dashboard import theme_option

if TYPE_CHECKING:
    from cltop.check.run import Inspection
    from cltop.model import Device
    from cltop.replay.opinion import Progress
    from cltop.replay.seats import Seats

FIRST_PROGRESS_SECONDS, LONGEST_PROGRESS_SECONDS = 5, 60
TICK_SECONDS = 0.5
NO_REFERENCE = "none"


def _kernel_names(
    context: click.Context, parameter: click.Parameter, names: tuple[str, ...]
) -> tuple[str, ...]:
    for name in names:
        if not re.fullmatch(r"[\w$.]+", name):
            raise click.BadParameter(f"{name!r} is not a kernel's name; give one whole name to each --kernel")
    return tuple(dict.fromkeys(names))


@click.command(
    "check",
    short_help="Find the kernel of a program that goes wrong.",
    context_settings={"allow_interspersed_args": False},
)
@click.option("--all", "every_launch", is_flag=True, help="Check every launch, not a sample.")
@click.option(
    "--kernel",
    "kernels",
    metavar="NAME",
    multiple=True,
    callback=_kernel_names,
    help="Only this one. Repeatable.",
)
@click.option(
    "--memory-limit", metavar="SIZE", callback=parse_size, help="For the copies of one launch; by default 1G."
)
@click.option(
    "--reference", metavar="P:D", help="Compare with this device, not with the best at hand; or with `none`."
)
@click.option(
    "--reproducer",
    type=PATH,
    metavar="DIR",
    help="Write the first finding as a script, with the program's data.",
)
@click.option("--photo", type=PATH, metavar="FILE", help="Check darktable's export of it, and no PROGRAM.")
@click.option(
    "--pictures", type=PATH, metavar="DIR", help="Keep that export's pictures and their difference."
)
@device_option
@following.live_option
@click.option("-o", "--output", type=FILE, metavar="FILE", help="Save the check as a snapshot.")
@force_option
@theme_option
@following.program_argument(required=False)
def command(
    every_launch: bool,
    kernels: tuple[str, ...],
    memory_limit: int | None,
    reference: str | None,
    reproducer: Path | None,
    photo: Path | None,
    pictures: Path | None,
    device_ids: tuple[str, ...],
    live: bool,
    output: str | None,
    force: bool,
    theme: str,
    program: tuple[str, ...],
) -> None:
    """Run PROGRAM, and name the kernels that crash, race, overrun, read unwritten memory or make NaN.

    The program needs no change. Each kernel's launches 1, 2, 4, 8 and so on are checked, and each
    new size. They are then run again on another driver, to find those that a driver or a build flag gets
    wrong. The summary goes to standard error, and into the history without any of the program's data.

    Exits with 1 for a fault; with 3 if nothing was checked, a doubt remains or the program failed.

    \b
    Examples:
      cltop check -- python sim.py
      cltop check --photo IMG_0042.CR3
      cltop check --all --kernel smooth -o check.json -- python sim.py
    """
    if photo and (program or live):
        raise click.UsageError(
            "--photo takes one photo and runs darktable itself; leave out PROGRAM and --live"
        )
    if program and is_data(program[0]):
        name = shlex.quote(program[0])
        raise click.UsageError(f"{name} is no program; for a photo, run `cltop check --photo {name}`")
    if program and device_ids:
        raise click.UsageError("-d goes only with --photo: a program picks its device by its own settings")
    if not photo and (pictures or not program):
        raise click.UsageError("give -- PROGRAM, or --photo FILE; --pictures and -d go only with --photo")
    following.refuse_the_impossible(live=live)
    from cltop.trace.checks import BUDGET, Checking
    from cltop.trace.launch import Launch

    file = following.output_file(output, "json", force, program or (str(photo),))
    following.refuse_shared_names({"-o": output, "--reproducer": reproducer, "--pictures": pictures})
    case = following.output_folder(reproducer, "reproducer", force)
    compares = (reference or "").lower() != NO_REFERENCE
    chosen = chosen_reference(reference) if compares and reference is not None else None
    checking = Checking(
        every_launch, kernels, memory_limit or BUDGET, for_replay=compares, for_alarms=bool(case)
    )
    if photo:
        from .check_photo import PhotoCheck, check_photo

        pictures_folder = following.output_folder(pictures, "pictures", force)
        raise SystemExit(
            check_photo(PhotoCheck(photo, checking, chosen, file, pictures_folder, case), device_ids)
        )
    with closing(following.started(partial(Launch, program, checking=checking, own_terminal=live))) as launch:
        import cltop.present.layout  # noqa: F401 (loads while the program runs, not after it)
        from cltop.check.needs import verdict_of
        from cltop.check.run import Inspection
        from cltop.present.check import summary_blocks

        inspection = Inspection(launch, checking)
        if live:
            following.watch(inspection, theme)
        stops = _await_the_end(inspection)
        if compares:
            compare(inspection, chosen, skip=bool(stops - {signal.SIGINT}))
        snapshot = inspection.snapshot()
        following.summarise(snapshot, partial(summary_blocks, values=inspection.values()))
        saved = following.save(snapshot, file)
        if case and snapshot.checked:
            from .check_reproducer import first_finding, write_reproducer

            if finding := first_finding(snapshot.checked):
                warn(f"trying a reproducer for {finding.launch.kernel}, and cutting it down")
            with cancel_on_interrupt() as cancel:
                saved &= write_reproducer(inspection, finding, case, cancel, warn)
    assert snapshot.traced and snapshot.checked
    raise SystemExit(verdict_of(snapshot.traced, snapshot.checked).exit_code or (0 if saved else 2))


def chosen_reference(wanted: str) -> "tuple[Seats, Device]":
    """Before the run, so that a slip costs nothing."""
    from cltop.replay.seats import Seats

    seats = Seats()
    devices = pick_devices(seats.machine, [wanted])
    if len(devices) > 1:
        raise InputError(
            f"--reference {wanted} matches {', '.join(each.id for each in devices)}; give one of those"
        )
    return seats, devices[0]


def compare(inspection: "Inspection", chosen: "tuple[Seats, Device] | None", *, skip: bool = False) -> None:
    """Gets the second opinion, with a line of progress now and then. Ctrl-C keeps what it has so far."""
    from cltop.present.check_comparison import comparing_line
    from cltop.replay.seats import Seats

    began = time.monotonic()
    latest: list[Progress] = []

    def tell_progress() -> None:
        pause: float = FIRST_PROGRESS_SECONDS
        while not ended.wait(pause):
            pause = min(time.monotonic() - began, LONGEST_PROGRESS_SECONDS)
            if latest:
                warn(comparing_line(latest[-1]))

    ended = threading.Event()
    threading.Thread(target=tell_progress, daemon=True).start()
    with cancel_on_interrupt() as cancel:
        if skip:
            cancel.set()
        seats, device = chosen or (Seats(cancel), None)
        opinion = inspection.compare(seats, device, cancel, latest.append)
    ended.set()
    for traceback in opinion.tracebacks[:1]:
        own_up(traceback)


def _await_the_end(inspection: "Inspection") -> set[int]:
    """Gives the signals that asked for it.

    Progress comes in whole lines, ever rarer, since the program writes to the same terminal.
    """
    from cltop.present.check import progress_line

    launch = inspection.launch
    stops_ms: list[float] = []
    stops: set[int] = set()

    def note_stop(number: int, frame: object) -> None:
        stops.add(number)
        stops_ms.append(launch.elapsed_ns() / 1e6)

    for number in set(launch.signals.numbers) & set(STOPS.values()):
        signal.signal(number, note_stop)
    due_seconds: float = FIRST_PROGRESS_SECONDS
    while not inspection.ended.wait(TICK_SECONDS):
        if (seconds := launch.elapsed_ns() / 1e9) >= due_seconds:
            snapshot = inspection.snapshot()
            assert snapshot.traced and snapshot.checked
            warn(progress_line(snapshot.traced, snapshot.checked))
            due_seconds = seconds + min(seconds, LONGEST_PROGRESS_SECONDS)
        # A handler such as Python's cannot act on the signal until the launch returns.
        if stops_ms and inspection.hangs_since(stops_ms[-1]):
            warn(f"{launch.name} cannot stop while a kernel hangs, so it is killed")
            inspection.signal_all(signal.SIGKILL)
            stops_ms.clear()
    return stops
