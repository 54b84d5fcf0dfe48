"""Runs a plan: a timed and verified row for each stage."""

from collections.abc import Iterator

import numpy as np
import pyopencl as cl

from cltop.bench.measure.load import LoadWatch
from cltop.bench.measure.sampling import summarise
from cltop.model import Result, Stage

from .developer import Cost, Developer
from .program import Program
from .protocol import Plan, Request, Row
from .room import tiles_by_stage
from .stages import KERNEL_VERSION, STAGES, TEST, Step
from .tiling import GRAIN, Box, Tile
from .verify import Checked, verify

RUNS = 3
BUSY_NOTE = "machine busy: other programs took much of the CPU, so the true times may be shorter"


def measure(queue: cl.CommandQueue, request: Request, plan: Plan) -> Iterator[Row | None]:
    """Yields rows, with numpy as their baseline, and heartbeats."""
    cuts = tiles_by_stage(request, plan.width, plan.height, images=plan.images)
    program = Program(queue, images=plan.images)
    program.launch_pixels = plan.launch_pixels
    # Some drivers compile a kernel at its first launch.
    warm_up, scrap = Developer(program, GRAIN, GRAIN), Box(0, 0, GRAIN, GRAIN)
    developer = Developer(program, plan.width, plan.height)
    for stage, tiles in zip(STAGES, cuts, strict=True):
        yield from warm_up.run(stage, [Tile(scrap, scrap)], runs=1)
        load = LoadWatch(request.device)
        cost = yield from developer.run(stage, tiles, RUNS)
        checked = yield from verify(stage, developer.before, developer.after)
        yield Row(_result(stage, plan, tiles, cost, checked, busy=bool(load.notes())))


def _result(
    stage: Step, plan: Plan, tiles: list[Tile], cost: Cost, checked: Checked, *, busy: bool
) -> Result:
    if checked.fault:
        return Result(test=TEST, variant=stage.name, unit="ms", status="wrong", reason=checked.fault)
    samples = tuple(1000 * seconds for seconds in cost.samples)
    best, tiled = min(samples), len(tiles) > 1
    overlap = 1 - plan.width * plan.height / sum(tile.outer.area for tile in tiles)
    return Result(
        test=TEST,
        variant=stage.name,
        unit="ms",
        status="ok",
        **summarise(samples, best, cost.timer, {}, [BUSY_NOTE] if busy else [])._asdict(),
        kernel_version=KERNEL_VERSION,
        stage=Stage(
            baseline=f"numpy {np.__version__} on one core",
            baseline_ms=1000 * checked.numpy_seconds,
            transfer_ms=1000 * (cost.needed_transfer + cost.extra_transfer),
            tiles=len(tiles) if tiled else None,
            tiled=tiled,
            tiling_ms=best * overlap + 1000 * cost.extra_transfer if tiled or cost.extra_transfer else None,
        ),
    )
