"""`cltop diff`: what changed between two files, devices or runs."""

import json
from math import isfinite

import click
import msgspec
from msgspec.structs import asdict

from cltop.compare.diff import compare_snapshots, with_tests
from cltop.compare.gate import judge
from cltop.errors import InputError
from cltop.machine.sides import Sides
from cltop.present import comparison as display
from cltop.present.blocks import Prose

from .common import FILE, json_option
from .machines import one_machine
from .table import say_blocks


@click.command("diff", short_help="Show what changed between two files, devices or runs.")
@click.argument("a", type=FILE)
@click.argument("b", type=FILE, required=False)
@click.option(
    "--test", "tests", metavar="NAME", multiple=True, help="Of the results, only this test's. Repeatable."
)
@json_option
@click.option(
    "--fail-below",
    type=float,
    metavar="PERCENT",
    help="Judge the results alone. PERCENT is B's speed as a percentage of A's: 90 fails any result "
    "under 90% of A's speed, whatever its spread, and any that was ok and no longer is.",
)
def command(a: str, b: str | None, tests: tuple[str, ...], as_json: bool, fail_below: float | None) -> None:
    """Show what changed from A to B: properties, extensions and results.

    \b
    Each side is one of:
      FILE, -     anything that `cltop open` reads; a diff page alone gives both sides
      now         this machine, with its latest saved results
      P:D         a device of this machine, likewise
      last, RUN   a saved run, as `cltop history` names it
      SIDE@P:D    one device of a file or a run
      MODEL       a reference device, by its name

    Exits with 1 if the sides differ, or with --fail-below if a result fails; else with 0.

    \b
    Examples:
      cltop diff before.txt after.txt
      cltop diff last now
      cltop diff now "RTX 2060"
      cltop diff baseline.json new.json --fail-below 90
    """
    if fail_below is not None and not (isfinite(fail_below) and fail_below > 0):
        raise InputError("--fail-below takes B's least speed as a percentage of A's, such as 90")
    sides = Sides(one_machine())
    pair = sides.both(a, b)
    comparison = compare_snapshots(*(with_tests(*pair, tests) if tests else pair))
    if not as_json:
        say_blocks(map(Prose, [f"A: {a}", f"B: {b}"] if b else [f"A and B: the two sides of {a}"]))
        say_blocks([*display.comparison_blocks(comparison), Prose(), Prose(display.summary(comparison))])
    gate = None if fail_below is None else judge(comparison, fail_below, saved_results=sides.live)
    if as_json:
        document = {
            "a": a,
            "b": b or a,
            "differs": comparison.differs,
            "summary": display.summary(comparison),
        }
        click.echo(json.dumps(msgspec.to_builtins(document | asdict(comparison) | {"gate": gate}), indent=2))
    elif gate:
        say_blocks(map(Prose, ["", *gate.lines]))
    raise SystemExit(1 if (gate.failures if gate else comparison.differs) else 0)
