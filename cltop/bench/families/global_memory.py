"""Global memory: reads at each width, writes, copies, and reads over a sweep of working sets."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyopencl as cl

from cltop.bench.catalogue import SWEEP, vector_name, width_of
from cltop.bench.measure.benchmark import TunedBenchmark
from cltop.bench.measure.noise import CHUNK_BYTES, NOISE_WORDS, WORD, Noise, word_sum
from cltop.bench.measure.programs import Template
from cltop.bench.measure.sampling import LONGEST_LAUNCH
from cltop.bench.measure.session import Session
from cltop.bench.measure.tuner import Axes, Config
from cltop.bench.measure.workload import MOST_LAUNCHES, NoFigure, Shape, Workload, doubling
from cltop.bench.memory import MIB
from cltop.text import size

CONTIGUOUS_RUN_BYTES = 16 << 10  # of each stream, for one work-item
# One launch passes over a set this small many times. Over a larger one, two passes under way
# at once would share each fetch from memory, so that takes several launches.
MOST_WRAPPED_BYTES, WRAPPED_VOLUME = 16 * MIB, 1024 * MIB


class Source:
    """A buffer of noise, filled only as far as it is read: a slow device never gets to the end."""

    def __init__(self, session: Session) -> None:
        self.session, self.noise = session, Noise(session.random)
        # Never sized from the cache that a device reports, which may be a small part of what it has.
        wanted = (512 if session.is_cpu else 1024) * MIB // (4 if session.quick else 1)
        self.capacity = session.room(wanted, 1 / 2)
        self.buffer = session.allocate(self.capacity)
        self._sums: list[int] = []

    def fill(self, count: int) -> None:
        for offset, words in self.noise.chunks(len(self._sums) * CHUNK_BYTES, max(count, CHUNK_BYTES)):
            cl.enqueue_copy(self.session.queue, self.buffer, words, dst_offset=offset)
            self._sums.append(word_sum(words))

    def sum(self, count: int) -> int:
        if count < CHUNK_BYTES:
            return sum(word_sum(words) for _, words in self.noise.chunks(0, count))
        return sum(self._sums[: count // CHUNK_BYTES])


class GlobalMemory(TunedBenchmark):
    @cached_property
    def source(self) -> Source:
        return Source(self.session)

    @cached_property
    def target(self) -> cl.Buffer:
        return self.session.allocate(self.source.capacity // 2)

    def _width(self, variant: str) -> int:
        return width_of(variant if variant.startswith("float") else self.lead)

    def axes(self, variant: str) -> Axes:
        walk = {"pattern": self.session.patterns, "work_group": self.session.group_sizes}
        if variant in ("write", "copy"):
            return {**walk, "streams": (4,), "stores": ("cached", "streaming")}
        # A CPU has few threads, so each must keep more loads in flight.
        streams = (8, 4) if self.session.is_cpu else (4, 8)
        return {**walk, "streams": streams if variant == self.lead else streams[:1]}

    def template(self, variant: str, config: Config) -> Template:
        macros = {
            "T": vector_name("uint", self._width(variant)),
            "LANES": self._width(variant),
            variant.upper() if "stores" in config else "READ": 1,
            "STREAMING": int(config.get("stores") == "streaming"),
            "STREAMS(f)": " ".join(f"f({stream})" for stream in range(config["streams"])),
            "NOISE_WORDS": NOISE_WORDS,
        }
        return Template(("fold", "global_memory"), tuple(macros.items()))

    def workload(self, variant: str, config: Config) -> Workload:
        if SWEEP.get(variant, 0) > self.source.capacity:
            raise NoFigure(
                "unsupported", f"there is memory for a set of {size(self.source.capacity)} at most"
            )
        kernel = self.session.programs.kernel(self.template(variant, config))
        walk = Walk(self.session, kernel, self._width(variant), config)
        if "stores" in config:
            return Store(walk, self.source, self.target, copies=variant == "copy")
        return Read(walk, self.source, SWEEP.get(variant))


class Walk:
    """How a kernel's work-items share out a working set."""

    def __init__(self, session: Session, kernel: cl.Kernel, width: int, config: Config) -> None:
        self.session, self.kernel, self.element = session, kernel, width * WORD
        self.group = session.fit_group(kernel, config["work_group"])
        self.round_bytes: int = config["streams"] * self.element  # that one work-item visits in a round
        self.contiguous = config["pattern"] == "contiguous"

    def volume(self, shape: Shape) -> int:
        """Bytes that one launch visits."""
        return shape.items * shape.rounds * self.round_bytes

    def ladder(self, volume: int) -> list[Shape]:
        rounds = CONTIGUOUS_RUN_BYTES // self.element if self.contiguous else max(4, 128 // self.element)
        visits = volume // self.round_bytes
        rounds = max(4, min(rounds, visits // self.group))
        items = min(visits // rounds, self.session.output.capacity // WORD)
        stages = ("rounds", rounds), ("items", items), ("launches", MOST_LAUNCHES)
        return doubling(Shape(self.group, rounds=4), *stages)

    def arguments(self, shape: Shape, working_set: int) -> tuple[int, ...]:
        strides = (shape.rounds, 1) if self.contiguous else (1, self.group)
        return working_set // self.round_bytes, self.group * shape.rounds, *strides, shape.rounds

    def launch(self, shape: Shape) -> list[cl.Event]:
        return self.session.launch(self.kernel, shape.items, self.group, shape.launches)

    def describe(self, shape: Shape, working_set: int) -> dict[str, Any]:
        return {"work_group": self.group, "work_items": shape.items, "working_set_bytes": working_set}


class Read(Workload):
    def __init__(self, walk: Walk, source: Source, exactly: int | None) -> None:
        """Reads a set of `exactly` so many bytes, or else the largest that it can."""
        self.walk, self.source, self.beyond_caches = walk, source, exactly is None
        self.floor = wanted = exactly or source.capacity
        self.ladder = walk.ladder(WRAPPED_VOLUME if wanted <= MOST_WRAPPED_BYTES else wanted)

    def _working_set(self, shape: Shape) -> int:
        return min(self.floor, self.walk.volume(shape))

    def work(self, shape: Shape) -> int:
        return self.walk.volume(shape) * shape.launches

    def prepare(self, shape: Shape) -> None:
        session, count = self.walk.session, self._working_set(shape)
        self.source.fill(count)
        out = session.output.cleared(shape.items * WORD)
        session.set_arguments(self.walk.kernel, self.source.buffer, out, *self.walk.arguments(shape, count))

    def enqueue(self, shape: Shape) -> Sequence[cl.Event]:
        return self.walk.launch(shape)

    def is_right(self, shape: Shape) -> bool:
        count = self._working_set(shape)
        expected = self.source.sum(count) * (self.work(shape) // count)
        return word_sum(self.walk.session.output.read(np.uint32)) == expected % (1 << 32)

    def describe(self, shape: Shape) -> dict[str, Any]:
        return self.walk.describe(shape, self._working_set(shape))

    def review(self, shape: Shape, seconds: float) -> None:
        if not self.beyond_caches and self._working_set(shape) < self.floor:
            raise NoFigure("unsupported", f"one pass would take this device over {LONGEST_LAUNCH:g} s")


class Store(Workload):
    """Writes noise, or copies it. Each sample adds a new key, so an earlier one's output is wrong."""

    beyond_caches = True

    def __init__(self, walk: Walk, source: Source, target: cl.Buffer, *, copies: bool) -> None:
        self.walk, self.source, self.target = walk, source, target
        self.traffic = 2 if copies else 1  # a copy reads each byte and writes it
        self.ladder = walk.ladder(target.size)
        self.floor = self._working_set(self.ladder[-1])
        self.key = 0

    def _working_set(self, shape: Shape) -> int:
        return self.walk.volume(shape) * self.traffic

    def work(self, shape: Shape) -> int:
        return self._working_set(shape) * shape.launches

    def prepare(self, shape: Shape) -> None:
        session, count = self.walk.session, self.walk.volume(shape)
        self.source.fill(count)
        self.key = int(session.random.integers(1 << 31))
        walk = self.walk.arguments(shape, count)
        session.set_arguments(self.walk.kernel, self.source.buffer, self.target, *walk, self.key)

    def enqueue(self, shape: Shape) -> Sequence[cl.Event]:
        return self.walk.launch(shape)

    def is_right(self, shape: Shape) -> bool:
        for offset, expected in self.source.noise.chunks(0, self.walk.volume(shape), self.key):
            written = np.empty_like(expected)
            cl.enqueue_copy(self.walk.session.queue, written, self.target, src_offset=offset)
            if not np.array_equal(written, expected):
                return False
        return True

    def describe(self, shape: Shape) -> dict[str, Any]:
        return self.walk.describe(shape, self._working_set(shape))


BENCHMARK = GlobalMemory
