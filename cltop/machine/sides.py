"""Turns what the user calls a side of a comparison into a snapshot."""

import os
import re
from functools import cached_property

from msgspec.structs import replace

from cltop.compare.diff import narrowed
from cltop.errors import InputError
from cltop.formats.read import read_file, read_one
from cltop.model import Snapshot
from cltop.store.history import History, load_runs
from cltop.store.timeline import with_saved_results

_DEVICE = re.compile(r"(?:(?P<source>.+)@)?(?P<id>\d+:\d+)", re.DOTALL)
_RUN = re.compile(r"\d{8}-\d{6}(-[0-9a-f]*)?")


class Sides:
    """Resolves names; the machine is probed, and each source read, at most once.

    A name is a file, `-`, `now`, `last` or a saved run; any of these and `@P:D`; or `P:D` on this machine.
    """

    def __init__(self) -> None:
        self._sources: dict[str, Snapshot] = {}
        self.live = False  # whether a side is this machine, whose results are saved ones

    def both(self, a: str, b: str | None = None) -> tuple[Snapshot, Snapshot]:
        """Without `b`, `a` must be a diff page."""
        if b is not None:
            if a == b == "-":
                raise InputError("standard input can be only one side; save the other to a file")
            return self.one(a), self.one(b)
        sides = read_file(a) if _is_file(a) else (self.one(a),)
        if len(sides) != 2:
            raise InputError(
                f"{a} is not a page with both sides of a diff; name a second side, such as `now`"
            )
        return sides[0], sides[1]

    def one(self, name: str) -> Snapshot:
        match = None if _is_file(name) else _DEVICE.fullmatch(name)
        source = (match["source"] or "now") if match else name
        if source not in self._sources:
            self._sources[source] = self._load(source)
        snapshot = self._sources[source]
        if not match:
            return snapshot
        for device in snapshot.devices:
            if device.id == match["id"]:
                return narrowed(snapshot, device)
        known = ", ".join(device.id for device in snapshot.devices) or "no devices"
        raise InputError(
            f"no device has the id {match['id']!r}: {match['source'] or 'this machine'} has {known}"
        )

    def _load(self, source: str) -> Snapshot:
        if not _is_file(source):
            if source == "now":
                from cltop.probe.machine import probe_machine

                self.live = True
                return with_saved_results(probe_machine(), self._history)
            if source == "last" or _RUN.fullmatch(source):
                return self._saved(source)
        return read_one(source)

    def _saved(self, name: str) -> Snapshot:
        history = self._history
        last = history.last() if name == "last" else None
        runs = [run for run in history.runs if run is last or run.name.startswith(name)]
        if len(runs) > 1:
            raise InputError(f"{name} begins several runs; name one of {', '.join(r.name for r in runs)}")
        if not runs:
            for damaged in history.damaged:
                if damaged.path.name.startswith(name):
                    raise InputError(damaged.message)
            if name == "last" or not history.runs:
                raise InputError("no run is saved yet; `cltop bench` saves one")
            raise InputError(f"no saved run is called {name}; `cltop history` lists them")
        snapshot = runs[0].open()
        skipped = [damaged.message for damaged in history.damaged if name == "last"]
        return replace(snapshot, notes=(*snapshot.notes, *skipped))

    @cached_property
    def _history(self) -> History:
        return load_runs()


def _is_file(name: str) -> bool:
    """A file wins over every other meaning of its name."""
    return name == "-" or (os.path.exists(name) and not os.path.isdir(name))  # noqa: PTH110, PTH112 (these never raise)
