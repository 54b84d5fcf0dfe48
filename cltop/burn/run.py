"""Burns several devices at once, each in a child of its own, and watches their temperature."""

import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import datetime
from threading import Event

from msgspec.structs import replace

from cltop.bench.options import LEAST_MEMORY
from cltop.burn.events import Burning, BurnOptions
from cltop.burn.ledger import Ledger, concluded
from cltop.burn.protocol import BurnRequest, Stint
from cltop.burn.room import memory_to_test
from cltop.child.parent import Cancelled, ChildFailed, run_child
from cltop.model import Device, Reading
from cltop.model.burn import Burn
from cltop.probe.isolation import isolated_environment
from cltop.sensors.sampling import sample

# Processors are built to run at 95 °C. Most GPUs begin to hold back well below 90.
GPU_LIMIT_C, CPU_LIMIT_C = 90, 100
START_DEADLINE_SECONDS, DEADLINE_SECONDS = 120.0, 30.0
SENSOR_WAIT_SECONDS = 3
READING_SECONDS = EVENT_SECONDS = 1.0
POLL_SECONDS = 0.1


def run_burn(
    devices: Sequence[Device], options: BurnOptions, cancel: Event
) -> Generator[Burning, None, None]:
    """Each device's last event has its verdict, whatever happens.

    Threads do the work, so the temperature is watched even while nobody takes these events.
    """
    burners, over, sensed = [_Burner(device, options, len(devices)) for device in devices], Event(), Event()
    with ThreadPoolExecutor(len(devices) + 1, "burn") as pool:
        try:
            sensors = pool.submit(_watch, burners, over, sensed)
            sensed.wait(SENSOR_WAIT_SECONDS)
            rooms = memory_to_test(devices, {each.device.id: each.reading for each in burners})
            running = {pool.submit(each.run, rooms[each.device.id]): each for each in burners}
            due = 0.0
            while running:
                if sensors.done():
                    sensors.result()  # no burn goes on unwatched
                for burner in burners if cancel.is_set() else ():
                    burner.stop.set()
                for ended in wait(running, POLL_SECONDS).done:
                    yield Burning(running.pop(ended).device, ended.result())
                if time.monotonic() >= due:
                    due = time.monotonic() + EVENT_SECONDS
                    yield from (Burning(each.device, each.so_far) for each in running.values())
        finally:
            for event in (over, *(burner.stop for burner in burners)):
                event.set()


def _watch(burners: Sequence["_Burner"], over: Event, sensed: Event) -> None:
    devices = [burner.device for burner in burners]
    for _, readings in sample(devices, over, interval=READING_SECONDS, processes=False):
        for burner in burners:
            burner.take(readings[burner.device.id])
        if not any(reading.pending for reading in readings.values()):
            sensed.set()


class _Burner:
    def __init__(self, device: Device, options: BurnOptions, devices: int) -> None:
        self.device, self.options, self._devices = device, options, devices
        self.reading, self.stop = Reading(), Event()
        self._limit = options.temperature_limit_c or (CPU_LIMIT_C if device.is_cpu else GPU_LIMIT_C)
        self._too_hot: float | None = None
        self._loaded = False
        self.so_far = Burn(
            verdict="running",
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            planned_seconds=options.seconds,
            temperature_limit_c=self._limit,
        )

    def take(self, reading: Reading) -> None:
        self.reading = reading
        if (reading.temperature_c or 0) >= self._limit and not self.stop.is_set():
            self._too_hot = reading.temperature_c
            self.stop.set()

    def run(self, room: int) -> Burn:
        memory = max(LEAST_MEMORY, min(room, self.options.memory_limit or room))
        ledger, due = Ledger(replace(self.so_far, memory_planned_bytes=memory), self._devices), 0.0
        try:
            with closing(self._stints(memory)) as stints:
                for stint in stints:
                    ledger.add(stint, self.reading)
                    if time.monotonic() >= due:
                        self.so_far, due = ledger.summary(), time.monotonic() + EVENT_SECONDS / 2
        except ChildFailed as failure:
            traceback = failure.log if failure.internal else ""
            return concluded(replace(ledger.summary(), lost=failure.account, traceback=traceback))
        except Cancelled:
            if self._too_hot is None:
                return concluded(ledger.summary(), "cancelled")
            return concluded(replace(ledger.summary(), hottest_c=self._too_hot), "overheated")
        return concluded(ledger.summary())

    def _stints(self, memory: int) -> Generator[Stint, None, None]:
        try:
            yield from self._child(BurnRequest(self.device, self.options.seconds, memory, tuned=True))
        except ChildFailed as failure:
            if self._loaded or failure.internal or failure.kind or failure.status == "hung":
                raise
            # A candidate of the tuner may have crashed the compiler, which is no fault of the device.
            yield from self._child(BurnRequest(self.device, self.options.seconds, memory, tuned=False))

    def _child(self, request: BurnRequest) -> Iterator[Stint]:
        assert self.device.address
        stints = run_child(
            "cltop.burn",
            request,
            Stint,
            env=isolated_environment(self.device.address),
            deadline=lambda: DEADLINE_SECONDS if self._loaded else START_DEADLINE_SECONDS,
            cancel=self.stop,
            # A processor under load must still feed the other devices.
            low_priority=self.device.is_cpu and (self.options.low_priority or self._devices > 1),
            memory_limit=request.memory,
        )
        with closing(stints):
            for stint in stints:
                self._loaded = True
                yield stint
