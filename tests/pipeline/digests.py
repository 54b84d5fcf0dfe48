"""A program for test_drivers: prints each stage's tile count and output digest, under several rooms."""

import hashlib
import json
import sys
from collections import deque

import pyopencl as cl

from cltop.bench.families.pipeline.developer import Developer
from cltop.bench.families.pipeline.program import Program
from cltop.bench.families.pipeline.stages import STAGES
from cltop.bench.families.pipeline.tiling import Room, cut

WIDTH, HEIGHT = 208, 144
ROOMS = {
    "whole": Room(10**9, 10**9, WIDTH, HEIGHT, 16),
    "some": Room(1_000_000, 10**9, WIDTH, HEIGHT, 16),
    "narrow": Room(10**9, 10**9, 80, 64, 16),
}


def digests(program, room):
    developer = Developer(program, WIDTH, HEIGHT)
    for stage in STAGES:
        tiles = cut(stage, WIDTH, HEIGHT, room)
        deque(developer.run(stage, tiles, runs=1))
        yield (
            len(tiles),
            hashlib.sha256(developer.after.rows(0, developer.after.height).tobytes()).hexdigest(),
        )


if __name__ == "__main__":
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    program = Program(cl.CommandQueue(context), images=sys.argv[1] == "images")
    print(json.dumps({name: list(digests(program, room)) for name, room in ROOMS.items()}))
