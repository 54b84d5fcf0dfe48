"""Opens files and pastes, and writes exports."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Event

from textual.app import App

from cltop.formats.read import read_file, read_text
from cltop.model import Snapshot
from cltop.output.diff_export import NamedSnapshot, write_comparison
from cltop.output.export import write_export
from cltop.text import plain
from cltop.tui.background import BackgroundWork
from cltop.tui.dialogs.path_prompt import PathPrompt

Opened = Callable[[str, Sequence[Snapshot]], object]


def ask_to_open(app: App[None], opened: Opened) -> None:
    def read(path: Path) -> None:
        BackgroundWork(app).start(lambda cancel: [read_file(str(path))], partial(opened, path.name))

    hint = "Output of clinfo, clpeak, darktable or cltop. Pasting it into the dashboard works too."
    app.push_screen(PathPrompt("Open a file", hint, read))


def open_paste(app: App[None], name: str, pasted: str, opened: Opened) -> None:
    BackgroundWork(app).start(lambda cancel: [read_text(pasted)], partial(opened, name))


def ask_to_export(app: App[None], snapshot: Callable[[], Snapshot]) -> None:
    hint = (
        "The ending picks the format: .json holds everything, .csv is a table, and .md is a report "
        "to post. The doctor's checks are included once its tab has been opened."
    )
    ask_to_write(app, "Export to", hint, "cltop-%Y%m%d-%H%M.json", lambda to: write_export(snapshot(), to))


def ask_to_export_comparison(app: App[None], a: NamedSnapshot, b: NamedSnapshot) -> None:
    hint = "The ending picks the format: .md is redacted, to post; .json is as from `cltop diff --json`."
    write = partial(write_comparison, a, b)
    ask_to_write(app, "Export this comparison to", hint, "cltop-diff-%Y%m%d-%H%M.md", write)


def ask_to_write(app: App[None], title: str, hint: str, name: str, write: Callable[[Path], None]) -> None:
    """`name` is suggested, with the time filled in."""

    def export(path: Path) -> None:
        def work(cancel: Event) -> list[str]:
            write(path)
            return [plain(str(path))]

        BackgroundWork(app).start(work, partial(app.notify, title="Exported"))

    app.push_screen(PathPrompt(title, hint, export, time.strftime(name), writing=True))
