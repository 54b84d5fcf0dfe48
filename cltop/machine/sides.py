"""Turns what the user calls a side of a comparison into a snapshot."""

import re
import shlex
from functools import cached_property

from msgspec.structs import replace

from cltop.compare.diff import narrowed
from cltop.doctor.weighing import with_error_note
from cltop.errors import InputError
from cltop.formats.read import read_file, read_one
from cltop.judge.peers import peer_snapshot
from cltop.judge.reference import comparable_rows, same_model
from cltop.judge.specifications import model_key
from cltop.model import Device, Snapshot
from cltop.opencl.naming import known_name
from cltop.sentence import phrase
from cltop.store.history import History, load_runs
from cltop.store.timeline import with_saved_results
from cltop.system.files import is_file

from .base import LocalMachine, Machine

_DEVICE = re.compile(r"(?:(?P<source>.+)@)?(?P<id>\d+:\d+)", re.DOTALL)
_RUN = re.compile(r"\d{8}-\d{6}(-[0-9a-f]*)?")


class Sides:
    """Resolves names; the machine is probed, and each source read, at most once.

    A name is a file, `-`, `now`, `last` or a saved run; any of these and `@P:D`; `P:D` on the machine;
    or a reference device.
    """

    def __init__(self, machine: Machine | None = None) -> None:
        self._machine = machine or LocalMachine()
        self._references: set[str] = set()
        self._sources: dict[str, Snapshot] = {}
        self.live = False  # whether a side is this machine, whose results are saved ones
        self.named_a_device = False  # whether a side is one device or model, which the user chose

    def both(self, a: str, b: str | None = None) -> tuple[Snapshot, Snapshot]:
        """Without `b`, `a` must be a diff page."""
        if b is not None:
            if a == b == "-":
                raise InputError("standard input can be only one side; save the other to a file")
            first, second = self.one(a), self.one(b)
            return (
                _one_device(first, second, a) if b in self._references else first,
                _one_device(second, first, b) if a in self._references else second,
            )
        sides = read_file(a) if is_file(a) else (self.one(a),)
        if len(sides) != 2:
            example = f"cltop diff {'last' if a == 'now' else 'now'} {shlex.quote(a)}"
            raise InputError(f"name a second side to compare it with, as in `{example}`")
        return with_error_note(sides[0]), with_error_note(sides[1])

    def one(self, name: str) -> Snapshot:
        match = None if is_file(name) else _DEVICE.fullmatch(name)
        source = (match["source"] or "now") if match else name
        if source not in self._sources:
            self._sources[source] = self._load(source)
        snapshot = self._sources[source]
        self.named_a_device |= bool(match) or source in self._references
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
        if not is_file(source):
            if source == "now":
                self.live = True
                return with_saved_results(self._machine.snapshot(), self._history)
            if is_saved_run(source):
                return self._saved(source)
            if reference := peer_snapshot(source):
                self._references.add(source)
                return reference
            if re.fullmatch(r"[\w +-]+", source):
                raise InputError(
                    f"{source} is no file, saved run or reference device; see `cltop diff --help`"
                )
        return with_error_note(read_one(source))

    def _saved(self, name: str) -> Snapshot:
        history = self._history
        last = history.last(self._machine.host) if name == "last" else None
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


def _one_device(side: Snapshot, reference: Snapshot, name: str) -> Snapshot:
    """The device to hold against a reference: one of that model, or else the fastest."""

    def fitness(device: Device) -> tuple[bool, bool, float]:
        names = [known_name(device), *(one.name for one in same_model(device))]
        alike = model_key(reference.devices[0].name) in map(model_key, names)
        speed = max((row.value or 0 for row in comparable_rows(device, "fp32")), default=0)
        return bool(device.results), alike, speed

    if not (chosen := max(side.devices, key=fitness, default=None)):
        return side
    notes = []
    if chosen.results and len(side.devices) > 1:
        notes.append(
            phrase(
                "Of its {} devices, {:code} is compared; {:private}@P:D names another.",
                len(side.devices),
                chosen.id,
                name,
            )
        )
    return replace(narrowed(side, chosen), notes=(*side.notes, *notes))


def file_or_run(name: str, *, loosely: bool = False) -> Snapshot:
    return Sides().one(name) if is_saved_run(name) else read_one(name, loosely=loosely)


def is_saved_run(name: str) -> bool:
    return not is_file(name) and (name == "last" or bool(_RUN.fullmatch(name)))
