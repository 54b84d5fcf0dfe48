"""Probes all drivers in parallel, and gathers their answers into Snapshots."""

import platform as host
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue

from msgspec.structs import replace

from cltop import __version__, system
from cltop.child.parent import POLL_SECONDS, Cancelled
from cltop.model import Device, Driver, Loader, Platform, Snapshot
from cltop.opencl.pci import may_be
from cltop.system.pci import PciGpu, pci_gpus
from cltop.system.sysfs import is_asleep

from .drivers import chosen_driver, find_drivers
from .inquiry import Offer, add_slow_properties, probe_deadline, probe_driver
from .loader import find_clash, probe_loader, probe_unlisted, probe_unversioned
from .messages import LoaderRequest

__all__ = ["probe_driver", "probe_machine", "watch_machine"]

# Slow queries leave the processor to the drivers that are still listing, but not to one that hangs.
HEAD_START_SECONDS = 1.5


def probe_machine(*, thorough: bool = True, cancel: threading.Event | None = None) -> Snapshot:
    return deque(watch_machine(thorough=thorough, cancel=cancel), maxlen=1)[0]


def watch_machine(
    *, thorough: bool = True, wake: bool = True, cancel: threading.Event | None = None
) -> Generator[Snapshot, None, None]:
    """A Snapshot before any driver is loaded, then one for each answer. Raises Cancelled on `cancel`.

    `thorough` adds the slow properties and the loader's view, once the devices are known.
    Without `wake`, a GPU that slept until now is marked `asleep`, and no kernel is built for it.
    """
    probe_deadline()  # a bad setting fails here, before any work
    drivers = find_drivers()
    snapshot = Snapshot(
        cltop_version=__version__,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        tools=("cltop",),
        system=_system(),
        drivers=drivers,
    )
    yield snapshot
    # Asked first, since loading a driver wakes its GPUs for a moment.
    sleeping = [] if wake else [gpu for gpu in pci_gpus() if is_asleep(gpu.folder)]
    probes = _Probes(drivers, thorough, sleeping)
    try:
        while answer := probes.next_answer(cancel):
            if isinstance(answer, Loader):
                snapshot = replace(snapshot, loader=answer)
            else:
                probes.offered[answer[0].file] = answer
                in_order = sorted(probes.offered.values(), key=lambda each: each[0].bundled)
                drivers, platforms = zip(*in_order, strict=True)
                snapshot = replace(snapshot, drivers=drivers, platforms=_numbered(platforms))
            if all(driver.status != "pending" for driver in drivers):
                probes.all_listed.set()
            yield snapshot
    finally:
        probes.stop()


class _Probes:
    """A thread for each driver and one for the loader, each of which waits on its own child."""

    def __init__(self, drivers: Sequence[Driver], thorough: bool, sleeping: Sequence[PciGpu]) -> None:
        self.offered: dict[str, Offer] = {d.file: (d, ()) for d in drivers}
        self.all_listed = threading.Event()
        self._thorough, self._sleeping = thorough, sleeping
        self._loader_may_add = system.REGISTERS_DRIVERS and not chosen_driver()
        self._stopped = threading.Event()
        self._answers: SimpleQueue[Offer | Loader | Exception | None] = SimpleQueue()
        jobs: list[Callable[[], None]] = [partial(self._driver, driver) for driver in drivers]
        if thorough or self._loader_may_add:
            jobs.append(self._loader)
        if not drivers:
            self.all_listed.set()
        self._running = len(jobs)
        self._threads = [threading.Thread(target=self._run, args=(job,), daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def next_answer(self, cancel: threading.Event | None) -> Offer | Loader | None:
        while self._running:
            if cancel is not None and cancel.is_set():
                raise Cancelled
            with suppress(Empty):
                answer = self._answers.get(timeout=POLL_SECONDS)
                if isinstance(answer, Exception):
                    raise answer
                if answer is not None:
                    return answer
                self._running -= 1
        return None

    def stop(self) -> None:
        self._stopped.set()
        self.all_listed.set()
        for thread in self._threads:
            thread.join()

    def _run(self, job: Callable[[], None]) -> None:
        try:
            job()
            self._answers.put(None)
        except Exception as error:
            self._answers.put(error)

    def _driver(self, driver: Driver) -> None:
        self._offer(*probe_driver(driver, cancel=self._stopped))

    def _offer(self, driver: Driver, platforms: tuple[Platform, ...]) -> None:
        platforms = tuple(replace(p, devices=tuple(map(self._marked, p.devices))) for p in platforms)
        self._answers.put((driver, platforms))
        if self._thorough and any(platform.devices for platform in platforms):
            self.all_listed.wait(HEAD_START_SECONDS)
            self._answers.put(add_slow_properties(driver, platforms, self._stopped))

    def _marked(self, device: Device) -> Device:
        return replace(device, asleep=any(may_be(device, gpu) for gpu in self._sleeping))

    def _loader(self) -> None:
        if self._thorough:
            self.all_listed.wait(HEAD_START_SECONDS)
        loader = probe_loader(LoaderRequest(null_platform=self._thorough), self._stopped)
        if self._thorough:
            self._answers.put(loader)
        self.all_listed.wait()
        offered = list(self.offered.values())
        if self._loader_may_add and (unlisted := probe_unlisted(loader, offered, self._stopped)):
            self._offer(*unlisted)
        if self._thorough:
            clash = find_clash(loader, [driver for driver, _ in offered], self._stopped)
            unversioned = probe_unversioned(loader, self._stopped)
            self._answers.put(replace(loader, clash=clash, unversioned=unversioned))


def _numbered(offered: Sequence[tuple[Platform, ...]]) -> tuple[Platform, ...]:
    return tuple(
        replace(
            platform, devices=tuple(replace(each, id=f"{p}:{d}") for d, each in enumerate(platform.devices))
        )
        for p, platform in enumerate(chain.from_iterable(offered))
    )


def _system() -> dict[str, str]:
    facts = {"os": host.system(), "kernel": host.release(), "architecture": host.machine()}
    with suppress(OSError):
        facts["distribution"] = host.freedesktop_os_release()["PRETTY_NAME"]
    return facts
