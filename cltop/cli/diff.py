"""`cltop diff`: what changed between two files, devices or runs."""

import shlex
from collections.abc import Iterator

import click

from cltop.compare.diff import Comparison, compare_snapshots, with_tests
from cltop.compare.gate import Gate, judge
from cltop.compare.judged import sameness, verdict_of
from cltop.errors import InputError
from cltop.machine.sides import Sides
from cltop.model import Snapshot
from cltop.output.diff_export import diff_json
from cltop.present.blocks import Block, Prose
from cltop.present.comparison import comparison_blocks, is_abridged, rest_text, summary
from cltop.present.gate import gate_blocks
from cltop.present.junit import to_junit
from cltop.present.markdown_syntax import as_markdown
from cltop.privacy.redact import Redaction

from .common import FILE, json_option, verbose_option
from .gate import fail_below_option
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
    "--format", "format_name", type=click.Choice(["text", "json", "markdown", "junit"]), help="Default: text."
)
@verbose_option
@fail_below_option
def command(
    a: str,
    b: str | None,
    tests: tuple[str, ...],
    as_json: bool,
    format_name: str | None,
    verbose: bool,
    fail_below: float | None,
) -> None:
    """Show what changed from A to B: results, checks, properties and extensions.

    \b
    Each side is one of:
      FILE, -     anything that `cltop open` reads; a diff page alone gives both sides
      now         this machine, with its latest saved results
      P:D         a device of this machine, likewise
      last, RUN   a saved run, as `cltop history` names it
      SIDE@P:D    one device of a file or a run
      MODEL       a measured reference, or else a GPU's specification, by its name

    Exits with 1 if the sides differ, or with --fail-below if a result fails; with 3 if it cannot
    tell; else with 0.

    \b
    Examples:
      cltop diff before.txt after.txt
      cltop diff last now
      cltop diff now "RTX 2060"
      cltop diff baseline.json new.json --fail-below 90
    """
    if as_json and format_name not in (None, "json"):
        raise InputError(f"--json and --format {format_name} ask for different output; leave one out")
    sides = Sides(one_machine())
    pair = sides.both(a, b)
    if tests:
        pair = with_tests(*pair, tests, gated=fail_below is not None)

    def compared(before: Snapshot, after: Snapshot) -> tuple[Comparison, Gate | None]:
        found = compare_snapshots(before, after)
        if fail_below is None:
            return found, None
        return found, judge(found, fail_below, saved_results=sides.live, any_device=sides.named_a_device)

    comparison, gate = compared(*pair)
    status = (gate.verdict if gate else verdict_of(sameness(comparison))).exit_code
    if format_name in ("markdown", "junit"):  # these get posted
        redaction = Redaction(pair)
        a, b = redaction.side(a), b and redaction.side(b)
        comparison, gate = compared(*map(redaction.of, pair))
    if as_json or format_name == "json":
        click.echo(diff_json(a, b, comparison, gate))
    elif format_name == "junit":
        click.echo(to_junit(gate.rows if gate else tuple(sameness(comparison))))
    elif format_name == "markdown":
        click.echo(as_markdown(list(_blocks(a, b, comparison, gate, verbose))))
    else:
        say_blocks(list(_blocks(a, b, comparison, gate, verbose)))
    raise SystemExit(status)


def _blocks(
    a: str, b: str | None, comparison: Comparison, gate: Gate | None, verbose: bool
) -> Iterator[Block]:
    if gate:
        yield from gate_blocks(gate, _advice(a, comparison, gate))
    if not gate or gate.verdict.answer == "yes":
        yield Prose(summary(comparison), "strong")
    yield from map(Prose, [f"A: {a}", f"B: {b}"] if b else [f"A and B: the two sides of {a}"])
    yield from comparison_blocks(comparison, unchanged=verbose)
    if is_abridged(comparison) and not verbose:
        yield Prose(f"--verbose lists {rest_text(comparison)}.", "muted")


def _advice(a: str, comparison: Comparison, gate: Gate) -> str:
    if comparison.program:
        return "Trace the same work on both sides, for longer, on an idle machine."
    if any(row.a and row.a.busy for row in comparison.results):
        return "Make the baseline again on an idle machine, with `cltop bench --runs 8`."
    return f"To find out: cltop bench --against {shlex.quote(a)} --fail-below {gate.percent:g}"
