"""Transfers between host memory and a buffer, timed as the calling program feels them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from timeit import repeat
from typing import Any

import numpy as np
import pyopencl as cl

from cltop.bench.measure.benchmark import Benchmark
from cltop.bench.measure.host_memory import PAGE_BYTES, Block
from cltop.bench.measure.noise import CHUNK_BYTES, WORD, word_sum
from cltop.bench.measure.sampling import LEAD, ORDINARY, QUICK, Figure, Sampler
from cltop.bench.measure.session import DRIVER_FAULTS, Array, Session, mapping
from cltop.bench.measure.workload import NoFigure, Shape, Workload, doubling
from cltop.bench.memory import MIB, beyond_caches
from cltop.model import Facts
from cltop.sentence import phrase
from cltop.suite.catalogue import PINNED
from cltop.text import figure, size

PAGE_WORDS = PAGE_BYTES // WORD
QUICK_BYTES, MOST_BYTES = 64 * MIB, 256 * MIB  # at each end
FIRST_BYTES = 2 * MIB  # from here, two steps of the sampler reach 128 MiB
TO_HOST = ("read", "read-nonblocking", "copy-from-mapped")
HOST_COPIES = ("copy-from-mapped", "copy-to-mapped")
# A real transfer over a fast bus can beat one core's memcpy a few times over, but not by this much.
ZERO_COPY_FACTOR = 10
ZERO_COPY_TRIES = 6
HOST_SIDE = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR

SHARED_NOTE = phrase("crosses no bus: the device shares the host's memory")
HOST_COPY_NOTE = phrase("crosses no bus: this is a copy within the host's memory; the pinned rows cross it")


class Ends:
    """Both ends of a transfer. They hold noise, and each page's first word is a stamp that tells its age."""

    def __init__(self, session: Session, queue: cl.CommandQueue, buffer: cl.Buffer, *, pinned: bool) -> None:
        """`pinned` is of the host's end."""
        self.session, self.queue, self.buffer, self.capacity = session, queue, buffer, buffer.size
        room = self.capacity + PAGE_BYTES
        if pinned:
            staging = cl.Buffer(session.context, HOST_SIDE, room)
            memory = mapping(queue, staging, cl.map_flags.READ | cl.map_flags.WRITE, room)
            self._block = Block(memory.view(np.uint8), session.host_memory.noise)
        else:
            self._block = session.host_memory.take(room)
        # Start in mid-page: memcpy runs at a third of its speed on some CPUs if both ends nearly line up.
        self._host = self._block.memory.view(np.uint32)[PAGE_WORDS // 2 :][: self.capacity // WORD]
        self._unstamped_sums: list[int] = []

    def host(self, count: int, stamp: int) -> Array:
        for offset in range(len(self._unstamped_sums) * CHUNK_BYTES, count, CHUNK_BYTES):
            self._block.fill(offset + CHUNK_BYTES + PAGE_BYTES)
            words = self._host[offset // WORD :][: CHUNK_BYTES // WORD]
            words[::PAGE_WORDS] = 0
            self._unstamped_sums.append(word_sum(words))
        self._host[: count // WORD : PAGE_WORDS] = stamp
        return self._host[: count // WORD]

    def holds(self, words: Array, stamp: int) -> bool:
        expected = sum(self._unstamped_sums[: words.nbytes // CHUNK_BYTES]) + stamp * words.size // PAGE_WORDS
        if np.all(words[::PAGE_WORDS] == stamp) and word_sum(words) == expected % (1 << 32):
            return True
        self._unstamped_sums.clear()  # the host's end may be spoilt: make it anew for the next row
        self._block.forget()
        return False

    def new_stamp(self) -> int:
        return int(self.session.random.integers(1 << 32))


class Move:
    """One way of moving data between two ends."""

    def __init__(self, ends: Ends, way: str) -> None:
        self.ends, self.way = ends, way
        self.mapped: Any = None
        self.loaded = self.stamp = 0  # how much the buffer holds, and the stamp that must arrive

    def prepare(self, count: int) -> None:
        self.unmap()
        ends, whole = self.ends, max(count, CHUNK_BYTES)
        if self.way in (*TO_HOST, "map", "unmap") and self.loaded < whole:
            self.loaded, self.stamp = whole, ends.new_stamp()
            cl.enqueue_copy(ends.queue, ends.buffer, ends.host(whole, self.stamp))
        newest = ends.new_stamp()
        self.host = ends.host(whole, newest)[: count // WORD]
        if self.way not in (*TO_HOST, "map"):
            self.stamp = newest
        if self.way == "copy-from-mapped":
            self.map(cl.map_flags.READ)
        elif self.way in ("copy-to-mapped", "unmap"):
            self.map(cl.map_flags.WRITE)
        if self.way == "unmap":
            self.mapped[::PAGE_WORDS] = self.stamp

    def start(self) -> cl.Event | None:
        """An event to wait for, if it may not have ended."""
        queue, buffer, blocking = self.ends.queue, self.ends.buffer, "nonblocking" not in self.way
        match self.way:
            case "write" | "write-nonblocking":
                return cl.enqueue_copy(queue, buffer, self.host, is_blocking=blocking)
            case "read" | "read-nonblocking":
                return cl.enqueue_copy(queue, self.host, buffer, is_blocking=blocking)
            case "map":
                self.map(cl.map_flags.READ)
            case "unmap":
                self.unmap()
            case "copy-from-mapped":
                np.copyto(self.host, self.mapped)
            case "copy-to-mapped":
                np.copyto(self.mapped, self.host)
        return None

    def arrived(self) -> bool:
        if self.way in TO_HOST:
            return self.ends.holds(self.host, self.stamp)
        if self.way != "map":
            self.unmap()
            self.map(cl.map_flags.READ)
        return self.ends.holds(self.mapped, self.stamp)

    def host_copy_seconds(self) -> float:
        return min(repeat(lambda: np.copyto(self.host, self.mapped), number=1, repeat=2))

    def map(self, flags: int) -> None:
        self.mapped = mapping(self.ends.queue, self.ends.buffer, flags, self.host.nbytes)

    def unmap(self) -> None:
        if self.mapped is not None:
            base, self.mapped = self.mapped.base, None
            base.release(self.ends.queue).wait()


class Moves(Workload):
    """One move, or two at once. Its `items` are the bytes of each."""

    beyond_caches, runs_kernels = True, False

    def __init__(self, *moves: Move) -> None:
        self.moves, self.session = moves, moves[0].ends.session
        capacity = moves[0].ends.capacity
        self.ladder = doubling(Shape(min(FIRST_BYTES, capacity)), ("items", capacity))
        self.floor = self.work(self.ladder[-1])

    def work(self, shape: Shape) -> int:
        return shape.items * len(self.moves)

    def prepare(self, shape: Shape) -> None:
        for move in self.moves:
            move.prepare(shape.items)

    def enqueue(self, shape: Shape) -> Sequence[cl.Event]:
        events = [move.start() for move in self.moves]
        for move in self.moves[1:]:  # a wait submits only its own queue
            move.ends.queue.flush()
        for event in filter(None, events):
            event.wait()
        return ()

    def answer(self, shape: Shape) -> Array:
        return np.array([move.arrived() for move in self.moves])

    def is_right(self, shape: Shape, answer: Array) -> bool:
        return bool(answer.all())

    def review(self, shape: Shape, seconds: float) -> None:
        move, sampler = self.moves[0], Sampler(self.session.stopwatch, self)
        if move.way not in ("map", "unmap"):
            return
        too_quick = move.host_copy_seconds() / ZERO_COPY_FACTOR
        # On a busy machine, the wait for a driver's thread can pass for a copy.
        for _ in range(ZERO_COPY_TRIES):
            if seconds >= too_quick:
                seconds = min(seconds, sampler.run(shape).seconds)
        if seconds < too_quick or not sampler.scales(shape, seconds):
            took = phrase("the call took {} us for {}", figure(seconds * 1000000.0), size(shape.items))
            raise NoFigure("unsupported", phrase("zero-copy: {}", took), Facts(zero_copy=True))

    def describe(self, shape: Shape) -> dict[str, Any]:
        return {"transfer_bytes": self.work(shape), "working_set_bytes": 2 * self.work(shape)}


class Transfer(Benchmark):
    runs_kernels = False
    _lent: Any = None  # the buffer's words, mapped until the first row

    @cached_property
    def _capacity(self) -> int:
        wanted = QUICK_BYTES if self.session.quick else min(beyond_caches(self.session.device), MOST_BYTES)
        return self.session.room(wanted, 1 / 3)

    def host_blocks(self, variant: str) -> list[int]:
        return [] if variant in PINNED else [self._capacity + PAGE_BYTES]

    def borrow_memory(self) -> None:
        session = self.session
        if session.works_in_place:
            with suppress(*DRIVER_FAULTS), session.risks.taking("early map"):  # its own rows will tell of it
                self._lent = mapping(session.queue, self._buffer, cl.map_flags.WRITE, self._capacity)
                session.host_memory.borrowed = [Block(self._lent.view(np.uint8), session.host_memory.noise)]

    @cached_property
    def _buffer(self) -> cl.Buffer:
        """As clpeak has it."""
        return cl.Buffer(self.session.context, HOST_SIDE, self._capacity)

    @cached_property
    def _ordinary(self) -> Ends:
        if self._lent is not None:
            self.session.host_memory.borrowed = []
            self._lent.base.release(self.session.queue).wait()
            self._lent = None
        return Ends(self.session, self.session.queue, self._buffer, pinned=False)

    @cached_property
    def _pinned(self) -> tuple[Ends, Ends]:
        """One for each direction, each on a queue of its own."""
        for name in ("_ordinary", "_buffer"):
            vars(self).pop(name, None)  # the pinned rows come last, and take their memory
        session, half = self.session, max(CHUNK_BYTES, self._capacity // 2)
        queues = session.queue, cl.CommandQueue(session.context)
        up, down = (Ends(session, queue, session.allocate(half), pinned=True) for queue in queues)
        return up, down

    def measure(self, variant: str) -> Figure:
        crosses_bus = self._crosses_bus(variant)
        found = self._sample(variant)
        notes = () if crosses_bus or self.session.is_cpu else (self._why_no_bus,)
        return found._replace(config=found.config | {"crosses_bus": crosses_bus}, notes=found.notes + notes)

    def _sample(self, variant: str) -> Figure:
        if variant in PINNED:
            up, down = Move(self._pinned[0], "write-nonblocking"), Move(self._pinned[1], "read-nonblocking")
            moves = dict(zip(PINNED, ((up,), (down,), (up, down)), strict=True))[variant]
        else:
            moves = (Move(self._ordinary, variant),)
        headline = variant == self.test.headline(self.session.device)
        try:
            effort = QUICK if self.hasty else LEAD if headline else ORDINARY
            return Sampler(self.session.stopwatch, Moves(*moves)).measure(effort)
        finally:
            for move in moves:
                move.unmap()

    def _crosses_bus(self, variant: str) -> bool:
        if self._shares_memory or variant in HOST_COPIES:
            return False
        return variant in (*PINNED, "map", "unmap") or not self._kept_on_host

    @property
    def _shares_memory(self) -> bool:
        return self.session.is_cpu or bool(self.session.device.flag("CL_DEVICE_HOST_UNIFIED_MEMORY"))

    @property
    def _why_no_bus(self) -> str:
        return SHARED_NOTE if self._shares_memory else HOST_COPY_NOTE

    @cached_property
    def _kept_on_host(self) -> bool:
        """Whether the driver keeps clpeak's kind of buffer in RAM, as ROCm does. Then a map moves nothing."""
        try:
            self._sample("map")
        except NoFigure as refusal:
            return refusal.facts.zero_copy
        return False


BENCHMARK = Transfer
