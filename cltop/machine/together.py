"""Listens to several machines at once."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TypeVar

from cltop.errors import HostError

from .base import Machine

Told = TypeVar("Told")


def together(
    machines: Sequence[Machine], job: Callable[[Machine], Generator[Told, None, None]], cancel: Event
) -> Generator[tuple[Machine, Told | HostError], None, None]:
    """The events of each machine's `job` as they come; a lost host's last one is its HostError.

    The jobs must end on `cancel`, which is set if the consumer leaves early.
    """
    told: SimpleQueue[tuple[Machine, Told | HostError] | Exception | None] = SimpleQueue()

    def listen(machine: Machine) -> None:
        try:
            with closing(job(machine)) as events:
                for event in events:
                    told.put((machine, event))
        except Exception as error:
            told.put((machine, error) if isinstance(error, HostError) else error)
        finally:
            told.put(None)

    threads = [Thread(target=listen, args=(machine,), daemon=True) for machine in machines]
    for thread in threads:
        thread.start()
    running = len(threads)
    try:
        while running:
            with suppress(Empty):
                item = told.get(timeout=0.5)  # on Windows, an endless wait is deaf to Ctrl-C
                if isinstance(item, Exception):
                    raise item
                if item is None:
                    running -= 1
                else:
                    yield item
    finally:
        if running:
            cancel.set()
        for thread in threads:
            thread.join()
