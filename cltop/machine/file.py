"""A machine known only from a file or a paste."""

from collections.abc import Generator, Sequence
from threading import Event

from cltop.model import Device, Snapshot

from .base import Machine
from .events import Examined, Probed


class FileMachine(Machine):
    abilities = frozenset({"examine"})

    def __init__(self, label: str, snapshot: Snapshot) -> None:
        self.label, self._snapshot = label, snapshot

    def probe(
        self, cancel: Event, *, thorough: bool = True, wake: bool = True
    ) -> Generator[Probed, None, None]:
        from cltop.store.assess import assessed

        yield Probed(assessed(self._snapshot))

    def examine(
        self,
        snapshot: Snapshot,
        cancel: Event,
        devices: Sequence[Device] | None = None,
        apps: Sequence[str] | None = None,
    ) -> Generator[Examined, None, None]:
        from cltop.doctor.examine import examine_file

        yield Examined(examine_file(snapshot))
