"""Finds the fastest OpenCL CPU device that a device can honestly be held against."""

import threading
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from cltop.bench.families.pipeline.lines import lines
from cltop.bench.options import Options
from cltop.model import Device, Snapshot

from .ask import Stopped, ask_plan, ask_rows
from .protocol import Plan


class Baseline(NamedTuple):
    name: str
    times: dict[str, float]  # by stage, in ms


def rivals(snapshot: Snapshot, device: Device) -> list[Device]:
    """The other CPU devices, without twins. A simulator claims every type, and is not among them."""
    others = (d for d in snapshot.devices if d.kind == "CPU" and d.address and d.key != device.key)
    return list({(snapshot.platform_of(other).driver, other.name): other for other in others}.values())


def fastest_rival(
    devices: list[Device], options: Options, photo: Plan, cancel: threading.Event, *, transfers: bool
) -> Baseline | None:
    """The fastest in a trial that then gets every stage of this photo right, and sooner than numpy."""
    options = replace(options, quick=False, memory_limit=None)  # both are for the device under test
    plans = []
    for device in devices:
        with suppress(Stopped):
            plans.append((ask_plan(device, options, cancel), device))
    for plan, device in sorted(plans, key=lambda pair: -pair[0].trial_speedup):
        if plan.trial_speedup <= 1:
            break
        with suppress(Stopped):
            stages = lines(
                ask_rows(device, options, replace(plan, width=photo.width, height=photo.height), cancel)
            )
            times = {line.name: (line.spent_ms if transfers else line.device_ms) or 0 for line in stages}
            if all(times.values()) and sum(times.values()) < sum(line.baseline_ms or 0 for line in stages):
                return Baseline(f"{device.name}, CPU device {device.id}", times)
    return None
