"""The processes that use a device, as a table."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from cltop.model import Process
from cltop.text import size

from .blocks import About, Block, Column, Prose, Table, TableRow
from .readings import UNKNOWN

# The columns, each with its order: amounts fall, and the rest rise.
ORDERS: dict[Column, Callable[[Process], Any]] = {
    Column("PID", right=True): lambda process: process.pid,
    Column("User"): lambda process: process.user.casefold(),
    Column("Load", right=True, least=5): lambda process: -(process.load_percent or 0),
    Column("Memory", right=True, least=9): lambda process: -(process.memory or 0),
    Column("Command"): lambda process: _command(process).casefold(),
}
FIRST_ORDER = 2


def process_table(processes: Sequence[Process], order: int) -> Block:
    """Sorted by the column of that index."""
    if not processes:
        return Prose("None seen using this device.", "muted")
    columns = [column._replace(title=column.title + "▾" * (n == order)) for n, column in enumerate(ORDERS)]
    return Table(columns, [_row(process) for process in sorted(processes, key=list(ORDERS.values())[order])])


def _row(process: Process) -> TableRow:
    load = UNKNOWN if process.load_percent is None else f"{process.load_percent:.0f}%"
    memory = UNKNOWN if process.memory is None else size(process.memory)
    whose = ", ".join(filter(None, [process.name, process.user]))
    about = About(process.pid, lambda: f"{process.pid}\n{whose}\n{process.command}")
    return TableRow([str(process.pid), process.user, load, memory, _command(process)], about=about)


def _command(process: Process) -> str:
    """From the program's name on, since its folder would fill a narrow column."""
    program = re.search(rf"(?<=[/\\]){re.escape(process.name)}(?!\S)", process.command)
    return process.command[program.start() if program and process.name else 0 :] or process.name
