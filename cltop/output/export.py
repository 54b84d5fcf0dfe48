"""A snapshot as a file to keep or share."""

from pathlib import Path

from cltop.errors import InputError
from cltop.formats import snapshot_json
from cltop.model import Snapshot
from cltop.present.csv_export import to_csv
from cltop.present.markdown import to_markdown
from cltop.privacy.redact import redact

from .output_file import SUFFIXES, write_text


def render(snapshot: Snapshot, format_name: str) -> str:
    """JSON is for keeping and stays whole. Markdown and CSV are for sharing and are redacted."""
    if format_name == "json":
        return snapshot_json.dumps(snapshot) + "\n"
    return {"markdown": to_markdown, "csv": to_csv}[format_name](redact(snapshot))


def format_of(path: Path) -> str:
    """Call this before a long run, so that a bad name is refused before the work is done."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell a format from the name {path}; end it in .json, .csv or .md")
    return SUFFIXES[path.suffix.lower()]


def write_export(snapshot: Snapshot, path: Path) -> None:
    """For the dashboard, which has asked before it replaces a file."""
    write_text(path, render(snapshot, format_of(path)))
