"""The file that `-o` names. It replaces nothing that cltop could not write again."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from cltop.errors import InputError
from cltop.formats import snapshot_json
from cltop.formats.atomic import write_atomically
from cltop.model import Snapshot
from cltop.model.trace import TIMELINE_START
from cltop.present.csv_export import COLUMNS

SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".csv": "csv", ".json": "json"}


class Figures(IntEnum):
    """What a file holds. It is never replaced by less."""

    NONE = 0
    INCIDENTAL = 1  # a trace in which no kernel ran to its end
    MEASURED = 2


def _is_snapshot(text: str) -> bool:
    with suppress(InputError, ValueError):
        snapshot_json.loads(text)
        return not text[snapshot_json.extent(text) :].strip()
    return False


def _is_report(text: str) -> bool:
    ending = re.search(r"(</details>|left out of this report\.)\s*\Z", text[-100:])
    return bool(ending and re.match(r"## OpenCL report\s+(- )?Made by cltop ", text))


def _is_table(text: str) -> bool:
    header = text.partition("\n")[0].strip().split(",")
    return len(header) > 10 and header == list(COLUMNS[: len(header)])


def _is_metrics(text: str) -> bool:
    return all(re.match("(# (HELP|TYPE) )?cltop_", line) for line in text.splitlines())


# Whether a text is what cltop writes in that format, with nothing added around it.
OWN: dict[str, Callable[[str], bool]] = {
    "json": _is_snapshot,
    "markdown": _is_report,
    "csv": _is_table,
    "prometheus": _is_metrics,
    "timeline": lambda text: text.startswith(TIMELINE_START),
}


@dataclass(frozen=True)
class OutputFile:
    path: Path
    format_name: str
    force: bool = False
    inputs: Sequence[str | None] = ()  # the files that the command reads; `-` is standard input

    def check(self) -> None:
        """Call it before the work, so that a refusal costs nothing. Raises InputError."""
        if os.path.isdir(self.path):  # noqa: PTH112 (never raises)
            raise InputError(f"cannot write {self.path}: it is a directory; name a file in it")
        folder = Path(os.path.realpath(self.path)).parent
        is_stream = os.path.exists(self.path) and not os.path.isfile(self.path)  # noqa: PTH110, PTH113 (never raise)
        if not (is_stream or os.access(folder, os.W_OK)):
            raise InputError(
                f"cannot write {self.path}: its folder is missing or read-only; choose another place"
            )
        self._checked_text()

    def write(
        self, text: str | Iterable[str], *, private: bool = False, figures: Figures | None = None
    ) -> None:
        """`figures` tells of a text that comes in pieces."""
        if old := self._checked_text():
            if isinstance(text, str):
                figures = _figures(text, self.format_name)
            if (figures or Figures.NONE) < _figures(old, self.format_name):
                raise self._refusal("holds figures, and this run has none")
        write_text(self.path, text, private=private)

    def _checked_text(self) -> str:
        """What would be lost."""
        if self.force or not os.path.isfile(self.path):  # noqa: PTH113
            return ""
        from cltop.formats.read import LIMIT  # with all readers, for which a traced program would wait

        try:
            with self.path.open("rb") as file:
                text, own = file.read(LIMIT).decode("utf-8-sig", "replace"), os.fstat(file.fileno())
        except OSError as error:
            raise self._refusal(f"cannot be read ({error.strerror})") from None
        for name in filter(None, self.inputs):
            with suppress(OSError, ValueError):
                if os.path.samestat(own, os.fstat(0) if name == "-" else Path(name).stat()):
                    raise InputError(f"{self.path} is this command's own input; choose another name")
        if text and not OWN[self.format_name](text):
            raise self._refusal(f"exists, and is not cltop's {self.format_name}")
        return text

    def _refusal(self, why: str) -> InputError:
        return InputError(f"{self.path} {why}; choose another name, or add --force to replace it")


def _figures(text: str, format_name: str) -> Figures:
    from cltop.formats.read import LIMIT, read_text

    if format_name == "timeline":
        if len(text) > LIMIT // 2 or '"cat":"kernel"' in text:  # of a long one, this is only the start
            return Figures.MEASURED
        return Figures.INCIDENTAL if '"ph":"X"' in text else Figures.NONE
    with suppress(InputError, csv.Error):
        rows = csv.DictReader(text.splitlines()) if format_name == "csv" else ()
        if any(row.get("test") and row.get("value") for row in rows):
            return Figures.MEASURED
        if format_name in ("json", "markdown"):
            return figures_in(read_text(text)[0])
    return Figures.NONE


def figures_in(snapshot: Snapshot) -> Figures:
    devices = snapshot.devices
    traces = [device.trace for device in devices if device.trace]
    measured = any(d.burn or any(row.value is not None for row in d.results) for d in devices)
    checked = snapshot.checked
    if measured or any(trace.has_figures for trace in traces) or (checked and checked.kernels):
        return Figures.MEASURED
    has_commands = any(trace.kernels or trace.transfers or trace.builds for trace in traces)
    return Figures.INCIDENTAL if has_commands else Figures.NONE


def write_text(path: Path, text: str | Iterable[str], *, private: bool = False) -> None:
    """Replaces whatever is there. A `private` file is for its owner alone."""
    try:
        write_atomically(path, text, private=private)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write {path} ({reason}); choose another place") from None
