"""Reserved blocks are filled only while that is allowed, and never once they were taken."""

import threading
import time

import numpy as np
import pytest

from cltop.bench.measure import host_memory
from cltop.bench.measure.host_memory import HUGE_PAGE_BYTES, PAGE_BYTES, HostMemory
from cltop.bench.measure.noise import CHUNK_BYTES, Noise

COUNT = 2 * HUGE_PAGE_BYTES + PAGE_BYTES
NOISE = Noise(np.random.default_rng(0))
FILLED = np.concatenate([words for _, words in NOISE.chunks(0, COUNT)]).view(np.uint8)


@pytest.fixture
def blocks(monkeypatch):
    """Every block that is made, full of zeros."""
    made = []

    def zeros(count):
        made.append(np.zeros(count, np.uint8))
        return made[-1]

    monkeypatch.setattr(host_memory, "aligned", zeros)
    monkeypatch.setattr(host_memory, "processors", lambda: range(4))
    return made


def test_every_reserved_block_is_filled_but_none_that_was_taken(blocks):
    memory, threads = HostMemory(NOISE), set(threading.enumerate())
    memory.reserve(COUNT)
    memory.reserve(COUNT)
    taken = memory.take(COUNT)
    assert taken.memory is blocks[0] and not blocks[1].any()
    with memory.filling():
        give_up = time.monotonic() + 30
        while not blocks[1][-PAGE_BYTES:].any() and time.monotonic() < give_up:
            time.sleep(0.001)
    assert set(threading.enumerate()) <= threads
    assert taken.filled == 0 and not taken.memory.any()
    assert memory.take(COUNT).filled == COUNT and np.array_equal(blocks[1], FILLED)


def test_a_block_is_filled_as_far_as_asked_and_anew_once_spoilt(blocks):
    block = HostMemory(NOISE).take(COUNT)
    block.fill(CHUNK_BYTES + 1)
    assert block.filled == 2 * CHUNK_BYTES and not block.memory[block.filled :].any()
    block.memory.fill(7)
    block.forget()
    block.fill(COUNT)
    assert np.array_equal(block.memory, FILLED)


def test_a_block_is_handed_out_once_and_only_for_its_size(blocks):
    memory = HostMemory(NOISE)
    memory.reserve(COUNT)
    other, reserved, fresh = (memory.take(count).memory for count in (PAGE_BYTES, COUNT, COUNT))
    assert reserved is blocks[0] and other is blocks[1] and fresh is blocks[2]
