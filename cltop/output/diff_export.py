"""A comparison as `diff` prints it, and as a file to keep or share."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from cltop.compare.diff import Comparison, compare_snapshots
from cltop.compare.gate import Gate
from cltop.compare.judged import differs
from cltop.errors import InputError
from cltop.formats.snapshot_json import to_builtins
from cltop.model import Snapshot
from cltop.opencl.naming import known_name
from cltop.present.blocks import Block, Prose
from cltop.present.comparison import comparison_blocks, is_abridged, rest_text, summary
from cltop.present.gate import gate_blocks
from cltop.present.markdown_syntax import as_markdown
from cltop.privacy.redact import Redaction

from .output_file import SUFFIXES, write_text


class NamedSnapshot(NamedTuple):
    name: str
    snapshot: Snapshot


def diff_json(a: str, b: str | None, comparison: Comparison, gate: Gate | None = None) -> str:
    document = {"a": a, "b": b or a, "differs": differs(comparison), "summary": summary(comparison)}
    return json.dumps(to_builtins(document | asdict(comparison) | {"gate": gate}), indent=2)


def diff_blocks(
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


def write_comparison(a: NamedSnapshot, b: NamedSnapshot, path: Path, *, verbose: bool) -> None:
    """For the dashboard, which has asked before it replaces a file."""
    match SUFFIXES.get(path.suffix.lower()):
        case "json":
            text = diff_json(a.name, b.name, compare_snapshots(a.snapshot, b.snapshot))
        case "markdown":
            pair = a.snapshot, b.snapshot
            before, after = map(Redaction(pair).of, pair)
            comparison = compare_snapshots(before, after)
            blocks = diff_blocks(_public_name(before), _public_name(after), comparison, None, verbose)
            text = as_markdown(list(blocks))
        case _:
            raise InputError(f"cannot write a comparison as {path.name}; end the name in .md or .json")
    write_text(path, text + "\n")


def _public_name(redacted: Snapshot) -> str:
    """Its name on screen may be a host's or a file's."""
    return ", ".join(dict.fromkeys(map(known_name, redacted.devices))) or "no device"
