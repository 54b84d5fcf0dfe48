"""The burn's pattern tests over device memory. For children only."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from cltop.bench.measure.noise import WORD
from cltop.bench.measure.session import power_of_two_below
from cltop.burn.checker import LAUNCH_SECONDS, MOST_CHECKS, STINT_SECONDS, Checker, Inspection, Planted
from cltop.burn.protocol import Stint
from cltop.model.burn import Pattern

KINDS = (None, "moving-inversions", "own-address", "random")
ELEMENT = 4 * WORD
LEAST_SLICE, LARGEST_CHUNK = 64 << 10, 256 << 20
ONES = 0xFFFFFFFF
# Solid, alternating, and one bit of each byte in turn.
BACKGROUNDS = (0, 0x55555555, *(0x01010101 << bit for bit in range(8)))


class Fill(NamedTuple):
    pattern: Pattern | None = None  # None: what is there is not known
    key: int = 0
    inverted: int = 0  # bits
    downwards: bool = False  # the order in which it is written


@dataclass
class Chunk:
    buffer: cl.Buffer
    offset: int  # bytes of the chunks before it
    fill: Fill


class Slice(NamedTuple):
    """One launch, which checks for the old fill and writes the new."""

    chunk: Chunk
    start: int
    size: int
    old: Fill
    new: Fill

    def follows(self, other: "Slice") -> bool:
        """Whether it checks any of what `other` writes."""
        overlaps = self.start < other.start + other.size and other.start < self.start + self.size
        return self.chunk is other.chunk and self.old == other.new and overlaps


class MemoryLoad:
    def __init__(self, checker: Checker, wanted: int) -> None:
        self.checker, self.session = checker, checker.session
        self.kernel = cl.Kernel(checker.program, "refill")
        self.group = self.session.fit_group(self.kernel, self.session.group_sizes[0])
        self.rounds = LEAST_SLICE // ELEMENT // self.session.group_sizes[0]
        self.tested = 0
        self._slice_bytes, self._per_stint = LEAST_SLICE, 1
        self._slices = self._plan(wanted)
        self._last: Slice | None = None
        self._unwritten: deque[Slice] = deque(maxlen=MOST_CHECKS)

    def _plan(self, wanted: int) -> Iterator[Slice]:
        """Each new chunk gets every pattern at once, so that a short burn has them all too.

        Then each pass covers all chunks, which shows writes that land in another, and bits that fade.
        """
        chunks = []
        for chunk in self._allocate(wanted):
            chunks.append(chunk)
            fills = self._fills(len(chunks))
            for fill in (*fills, fills[-1]):
                yield from self._pass([chunk], fill)
            self.tested += chunk.buffer.size
        for number in count():
            for fill in self._fills(number):
                yield from self._pass(chunks, fill)

    def _allocate(self, wanted: int) -> Iterator[Chunk]:
        """Small chunks first, for slow devices. It ends early where the driver has no more."""
        offset, largest = 0, power_of_two_below(min(LARGEST_CHUNK, self.session.cl_device.max_mem_alloc_size))
        while size := min(max(offset, 4 * LEAST_SLICE), largest, (wanted - offset) & -LEAST_SLICE):
            try:
                buffer = self.session.allocate(size)
                self.session.write(buffer, np.zeros(1, np.uint32))  # drivers allocate late
            except (cl.Error, MemoryError):
                if offset:
                    return
                raise
            yield Chunk(buffer, offset, Fill())
            offset += size

    def _fills(self, number: int) -> tuple[Fill, ...]:
        background, key = BACKGROUNDS[number % len(BACKGROUNDS)], int(self.session.random.integers(1 << 31))
        return (
            Fill("moving-inversions", 0, background),
            Fill("moving-inversions", 0, background ^ ONES),
            Fill("moving-inversions", 0, background, downwards=True),
            *(Fill("own-address", 0, inverted) for inverted in (0, ONES)),
            *(Fill("random", key, inverted) for inverted in (0, ONES)),
        )

    def _pass(self, chunks: Sequence[Chunk], fill: Fill) -> Iterator[Slice]:
        for chunk in reversed(chunks) if fill.downwards else chunks:
            done, whole = 0, chunk.buffer.size
            while size := min(self._slice_bytes, whole - done):
                yield Slice(chunk, whole - done - size if fill.downwards else done, size, chunk.fill, fill)
                done += size
            chunk.fill = fill

    def _inspection(self, part: Slice, planted: Planted | None = None) -> Inspection:
        chunk, items = part.chunk, part.size // ELEMENT // self.rounds
        wraps, address = divmod(chunk.offset // WORD, 1 << 32)  # words 16 GiB apart must still differ
        fills = [
            np.array([KINDS.index(fill.pattern), fill.key + wraps, fill.inverted, 0], np.uint32)
            for fill in (part.old, part.new)
        ]
        strides = (self.rounds, 1) if self.session.is_cpu else (1, self.group)

        def enqueue(slot: int) -> list[cl.Event]:
            where = (chunk.buffer, address, part.start // ELEMENT)
            walk = (int(part.new.downwards), *strides, self.rounds)
            self.session.set_arguments(self.kernel, self.checker.tallies, slot, *where, *fills, *walk)
            return self.session.launch(self.kernel, items, self.group)

        test = part.old.pattern or "moving-inversions"
        groups = items // self.group
        return Inspection(test, enqueue, groups, lambda word: chunk.offset + word * WORD, planted=planted)

    def prove(self, stint: Stint) -> None:
        """In the slice that was written last."""
        if self._last is None:
            self.run(stint)
        assert self._last
        part = self._last._replace(old=self._last.new)
        words = range(part.start // WORD, (part.start + part.size) // WORD)
        self._launch([part], stint, self.checker.plant(part.chunk.buffer, words))

    def run(self, stint: Stint) -> None:
        parts = list(islice(self._slices, self._per_stint))
        rate = sum(part.size for part in parts) / self._launch(parts, stint)
        fitting = power_of_two_below(min(rate * LAUNCH_SECONDS, 8 * max(part.size for part in parts)))
        self._slice_bytes = max(LEAST_SLICE, min(fitting, LARGEST_CHUNK))
        self._per_stint = max(1, min(round(rate * STINT_SECONDS / self._slice_bytes), MOST_CHECKS))
        self._last = parts[-1]

    def _launch(self, parts: Sequence[Slice], stint: Stint, planted: Planted | None = None) -> float:
        seconds, faults = self.checker.run([self._inspection(part, planted) for part in parts], stint)
        stint.work += sum(part.size * (2 if part.old.pattern else 1) for part in parts)
        for part, fault in zip(parts, faults, strict=True):
            if fault and fault.kind == "dropped":
                self._unwritten.append(part)
            elif fault and any(part.follows(earlier) for earlier in self._unwritten):
                stint.faults.remove(fault)  # the memory is not to blame for what was never written
        return seconds
