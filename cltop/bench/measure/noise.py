"""Incompressible data of any size that is cheap to make, to sum and to check."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cltop.bench.memory import MIB

Words = NDArray[np.uint32]
NOISE_WORDS = 2048
CHUNK_BYTES = MIB
WORD = 4


def word_sum(words: Words) -> int:
    return int(words.sum(dtype=np.uint32))


class Noise:
    """Word `i` is `table[i % NOISE_WORDS] + i // NOISE_WORDS + key`, as the write kernel makes it.

    Without a key each word is also an ordinary float, of 2**-63 to 2**66, which nothing flushes or rewrites.
    """

    def __init__(self, random: np.random.Generator) -> None:
        signs = random.integers(0, 2, NOISE_WORDS, dtype=np.uint32) << np.uint32(31)
        self.table = signs | random.integers(1 << 29, 3 << 29, NOISE_WORDS, dtype=np.uint32)
        repeats = np.arange(CHUNK_BYTES // self.table.nbytes, dtype=np.uint32)
        self._first_chunk = (self.table + repeats[:, None]).ravel()

    def sum(self, count: int, spacing: int = 1) -> int:
        """Of each `spacing`th word in the first `count` bytes. Both are powers of two."""
        words, repeats = self.table[: count // WORD : spacing], max(1, count // self.table.nbytes)
        return word_sum(words) * repeats + words.size * repeats * (repeats - 1) // 2

    def chunks(self, start: int, end: int, key: int = 0) -> Iterator[tuple[int, Words]]:
        """The byte offset and the words of each chunk. `start` is a multiple of CHUNK_BYTES."""
        for offset in range(start, end, CHUNK_BYTES):
            words = np.empty(min(CHUNK_BYTES, end - offset) // WORD, np.uint32)
            self.write(words, offset, key)
            yield offset, words

    def write(self, words: Words, offset: int, key: int = 0) -> None:
        """Fills them with the chunk at this byte offset, or with its start."""
        np.add(self._first_chunk[: words.size], np.uint32(offset // self.table.nbytes + key), out=words)
