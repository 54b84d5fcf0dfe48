"""Runs the pipeline on a device and streams its rows. No driver is loaded here."""

import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from msgspec.structs import replace

from cltop.bench.options import Options
from cltop.model import Device, Result, Snapshot, Stage, Status

from .ask import Stopped, ask_plan, ask_rows
from .baseline import fastest_rival, rivals
from .protocol import Plan
from .stages import STAGES, TEST, TOTAL

NUMPY_NOTE = "a raw developer's own CPU code uses every core, and is faster than numpy"
RIVAL_NOTE = "no other OpenCL CPU device was both right and faster than numpy"


def run_pipeline(
    snapshot: Snapshot, device: Device, options: Options, cancel: threading.Event
) -> Iterator[Result]:
    """A row for each stage and one for the total, whatever the driver does. Raises Cancelled."""
    rows: list[Result] = []
    try:
        with closing(_stage_rows(snapshot, device, options, cancel)) as measured:
            for row in measured:
                rows.append(row)
                yield row
    except Stopped as error:
        unfinished = [stage.name for stage in STAGES[len(rows) :]]
        for name in unfinished:
            reason = str(error) if name == unfinished[0] else f"not run: {error}"
            rows.append(_without_value(name, "failed", reason))
            yield rows[-1]
    yield total_row(rows)


def total_row(rows: list[Result]) -> Result:
    """The sum of the stages, if every one of them was verified."""
    if bad := next((row for row in rows if row.status != "ok"), None):
        return _without_value(TOTAL, bad.status, f"no total without {bad.variant}")
    stages = [row.stage for row in rows if row.stage]
    value = _sum(row.value for row in rows)
    config = {key: setting for key, setting in rows[0].config.items() if key != "numpy_ms"}
    return replace(
        rows[0],
        variant=TOTAL,
        value=value,
        samples=(),
        notes=tuple(dict.fromkeys(note for row in rows for note in row.notes)),
        spread=sum((row.spread or 0) * (row.value or 0) for row in rows) / value,
        timer="event" if all(row.timer == "event" for row in rows) else "host",
        config=config | {"numpy_ms": round(sum(row.config["numpy_ms"] for row in rows), 3)},
        stage=Stage(
            baseline=stages[0].baseline,
            baseline_ms=_sum(stage.baseline_ms for stage in stages),
            transfer_ms=_sum(stage.transfer_ms for stage in stages),
            tiled=any(stage.tiled for stage in stages),
            tiling_ms=_sum(stage.tiling_ms for stage in stages) or None,
        ),
    )


def _stage_rows(
    snapshot: Snapshot, device: Device, options: Options, cancel: threading.Event
) -> Generator[Result, None, None]:
    # One child at a time: they would disturb each other's times, and their memory would add up.
    plan = ask_plan(device, options, cancel)
    others = rivals(snapshot, device)
    # A program on the CPU needs no transfers, but two equal CPU drivers must not each lose to the other.
    rival = fastest_rival(others, options, plan, cancel, transfers=device.kind == "CPU")
    notes = () if rival else (RIVAL_NOTE, NUMPY_NOTE) if others else (NUMPY_NOTE,)
    config = _config(plan, device)
    with closing(ask_rows(device, options, plan, cancel)) as rows:
        for row in rows:
            if row.stage is None:
                yield replace(row, config=config)
                continue
            stage, numpy_ms = row.stage, round(row.stage.baseline_ms or 0, 3)
            if rival:
                stage = replace(stage, baseline=rival.name, baseline_ms=rival.times[row.variant])
            yield replace(
                row, stage=stage, notes=(*notes, *row.notes), config=config | {"numpy_ms": numpy_ms}
            )


def _config(plan: Plan, device: Device) -> dict[str, object]:
    config = {
        "width": plan.width,
        "height": plan.height,
        "megapixels": plan.width * plan.height / 1e6,
        "size_reason": plan.size_reason,
        "storage": "images" if plan.images else "buffers",
        "storage_reason": plan.storage_reason,
        "device_is_cpu": device.kind == "CPU",
    }
    return {key: value for key, value in config.items() if value}


def _without_value(variant: str, status: Status, reason: str) -> Result:
    return Result(test=TEST, variant=variant, unit="ms", status=status, reason=reason)


def _sum(times: Iterable[float | None]) -> float:
    return sum(ms or 0.0 for ms in times)
