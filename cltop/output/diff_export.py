"""A comparison as JSON, and as a file to keep or share."""

import json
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
from cltop.present.blocks import Block, Folded, Prose
from cltop.present.comparison import comparison_blocks, is_abridged, summary
from cltop.present.markdown_syntax import as_markdown
from cltop.privacy.redact import Redaction

from .output_file import SUFFIXES, write_text


class NamedSnapshot(NamedTuple):
    name: str
    snapshot: Snapshot


def diff_json(a: str, b: str | None, comparison: Comparison, gate: Gate | None = None) -> str:
    document = {"a": a, "b": b or a, "differs": differs(comparison), "summary": summary(comparison)}
    return json.dumps(to_builtins(document | asdict(comparison) | {"gate": gate}), indent=2)


def write_comparison(a: NamedSnapshot, b: NamedSnapshot, path: Path) -> None:
    """For the dashboard, which has asked before it replaces a file."""
    match SUFFIXES.get(path.suffix.lower()):
        case "json":
            text = diff_json(a.name, b.name, compare_snapshots(a.snapshot, b.snapshot))
        case "markdown":
            text = _post(a.snapshot, b.snapshot)
        case _:
            raise InputError(f"cannot write a comparison as {path.name}; end the name in .md or .json")
    write_text(path, text + "\n")


def _post(a: Snapshot, b: Snapshot) -> str:
    a, b = map(Redaction((a, b)).of, (a, b))
    comparison = compare_snapshots(a, b)
    blocks: list[Block] = [Prose(summary(comparison), "strong")]
    blocks += [Prose(f"A: {_described(a)}"), Prose(f"B: {_described(b)}"), *comparison_blocks(comparison)]
    if is_abridged(comparison):
        blocks.append(Folded("Every row and property", list(comparison_blocks(comparison, unchanged=True))))
    return as_markdown(blocks)


def _described(side: Snapshot) -> str:
    """By its devices, since its name on screen may be a host's or a file's."""
    devices = (
        f"{each.id} {known_name(each)} (driver {each.text('CL_DRIVER_VERSION') or 'unknown'})"
        for each in side.devices
    )
    return f"{', '.join(devices) or 'no device'}, from {' and '.join(side.tools)}"
