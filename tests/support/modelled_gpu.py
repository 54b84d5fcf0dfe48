"""GPUs on paper, for the real families, sampler and tuner to measure in simulated time.

The rates are assumed, in the range of each card's data sheet. No user ever sees one.
"""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pyopencl as cl

from cltop.bench.families import compute, global_memory, image, local_memory
from cltop.bench.measure.host_memory import HostMemory
from cltop.bench.measure.noise import CHUNK_BYTES, Noise
from cltop.bench.measure.risks import Risks
from cltop.bench.measure.session import Session
from cltop.bench.memory import MIB, Budget
from cltop.bench.timing import Stopwatch
from cltop.model import Device
from cltop.suite.catalogue import BY_NAME

HOST_BYTES_PER_SECOND = 0.7e9  # that numpy checks
WAKE_SECONDS = 30e-6  # until the host hears that the queue is empty
IDLE_CLOCK = 0.25
FAMILIES = {"fp32": compute, "global-bandwidth": global_memory, "local-bandwidth": local_memory}
FAMILIES["image-bandwidth"] = image


@dataclass(frozen=True)
class Card:
    units: int
    flops: float
    memory: float  # bytes a second
    cache: float
    cache_bytes: int
    bus: float
    gap: float  # seconds between two launches
    ramp: float  # seconds from the idle clock to the full one, and back
    hold: float  # seconds of idleness before the clock falls
    best_group: int = 256  # any other size is a tenth slower
    best_chains: int = 8
    tick: float = 1e-9  # of its event timer
    name: str = "GPU"
    vendor: str = ""


CARDS = {
    "H100": Card(132, 60e12, 3000e9, 5000e9, 32 * MIB, 12e9, 4e-6, 0.2, 0.03, best_group=512),
    "RTX 4090": Card(128, 80e12, 950e9, 5000e9, 64 * MIB, 12e9, 4e-6, 0.3, 0.02, best_chains=16),
    "RX 7900 XTX": Card(48, 60e12, 900e9, 2500e9, 64 * MIB, 12e9, 8e-6, 0.4, 0.02, best_group=128),
    "RX 570": Card(32, 5e12, 200e9, 600e9, 2 * MIB, 3e9, 10e-6, 0.1, 0.05, best_group=512),
    "Iris Xe": Card(96, 2e12, 55e9, 300e9, 4 * MIB, 4e9, 15e-6, 0.1, 0.02, best_group=64, best_chains=4),
    "M2": Card(10, 3e12, 90e9, 250e9, 8 * MIB, 4e9, 30e-6, 0.1, 0.02, 512, 8, 1 / 24e6, "Apple M2", "Apple"),
    "Mali": Card(4, 0.4e12, 18e9, 60e9, MIB, 1.5e9, 50e-6, 0.3, 0.05, best_group=512, best_chains=4),
}


class Queue:
    """The host's clock, and an in-order device whose own clock follows its load."""

    def __init__(self, card):
        self.card, self.time, self.free_at, self.level, self.busy = card, 0.0, 0.0, IDLE_CLOCK, 0.0
        self.longest = 0.0

    def now(self):
        return self.time

    def flush(self):
        pass

    def finish(self):
        if self.free_at > self.time:
            self.time = self.free_at + WAKE_SECONDS

    def copy(self, count):
        self.finish()
        self.time += count / self.card.bus

    def run(self, seconds_at_full_clock):
        card, slope = self.card, (1 - IDLE_CLOCK) / self.card.ramp
        start = max(self.time, self.free_at) + card.gap
        self.level = max(IDLE_CLOCK, self.level - slope * max(0, start - self.free_at - card.hold))
        climb = (1 - self.level) / slope
        done_climbing = climb * (1 + self.level) / 2
        if seconds_at_full_clock >= done_climbing:
            took = climb + seconds_at_full_clock - done_climbing
        else:
            took = (math.sqrt(self.level**2 + 2 * slope * seconds_at_full_clock) - self.level) / slope
        self.level, self.free_at = min(1, self.level + slope * took), start + took
        self.busy, self.longest = self.busy + took, max(self.longest, took)
        points = {cl.profiling_info.START: start, cl.profiling_info.END: self.free_at}
        return SimpleNamespace(get_profiling_info=lambda point: round(points[point] / card.tick))


class ModelledSession(Session):
    def __init__(self, card):
        properties = {"CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"], "CL_DEVICE_MAX_COMPUTE_UNITS": card.units}
        names = {"CL_DEVICE_NAME": card.name, "CL_DEVICE_VENDOR": card.vendor}
        self.card, self.device = card, Device(id="0:0", properties=properties | names)
        self.cl_device = SimpleNamespace(image2d_max_width=16384, image2d_max_height=16384)
        self.quick = self.is_cpu = False
        self.budget, self.risks, self.random = (
            Budget(4096 * MIB, 2048 * MIB),
            Risks(),
            np.random.default_rng(0),
        )
        self.queue = Queue(card)
        self.stopwatch = Stopwatch(self.queue, self.device, self.queue.now)
        self.host_memory = HostMemory(Noise(self.random))
        self.programs = SimpleNamespace(build_ahead=list, kernel=lambda t: SimpleNamespace(template=t))

    def allocate_noisy(self, count):
        return None, 0

    def upload(self, array):
        return None

    def write(self, buffer, array, offset=0):
        self.queue.copy(array.nbytes)

    def read(self, buffer, count):
        self.queue.copy(count)
        return np.empty(count, np.uint8)

    def fit_group(self, kernel, wanted):
        return wanted

    def set_arguments(self, kernel, *arguments):
        kernel.arguments = arguments

    def launch(self, kernel, items, group, times=1):
        """Groups run in waves of one for each unit, and a part of a wave takes as long as a whole one."""
        waves = math.ceil(items // group / self.card.units)
        seconds = waves * self.card.units * group * self._item_seconds(kernel, items)
        seconds /= 1 if group == self.card.best_group else 0.9
        return [self.queue.run(seconds) for _ in range(times)]

    def _item_seconds(self, kernel, items):
        """The work is counted from the kernel's macros and arguments, not taken from the workload."""
        card, macros, given = self.card, dict(kernel.template.macros), kernel.arguments
        match kernel.template.files[-1]:
            case "compute":
                chains, steps = macros["CHAINS(f)"].count("f("), given[3] * macros["UNROLL(s)"].count("s")
                lanes = int(macros["WIDTH"] or 1)
                return 2 * lanes * chains * steps / card.flops / (1 if chains == card.best_chains else 0.9)
            case "global_memory":
                part, _, item_stride, _, rounds = given[2:7]
                round_bytes = macros["STREAMS(f)"].count("f(") * macros["LANES"] * 4
                rate = card.cache if part * round_bytes <= card.cache_bytes else card.memory
                return rounds * round_bytes * (1 + ("COPY" in macros)) / rate * (1 if item_stride == 1 else 3)
            case "local_memory":
                return given[2] * 16 * macros["LANES"] * 4 / (4 * card.cache)
            case "image":
                rate = card.cache if items * 256 <= card.cache_bytes else card.memory
                return given[4] * 16 / rate * (1 if given[3][1] else 3)
            case "compare":
                return given[6] * 8 / card.memory


def modelled(card, test, monkeypatch):
    """The test's family on this card. Its answers are always right, and checking them takes the host time."""
    session = ModelledSession(card)

    def is_right(workload, shape, answer):
        session.queue.time += answer.nbytes / HOST_BYTES_PER_SECOND
        return True

    def make_picture(pictures, count):
        session.queue.time += count / HOST_BYTES_PER_SECOND
        session.queue.copy(count)
        return image.Picture(None, min(pictures.widest, count // 256), 0)

    chunk = np.empty(CHUNK_BYTES, np.uint8)
    for workload in (compute.Chains, global_memory.Read, global_memory.Store, local_memory.TileReads):
        monkeypatch.setattr(workload, "is_right", is_right)
    monkeypatch.setattr(image.PixelReads, "is_right", is_right)
    monkeypatch.setattr(image.Pictures, "_make", make_picture)
    monkeypatch.setattr(Noise, "chunks", lambda _, a, b: ((at, chunk) for at in range(a, b, CHUNK_BYTES)))
    monkeypatch.setattr(cl, "wait_for_events", lambda events: None)
    return FAMILIES[test].BENCHMARK(session, BY_NAME[test])
