"""Large blocks of host memory. Filling them with noise is slow, so it is done while a driver compiles."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

import numpy as np
from numpy.typing import NDArray

from cltop.bench.measure.noise import CHUNK_BYTES, Noise
from cltop.bench.measure.pinning import processors

Bytes = NDArray[np.uint8]
PAGE_BYTES, HUGE_PAGE_BYTES = 4096, 2 << 20
MOST_THREADS = 8


def aligned(count: int) -> Bytes:
    """Bytes that start on a page, and on a huge one if they fill one. numpy asks the system for those.

    Pages on either side of a huge page's edge can evict each other from the L1 of AMD's Zen.
    """
    page = HUGE_PAGE_BYTES if count >= HUGE_PAGE_BYTES else PAGE_BYTES
    padded = np.empty(count + page, np.uint8)
    return padded[-padded.ctypes.data % page :][:count]


class Block:
    """Host memory that is filled with noise from its start."""

    def __init__(self, memory: Bytes, noise: Noise) -> None:
        self.memory, self._noise = memory, noise
        self.forget()

    def forget(self) -> None:
        self._unfilled = deque(range(0, self.memory.size, CHUNK_BYTES))

    @property
    def filled(self) -> int:
        return self._unfilled[0] if self._unfilled else self.memory.size

    def fill(self, count: int) -> None:
        while self.filled < count:
            self.fill_chunk()

    def fill_chunk(self) -> None:
        """Threads may share the work. Raises IndexError once it is done."""
        offset = self._unfilled.popleft()
        self._noise.write(self.memory[offset : offset + CHUNK_BYTES].view(np.uint32), offset)


class HostMemory:
    def __init__(self, noise: Noise) -> None:
        self.noise = noise
        self._reserved: list[Block] = []  # the first is wanted soonest
        self.borrowed: list[Block] = []  # a driver's mapped memory, filled last and only to fault it in

    def reserve(self, count: int) -> None:
        self._reserved.append(Block(aligned(count), self.noise))

    def take(self, count: int) -> Block:
        """A reserved block of this size, which is left alone from now on, or else a fresh one."""
        for index, block in enumerate(self._reserved):
            if block.memory.size == count:
                return self._reserved.pop(index)
        return Block(aligned(count), self.noise)

    @contextmanager
    def filling(self) -> Iterator[None]:
        """Meanwhile spare processors fill the reserved blocks. Nothing may be measured or taken."""
        blocks = self._reserved + self.borrowed
        ended, waiting = Event(), [block for block in blocks if block.filled < block.memory.size]

        def fill() -> None:
            for block in waiting:
                with suppress(IndexError):
                    while not ended.is_set():
                        block.fill_chunk()

        spare = min(len(processors()) - 1, MOST_THREADS) if waiting else 0
        threads = [Thread(target=fill) for _ in range(spare)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ended.set()
            for thread in threads:
                thread.join()
