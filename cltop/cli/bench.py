"""`cltop bench`: run benchmarks, print their rows as they come, and keep them."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from cltop.compare.repeats import EveryRow, Repeats
from cltop.errors import InputError
from cltop.formats import snapshot_json
from cltop.machine.base import Machine
from cltop.machine.events import Finished
from cltop.machine.jobs import MeasureOrder
from cltop.machine.runs import bench
from cltop.model import Snapshot
from cltop.photo.needs import verdict_of as picture_verdict
from cltop.present.blocks import Prose
from cltop.present.darktable import recommendation_blocks
from cltop.present.listing import trouble_lines
from cltop.suite.catalogue import CHOICES, DEFAULT
from cltop.suite.darktable import TEST as DARKTABLE
from cltop.suite.options import Options

from .bare_words import by_meaning, names_a_file, only, words_argument
from .bench_progress import Progress, say_results
from .common import (
    FILE,
    INTERRUPTED,
    OneOf,
    cancel_on_interrupt,
    device_option,
    force_option,
    json_option,
    memory_limit_option,
    own_up_to_bugs,
    pick_devices,
    verbose_option,
    warn,
)
from .gate import fail_below_option
from .machines import machines, on_each_machine, one_machine
from .streams import outlive_output
from .table import say_blocks

if TYPE_CHECKING:  # files bring in every reader, which a plain run should not wait for
    from cltop.output.output_file import OutputFile

    from .baseline import Baseline


@click.command("bench", short_help="Measure how fast each device is.")
@words_argument("[DEVICE | TEST | PHOTO]...")
@device_option
@click.option(
    "--test",
    "tests",
    type=OneOf(CHOICES, "Give each test its own --test. To time a program, run `cltop trace -- PROGRAM`."),
    metavar="NAME",
    multiple=True,
    help=f"A test to run. Repeatable. One of {', '.join(CHOICES)}. Default: all but pipeline and darktable.",
)
@click.option(
    "--photo",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="Run the darktable test on this photo and its edits. Neither is changed.",
)
@click.option("--quick", is_flag=True, help="One untuned row for each test: a few seconds for a device.")
@click.option(
    "--runs",
    type=click.IntRange(1, 100),
    default=1,
    metavar="N",
    help="Measure each row in N fresh processes. Use 8 for a baseline, so that luck does not set it.",
)
@memory_limit_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also write the results to a .json, .csv or .md file.",
)
@force_option
@click.option("--against", type=FILE, metavar="BASELINE", help="Compare with this file or run, on its tests.")
@fail_below_option
@verbose_option
@json_option
def command(
    words: tuple[str, ...],
    device_ids: tuple[str, ...],
    tests: tuple[str, ...],
    photo: Path | None,
    quick: bool,
    runs: int,
    memory_limit: int | None,
    output: Path | None,
    force: bool,
    against: str | None,
    fail_below: float | None,
    verbose: bool,
    as_json: bool,
) -> None:
    """Run verified benchmarks on every device, or on those that -d names.

    The test `classic` stands for exactly the rows of clpeak 1. Ctrl-C cancels and keeps what has
    finished. Every run is saved: see `cltop history`. With --against and --fail-below, rows that fall short
    are measured again, in fresh processes, before they are judged.

    \b
    Examples:
      cltop bench --quick
      cltop bench --test fp32 --test global-bandwidth
      cltop bench --quick --runs 8 -o steady.json
      cltop bench --against baseline.json --fail-below 90
      cltop bench --test classic -o results.md
      cltop bench --test pipeline --memory-limit 256M
      cltop bench --test darktable --photo IMG_0042.CR3
    """
    photos, named_tests, devices = by_meaning(words, names_a_file, lambda word: word in CHOICES)
    device_ids, tests, photo = device_ids + devices, tests + named_tests, _photo_among(photos, photo)
    if fail_below is not None and not against:
        raise InputError("--fail-below needs a baseline; add --against FILE")
    if against and runs > 1:
        raise InputError("--runs is for making a baseline; --against measures rows again by itself")
    target = None
    if output:
        from cltop.output.export import format_of
        from cltop.output.output_file import OutputFile

        target = OutputFile(output, format_of(output), force, [against])
        target.check()
        one_machine()
        outlive_output()
    options, baseline = Options(tests or ((DARKTABLE,) if photo else DEFAULT), quick, memory_limit), None
    if against:
        from cltop.machine.sides import Sides

        from .baseline import Baseline

        baseline = Baseline(Sides(one_machine()).one(against), fail_below, options, chosen=bool(tests))
        options = baseline.options
    if photo:
        options = _with_photo(options, photo)
    if DARKTABLE in options.tests and not machines()[0].host:
        _require_darktable()
    run = partial(_bench, device_ids=device_ids, options=options, runs=runs, baseline=baseline, target=target)
    on_each_machine(partial(run, verbose=verbose, as_json=as_json), as_json=as_json)


def _photo_among(files: tuple[str, ...], given: Path | None) -> Path | None:
    name = only("photo", str(given or ""), *files)
    if name and name in files:
        from cltop.output.output_file import SUFFIXES

        if Path(name).suffix.lower() in (*SUFFIXES, ".txt", ".log"):
            advice = "put --against in front to compare with it, or -o to write it"
            raise InputError(f"{name} is no photo; {advice}")
    return Path(name) if name else None


def _with_photo(options: Options, photo: Path) -> Options:
    from cltop.photo.original import readable_files

    if DARKTABLE not in options.tests:
        raise InputError("--photo is for the darktable test; add --test darktable")
    if machines()[0].host:
        raise InputError(
            "--photo does not travel to a host; run cltop there, or leave it out for a generated one"
        )
    try:
        readable_files(photo)
    except InputError as error:
        raise InputError(f"--photo {photo}: {error}") from None
    return replace(options, photo=os.fsencode(photo.absolute()))


def _require_darktable() -> None:
    """Before any device is measured. A host says the same in its row."""
    from cltop.photo.installation import find_cli
    from cltop.system.host import Host

    find_cli(Host.here())


def _bench(
    machine: Machine,
    *,
    device_ids: tuple[str, ...],
    options: Options,
    runs: int,
    baseline: "Baseline | None",
    target: "OutputFile | None",
    verbose: bool,
    as_json: bool,
) -> int:
    snapshot = machine.snapshot(thorough=False)
    for line in trouble_lines(snapshot):
        warn(line)
    devices = pick_devices(snapshot, device_ids)
    if not devices:
        warn("there is no OpenCL device to measure; `cltop doctor` says why")
    repeats: Repeats | None = EveryRow(runs)
    if baseline:
        devices, options = baseline.aim(snapshot, devices, options, device_ids)
        repeats = baseline.repeats()
    with (
        cancel_on_interrupt() as cancel,
        closing(Progress(snapshot, every_row=verbose)) as progress,
        closing(bench(machine, MeasureOrder(snapshot, devices, options), cancel, repeats)) as events,
    ):
        while not isinstance(event := next(events), Finished):
            progress.show(event)
    if not (as_json or baseline):
        say_results(event.snapshot, whole=verbose or options.tests != DEFAULT)
        if advice := recommendation_blocks(event.snapshot.devices):
            say_blocks([Prose(), *advice])
    own_up_to_bugs(event.snapshot)
    for message in filter(None, (event.trouble, event.unsaved)):
        warn(message)
    results = event.snapshot.only(devices) if devices else event.snapshot
    if as_json:
        click.echo(snapshot_json.dumps(results))
    status = _exit_status(results, cancel.is_set())
    if baseline and status != INTERRUPTED:
        status = baseline.report(results, status, verbose=verbose, to_stderr=as_json)
    if target:
        from cltop.output.export import render

        target.write(render(results, target.format_name))
    return status


def _exit_status(results: Snapshot, interrupted: bool) -> int:
    statuses = {row.status for device in results.devices for row in device.results}
    if interrupted and "cancelled" in statuses:
        return INTERRUPTED
    rows = [row for device in results.devices for row in device.results]
    if not rows or {row.status for row in rows if row.test != DARKTABLE} & {"wrong", "failed", "cancelled"}:
        return 1
    return picture_verdict(rows).exit_code if any(row.test == DARKTABLE for row in rows) else 0
