"""Global memory: reads at each width, writes, copies, strided access, and a sweep of working sets."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyopencl as cl

from cltop.bench.measure.benchmark import TunedBenchmark
from cltop.bench.measure.native import Native, native_reads
from cltop.bench.measure.noise import CHUNK_BYTES, NOISE_WORDS, WORD, word_sum
from cltop.bench.measure.programs import Template
from cltop.bench.measure.sampling import LEAD, LONGEST_LAUNCH, Effort
from cltop.bench.measure.session import Array, Session, mapping, power_of_two_below
from cltop.bench.measure.tuner import Axes, Config
from cltop.bench.measure.workload import (
    CPU_VOLUME,
    GPU_VOLUME,
    MOST_LAUNCHES,
    NoFigure,
    Shape,
    Workload,
    doubling,
)
from cltop.bench.memory import MIB, beyond_caches
from cltop.model import Facts
from cltop.sentence import phrase
from cltop.suite.catalogue import STRIDED, SWEEP, vector_name, width_of
from cltop.text import size

CONTIGUOUS_RUN_BYTES = 16 << 10  # of each stream, for one work-item
STRIDE_BYTES = 128  # between two words of a strided row: a cache line or more on every device
# Over a larger set, a CPU's threads could be in step on different passes, and share each fetch.
MOST_WRAPPED_ON_CPU = 16 * MIB
OPERATIONS = {"write": "WRITE", "strided-write": "WRITE", "copy": "COPY"}  # every other row reads
COMPARE = Template(("compare",))
COMPARED_WORDS = 256  # by one work-item
SUSTAINED = LEAD._replace(sampling=0.4)  # a processor's memory may speed up only after tenths of a second


class NoiseBuffer:
    """A buffer of noise, filled only as far as it is read: a slow device never gets to the end."""

    def __init__(self, session: Session, capacity: int) -> None:
        self.session, self.noise, self.capacity = session, session.host_memory.noise, capacity
        self.buffer, self._filled = session.allocate_noisy(capacity)

    def fill(self, count: int) -> None:
        for offset, words in self.noise.chunks(self._filled, max(count, CHUNK_BYTES)):
            self.session.write(self.buffer, words, offset)
            self._filled = offset + words.nbytes


class GlobalMemory(TunedBenchmark):
    @property
    def _capacity(self) -> int:
        """Never from the cache that a device reports, which may be a small part of what it has."""
        return self.session.room((512 if self.session.is_cpu else 1024) * MIB, 1 / 2)

    def host_blocks(self, variant: str) -> list[int]:
        if not self.session.works_in_place or variant in SWEEP:
            return []
        return [self._capacity, self._capacity // 2] if variant in OPERATIONS else [self._capacity]

    @cached_property
    def source(self) -> NoiseBuffer:
        return NoiseBuffer(self.session, self._capacity)

    @cached_property
    def target(self) -> cl.Buffer:
        return self.session.allocate(self.source.capacity // 2)

    def _width(self, variant: str) -> int:
        return 1 if variant in STRIDED else width_of(variant if variant.startswith("float") else self.lead)

    def effort(self, variant: str) -> Effort:
        return SUSTAINED if (effort := super().effort(variant)) is LEAD else effort

    def native(self, working_set_bytes: int) -> Native | None:
        """It reads the kernel's own buffer."""
        count = power_of_two_below(max(working_set_bytes, beyond_caches(self.session.device)))
        if count > self.source.capacity:
            return None
        self.source.fill(count)
        words = mapping(self.session.queue, self.source.buffer, cl.map_flags.READ, count)
        return native_reads(words.view(np.float32))

    def axes(self, variant: str) -> Axes:
        walk = {"pattern": self.session.patterns, "work_group": self.session.group_sizes}
        if variant in OPERATIONS:
            return {**walk, "streams": (4,), "stores": ("cached",) if variant in STRIDED else self._stores}
        # A CPU has few threads, so each must keep more loads in flight.
        streams = (8, 4) if self.session.is_cpu else (4, 8)
        return {**walk, "streams": streams if variant == self.lead else streams[:1]}

    @property
    def _stores(self) -> tuple[str, ...]:
        """A CPU reads a line before it writes to it, unless the store is a streaming one."""
        return ("streaming", "cached") if self.session.is_cpu else ("cached", "streaming")

    def templates(self, variant: str) -> list[Template]:
        return [*super().templates(variant), *([COMPARE] if variant in OPERATIONS else [])]

    def template(self, variant: str, config: Config) -> Template:
        macros = {
            "T": vector_name("uint", self._width(variant)),
            "LANES": self._width(variant),
            "SPACING": _spacing(variant),
            OPERATIONS.get(variant, "READ"): 1,
            "STAGGERED": int(not self.session.is_cpu),
            "STREAMING": int(config.get("stores") == "streaming"),
            "STREAMS(f)": " ".join(f"f({stream})" for stream in range(config["streams"])),
            "NOISE_WORDS": NOISE_WORDS,
        }
        return Template(("fold", "global_memory"), tuple(macros.items()))

    def workload(self, variant: str, config: Config) -> Workload:
        if SWEEP.get(variant, 0) > self.source.capacity:
            raise NoFigure(
                "unsupported", phrase("there is memory for a set of {} at most", size(self.source.capacity))
            )
        kernel = self.session.programs.kernel(self.template(variant, config))
        layout = (self.source, kernel, self._width(variant) * WORD, _spacing(variant), config)
        if variant in OPERATIONS:
            return Store(*layout, self.target, copies=variant == "copy")
        return Read(*layout, SWEEP.get(variant))


def _spacing(variant: str) -> int:
    """Elements from one that is visited to the next."""
    return STRIDE_BYTES // WORD if variant in STRIDED else 1


class Walk(Workload):
    """Work-items share out a set of `extent` bytes, of which they visit each `spacing`th element."""

    def __init__(
        self, source: NoiseBuffer, kernel: cl.Kernel, element: int, spacing: int, config: Config, extent: int
    ) -> None:
        self.session, self.source, self.kernel, self.spacing = source.session, source, kernel, spacing
        self.group = self.session.fit_group(kernel, config["work_group"])
        self.round_bytes: int = config["streams"] * element  # that one work-item visits in a round
        self.contiguous = config["pattern"] == "contiguous"
        self.floor = self.whole = extent // spacing
        self.ladder = self._ladder(element)

    def _ladder(self, element: int) -> list[Shape]:
        volume = GPU_VOLUME
        if self.session.is_cpu:
            volume = CPU_VOLUME if self.whole * self.spacing <= MOST_WRAPPED_ON_CPU else self.whole
        visits = volume // self.round_bytes
        rounds = CONTIGUOUS_RUN_BYTES // (element * self.spacing) if self.contiguous else 128 // element
        rounds = max(4, min(rounds, visits // self.group))
        items = min(visits // rounds, self.session.output.capacity // WORD)
        stages = ("rounds", rounds), ("items", items), ("launches", MOST_LAUNCHES)
        return doubling(Shape(self.group, rounds=4), *stages)

    def moved(self, shape: Shape) -> int:
        return shape.items * shape.rounds * self.round_bytes * shape.launches

    def visited(self, shape: Shape) -> int:
        """Bytes, each counted once."""
        return min(self.whole, self.moved(shape) // shape.launches)

    def arguments(self, shape: Shape) -> tuple[int, ...]:
        strides = (shape.rounds, 1) if self.contiguous else (1, self.group)
        return self.visited(shape) // self.round_bytes, self.group * shape.rounds, *strides, shape.rounds

    def work(self, shape: Shape) -> int:
        return self.moved(shape)

    def working_set(self, shape: Shape) -> int:
        return self.visited(shape) * self.spacing

    def enqueue(self, shape: Shape) -> Sequence[cl.Event]:
        return self.session.launch(self.kernel, shape.items, self.group, shape.launches)

    def answer(self, shape: Shape) -> Array:
        return self.session.output.read(np.uint32)

    def describe(self, shape: Shape) -> dict[str, Any]:
        stride = {"stride_bytes": STRIDE_BYTES} if self.spacing > 1 else {}
        sizes = {"work_items": shape.items, "working_set_bytes": self.working_set(shape)}
        return {"work_group": self.group, **sizes, **stride}


class Read(Walk):
    def __init__(
        self,
        source: NoiseBuffer,
        kernel: cl.Kernel,
        element: int,
        spacing: int,
        config: Config,
        exactly: int | None,
    ) -> None:
        """Reads a set of `exactly` so many bytes, or else the largest that it can."""
        super().__init__(source, kernel, element, spacing, config, exactly or source.capacity)
        self.beyond_caches = exactly is None

    def prepare(self, shape: Shape) -> None:
        self.source.fill(self.working_set(shape))
        out = self.session.output.cleared(shape.items * WORD)
        self.session.set_arguments(self.kernel, self.source.buffer, out, *self.arguments(shape))

    def is_right(self, shape: Shape, answer: Array) -> bool:
        one_pass = self.source.noise.sum(self.working_set(shape), self.spacing)
        return word_sum(answer) == one_pass * (self.moved(shape) // self.visited(shape)) % (1 << 32)

    def review(self, shape: Shape, seconds: float) -> None:
        if not self.beyond_caches and self.visited(shape) < self.whole:
            reason = phrase("one pass would take this device over {:g} s", LONGEST_LAUNCH)
            raise NoFigure("unsupported", reason, Facts(too_slow=True))


class Store(Walk):
    """Writes noise, or copies it. Each sample adds a new key, so an earlier one's output is wrong."""

    beyond_caches = True

    def __init__(
        self,
        source: NoiseBuffer,
        kernel: cl.Kernel,
        element: int,
        spacing: int,
        config: Config,
        target: cl.Buffer,
        *,
        copies: bool,
    ) -> None:
        super().__init__(source, kernel, element, spacing, config, source.capacity // 2)
        self.target, self.key = target, 0
        self.traffic = 2 if copies else 1  # a copy reads each byte and writes it
        self.floor *= self.traffic

    def work(self, shape: Shape) -> int:
        return self.moved(shape) * self.traffic

    def working_set(self, shape: Shape) -> int:
        return super().working_set(shape) * self.traffic

    def prepare(self, shape: Shape) -> None:
        self.source.fill(self.visited(shape) * self.spacing)
        self.key = int(self.session.random.integers(1, 1 << 31))
        buffers = self.source.buffer, self.target
        self.session.set_arguments(self.kernel, *buffers, *self.arguments(shape), self.key)

    def answer(self, shape: Shape) -> Array:
        session, count = self.session, self.visited(shape) // WORD
        compare = session.programs.kernel(COMPARE)
        group = session.fit_group(compare, min(count, session.group_sizes[0]))
        words = min(COMPARED_WORDS, count // group)
        strides = (words, 1) if session.is_cpu else (1, group)
        out = session.output.cleared(count // words * WORD)
        buffers = self.source.buffer, self.target
        session.set_arguments(compare, *buffers, self.key, self.spacing, *strides, words, out)
        session.launch(compare, count // words, group)
        return session.output.read(np.uint32)

    def is_right(self, shape: Shape, answer: Array) -> bool:
        return word_sum(answer) == self.visited(shape) // WORD


BENCHMARK = GlobalMemory
