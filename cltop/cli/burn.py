"""`cltop burn`: sustained, verified load."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing

import click

from cltop.burn.events import Burning, BurnOptions, is_time_with_units, parse_duration
from cltop.burn.needs import verdict_of
from cltop.errors import InputError
from cltop.formats import snapshot_json
from cltop.judge.drivers import through_best_drivers
from cltop.machine import runs
from cltop.machine.base import Machine
from cltop.machine.events import Finished
from cltop.machine.jobs import BurnOrder
from cltop.model import Device, Need, Verdict
from cltop.model.burn import Burn
from cltop.opencl.naming import known_name
from cltop.present.blocks import Block, Heading, Prose
from cltop.present.burn import burn_blocks, mismatch_blocks, sparkline_block, verdict_block, verdict_text
from cltop.present.listing import trouble_lines

from .bare_words import by_meaning, only, words_argument
from .common import (
    INTERRUPTED,
    cancel_on_interrupt,
    device_option,
    is_meant,
    json_option,
    memory_limit_option,
    own_up,
    pick_devices,
    warn,
)
from .live import LiveBlocks
from .machines import machines, on_all_at_once
from .table import say_blocks

LOG_SECONDS = 30


@click.command("burn", short_help="Prove that each device stays right and fast under load.")
@words_argument("[TIME] [DEVICE]...")
@device_option
@click.option("--duration", metavar="TIME", help="Such as 90s, 10m or 8h. Default: 10m.")
@click.option(
    "--temperature-limit",
    type=click.IntRange(30, 150),
    metavar="CELSIUS",
    help="Stop a device whose chip gets this hot. By default it stops after 3 s above a sensor's critical "
    "value, or 3 °C short of its shutdown value; with neither known, at 105.",
)
@memory_limit_option
@json_option
def command(
    words: tuple[str, ...],
    device_ids: tuple[str, ...],
    duration: str | None,
    temperature_limit: int | None,
    memory_limit: int | None,
    as_json: bool,
) -> None:
    """Load every card and processor, or those that -d names, at once, and check every answer.

    Each burns through its best driver, unless -d gives an id. Most of the free memory is tested first;
    then arithmetic and memory take turns. Ctrl-C cancels. Every run is saved with its readings.

    Exits with 1 after an error, overheating, or the loss of a third of the speed, and with 3 if the
    planned memory was not tested, or other programs slowed the device.

    \b
    Examples:
      cltop burn --duration 2s --memory-limit 64M
      cltop burn 1h --temperature-limit 85
    """
    if duration:
        parse_duration(duration)  # before the wait for drivers and hosts
    snapshots = {machine: machine.snapshot(thorough=False) for machine in machines()}
    present = [device for snapshot in snapshots.values() for device in snapshot.devices]

    def is_time(word: str) -> bool:
        is_seconds = word.isdecimal() and not any(is_meant(device, word) for device in present)
        return is_seconds or is_time_with_units(word)

    times, names = by_meaning(words, is_time)
    duration, device_ids = only("duration", duration, *times) or "10m", device_ids + names
    options = BurnOptions(parse_duration(duration), temperature_limit, memory_limit)
    for line in (line for snapshot in snapshots.values() for line in trouble_lines(snapshot)):
        warn(line)
    named = [wanted.strip() for wanted in device_ids]
    chosen = {m: through_best_drivers(s, pick_devices(s, named), named) for m, s in snapshots.items()}
    if not all(chosen.values()):
        warn("there is no OpenCL device to load; `cltop doctor` says why")
        raise SystemExit(1)
    for machine, devices in chosen.items():  # now, and not after ten minutes
        for device in devices:
            for block in mismatch_blocks(snapshots[machine].platform_of(device), device):
                warn(f"{_title(machine, device)}: {block.text}")
    finished: dict[Machine, Finished] = {}
    with cancel_on_interrupt() as cancel, closing(_Watch()) as watch:
        events = on_all_at_once(
            chosen, lambda m: runs.burn(m, snapshots[m], BurnOrder(chosen[m], options), cancel), cancel
        )
        with closing(events):
            for machine, event in events:
                if isinstance(event, InputError):
                    warn(str(event))
                elif isinstance(event, Finished):
                    finished[machine] = event
                else:
                    watch.show(machine, event)
    burns = [burn for m in chosen if m in finished for burn in _report(m, finished[m], chosen[m], as_json)]
    raise SystemExit(_exit_status(burns) if len(finished) == len(chosen) else 2)


def _title(machine: Machine, device: Device) -> str:
    return f"{machine.host} {device.id}  {known_name(device)}".lstrip()


def _report(machine: Machine, end: Finished, devices: Sequence[Device], as_json: bool) -> list[Burn | None]:
    snapshot = end.snapshot.only(devices)
    if as_json:
        click.echo(snapshot_json.dumps(snapshot))
    for device in () if as_json else snapshot.devices:
        say_blocks([Heading(_title(machine, device), snapshot.platform_of(device).name)])
        say_blocks(mismatch_blocks(snapshot.platform_of(device), device), indent=2)
        say_blocks([*(burn_blocks(device.burn) if device.burn else [Prose("No answer.")]), Prose()], indent=2)
    for traceback in {device.burn.traceback for device in snapshot.devices if device.burn} - {""}:
        own_up(traceback)
    saved = end.path and f"saved as {end.path}; `cltop open` plots it"
    for message in filter(None, (end.trouble, end.unsaved or saved)):
        warn(message)
    return [device.burn for device in snapshot.devices]


def _exit_status(burns: Sequence[Burn | None]) -> int:
    """Every device's needs are the run's."""
    silent = Verdict((Need("an answer", "failed"),))
    verdict = Verdict(tuple(need for burn in burns for need in (verdict_of(burn) if burn else silent).needs))
    if not verdict.failed and any(burn and burn.verdict == "cancelled" for burn in burns):
        return INTERRUPTED
    return verdict.exit_code


class _Watch:
    """Progress on standard error: plots for a terminal, and for a log a line now and then."""

    def __init__(self) -> None:
        self._live = LiveBlocks()
        self._burns: dict[str, Burn] = {}
        self._logged: dict[str, float] = {}

    def show(self, machine: Machine, event: Burning) -> None:
        title, burn = _title(machine, event.device), event.burn
        before, self._burns[title] = self._burns.get(title), burn
        if self._live.redraws:
            self._live.show(self._blocks(plotted=True), self._blocks(plotted=False))
        elif burn.verdict == "running" and (
            not before or (burn.errors and not before.errors) or time.monotonic() >= self._logged[title]
        ):
            self._logged[title] = time.monotonic() + LOG_SECONDS
            warn(f"{title}: {verdict_text(burn)}")

    def _blocks(self, *, plotted: bool) -> Iterator[Block]:
        for title, burn in self._burns.items():
            yield Heading(title)
            yield verdict_block(burn)
            if plotted:
                yield sparkline_block(burn)
        yield Prose("Ctrl-C cancels")

    def close(self) -> None:
        self._live.erase()
