"""Transfers between ordinary host memory and a buffer, timed as the calling program feels them."""

from collections.abc import Sequence
from functools import cached_property
from timeit import repeat
from typing import Any

import numpy as np
import pyopencl as cl

from cltop.bench.measure.benchmark import Benchmark
from cltop.bench.measure.noise import CHUNK_BYTES, WORD, Noise, word_sum
from cltop.bench.measure.programs import Template
from cltop.bench.measure.sampling import ORDINARY, QUICK, Figure, Sampler
from cltop.bench.measure.session import Array, Session
from cltop.bench.measure.workload import NoFigure, Shape, Workload, doubling
from cltop.bench.memory import MIB
from cltop.text import figure, size

PAGE_BYTES = 4096
PAGE_WORDS = PAGE_BYTES // WORD
TO_HOST = ("read", "read-nonblocking", "copy-from-mapped")
# A real transfer over a fast bus can beat one core's memcpy a few times over, but not by this much.
ZERO_COPY_FACTOR = 10


class Ends:
    """Both ends of a transfer. They hold noise, and each page's first word is a stamp that tells its age."""

    def __init__(self, session: Session) -> None:
        self.session, self.queue, self.noise = session, session.queue, Noise(session.random)
        self.capacity = session.room((64 if session.quick else 256) * MIB, 1 / 3)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        self.buffer = cl.Buffer(session.context, flags, self.capacity)
        # Start in mid-page: memcpy runs at a third of its speed on some CPUs if both ends nearly line up.
        padded = np.empty(self.capacity + PAGE_BYTES, np.uint8)
        start = (PAGE_BYTES // 2 - padded.ctypes.data) % PAGE_BYTES
        self._host = padded[start : start + self.capacity].view(np.uint32)
        self._unstamped_sums: list[int] = []

    def host(self, count: int, stamp: int) -> Array:
        for offset, words in self.noise.chunks(len(self._unstamped_sums) * CHUNK_BYTES, count):
            words[::PAGE_WORDS] = 0
            self._host[offset // WORD :][: words.size] = words
            self._unstamped_sums.append(word_sum(words))
        self._host[: count // WORD : PAGE_WORDS] = stamp
        return self._host[: count // WORD]

    def holds(self, words: Array, stamp: int) -> bool:
        expected = sum(self._unstamped_sums[: words.nbytes // CHUNK_BYTES]) + stamp * words.size // PAGE_WORDS
        if np.all(words[::PAGE_WORDS] == stamp) and word_sum(words) == expected % (1 << 32):
            return True
        self._unstamped_sums.clear()  # the host's end may be spoilt: make it anew for the next row
        return False

    def new_stamp(self) -> int:
        return int(self.session.random.integers(1 << 32))


class Move(Workload):
    """One way of moving data. Its `items` are bytes."""

    beyond_caches = True

    def __init__(self, ends: Ends, variant: str) -> None:
        self.ends, self.variant, self.floor = ends, variant, ends.capacity
        self.ladder = doubling(Shape(CHUNK_BYTES), ("items", ends.capacity))
        self.mapped: Any = None
        self.loaded = self.stamp = 0  # how much the buffer holds, and the stamp that must arrive

    def work(self, shape: Shape) -> int:
        return shape.items

    def prepare(self, shape: Shape) -> None:
        self.unmap()
        ends, whole = self.ends, max(shape.items, CHUNK_BYTES)
        if self.variant in (*TO_HOST, "map", "unmap") and self.loaded < whole:
            self.loaded, self.stamp = whole, ends.new_stamp()
            cl.enqueue_copy(ends.queue, ends.buffer, ends.host(whole, self.stamp))
        newest = ends.new_stamp()
        self.host = ends.host(whole, newest)[: shape.items // WORD]
        if self.variant not in (*TO_HOST, "map"):
            self.stamp = newest
        if self.variant == "copy-from-mapped":
            self.map(cl.map_flags.READ)
        elif self.variant in ("copy-to-mapped", "unmap"):
            self.map(cl.map_flags.WRITE)
        if self.variant == "unmap":
            self.mapped[::PAGE_WORDS] = self.stamp

    def enqueue(self, shape: Shape) -> Sequence[cl.Event]:
        queue, buffer, blocking = self.ends.queue, self.ends.buffer, "nonblocking" not in self.variant
        match self.variant:
            case "write" | "write-nonblocking":
                cl.enqueue_copy(queue, buffer, self.host, is_blocking=blocking).wait()
            case "read" | "read-nonblocking":
                cl.enqueue_copy(queue, self.host, buffer, is_blocking=blocking).wait()
            case "map":
                self.map(cl.map_flags.READ)
            case "unmap":
                self.unmap()
            case "copy-from-mapped":
                np.copyto(self.host, self.mapped)
            case "copy-to-mapped":
                np.copyto(self.mapped, self.host)
        return ()

    def is_right(self, shape: Shape) -> bool:
        if self.variant in TO_HOST:
            return self.ends.holds(self.host, self.stamp)
        if self.variant != "map":
            self.unmap()
            self.map(cl.map_flags.READ)
        return self.ends.holds(self.mapped, self.stamp)

    def review(self, shape: Shape, seconds: float) -> None:
        if self.variant not in ("map", "unmap"):
            return
        host_copy = min(repeat(lambda: np.copyto(self.host, self.mapped), number=1, repeat=2))
        if seconds * ZERO_COPY_FACTOR < host_copy or not Sampler(self.ends.queue, self).scales(
            shape, seconds
        ):
            took = f"the call took {figure(seconds * 1e6)} us for {size(shape.items)}"
            raise NoFigure("unsupported", f"zero-copy: {took}", zero_copy=True)

    def describe(self, shape: Shape) -> dict[str, Any]:
        return {"transfer_bytes": shape.items, "working_set_bytes": 2 * shape.items}

    def map(self, flags: cl.map_flags) -> None:
        enqueue_map: Any = cl.enqueue_map_buffer  # its type stub leaves out the event that it returns
        self.mapped, _ = enqueue_map(self.ends.queue, self.ends.buffer, flags, 0, self.host.shape, np.uint32)

    def unmap(self) -> None:
        if self.mapped is not None:
            mapping, self.mapped = self.mapped.base, None
            mapping.release(self.ends.queue).wait()


class Transfer(Benchmark):
    @cached_property
    def ends(self) -> Ends:
        return Ends(self.session)

    def templates(self, variant: str) -> list[Template]:
        return []

    def measure(self, variant: str) -> Figure:
        move = Move(self.ends, variant)
        try:
            return Sampler(self.session.queue, move).measure(QUICK if self.session.quick else ORDINARY)
        finally:
            move.unmap()


BENCHMARK = Transfer
