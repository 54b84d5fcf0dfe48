"""Gives a command its Machines: the file that it names, the hosts of `--host`, or this machine."""

from collections.abc import Callable
from typing import NoReturn

import click

from cltop.errors import InputError
from cltop.machine.base import Machine
from cltop.machine.file import FileMachine
from cltop.machine.local import LocalMachine

from .common import say, warn


def machines(file: str | None = None) -> list[Machine]:
    """Never empty. A file, or `-`, is read now, and its notes go to standard error."""
    if file is None:
        return [LocalMachine()]
    from cltop.formats.read import read_one

    snapshot = read_one(file)
    for note in snapshot.notes:
        warn(note)
    return [FileMachine(file, snapshot)]


def one_machine(file: str | None = None) -> Machine:
    """For a command whose output describes a single machine."""
    first, *others = machines(file)
    if others:
        name = click.get_current_context().info_name
        raise InputError(f"`{name}` takes one host at a time here; run it once for each")
    return first


def on_each_machine(act: Callable[[Machine], int], file: str | None = None, *, as_json: bool) -> NoReturn:
    """Exits with the highest status that `act` returns. One host's trouble does not stop the others."""
    chosen = machines(file)
    worst = 0
    for index, machine in enumerate(chosen):
        if len(chosen) > 1 and not as_json:
            say("\n" * bool(index) + f"== {machine.label} ==")
        try:
            worst = max(worst, act(machine))
        except InputError as error:
            warn(str(error))
            worst = max(worst, 2)
    raise SystemExit(worst)
