"""What several commands share: options, their input, and safe output."""

import re
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from cltop.errors import InputError
from cltop.model import Device, Snapshot
from cltop.opencl.naming import known_name
from cltop.suite.options import LEAST_MEMORY
from cltop.text import plain, plain_lines, size

INTERRUPTED = 130

# Readers report a missing file themselves; the type is for shell completion.
FILE = click.Path(allow_dash=True, readable=False)
PATH = click.Path(readable=False, path_type=Path)


class OneOf(click.Choice[str]):
    """In any case of letters. `advice` is for someone who wants something else."""

    def __init__(self, choices: Sequence[str], advice: str) -> None:
        super().__init__(choices, case_sensitive=False)
        self._advice = advice

    def get_invalid_choice_message(self, value: object, ctx: click.Context | None) -> str:
        return f"{super().get_invalid_choice_message(value, ctx)} {self._advice}"


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
verbose_option = click.option("-v", "--verbose", is_flag=True, help="Show every row and note.")
force_option = click.option("--force", is_flag=True, help="Let -o replace any file.")
device_option = click.option(
    "-d",
    "--device",
    "device_ids",
    metavar="DEVICE",
    multiple=True,
    help="gpu, cpu, a part of the name, or an id from `cltop list`. Repeatable.",
)


def parse_size(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([kmgt])i?)?b?", text.strip().lower())
    if not match:
        raise click.BadParameter(f"{text!r} is not a size; write one like 512M or 1.5G")
    count = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))
    if count < LEAST_MEMORY:
        raise click.BadParameter(
            f"{size(count)} is too little; give at least {size(LEAST_MEMORY)}, as in 512M"
        )
    return count


memory_limit_option = click.option(
    "--memory-limit",
    metavar="SIZE",
    callback=parse_size,
    help="Device memory that a test may use, such as 512M or 2G.",
)


def say(text: str = "") -> None:
    click.echo(plain_lines(text))


def warn(text: str) -> None:
    click.echo(f"cltop: {plain_lines(text)}", err=True)


def own_up(traceback: str) -> None:
    warn(f"internal error, which is cltop's own fault; please report it:\n{traceback}")


def own_up_to_bugs(snapshot: Snapshot) -> None:
    """Gives, once each, the tracebacks of our bugs that ended a child."""
    from cltop.present.results import traceback_of

    logs = [driver.log for driver in snapshot.drivers if driver.status == "internal-error"]
    logs += [traceback_of(row) for device in snapshot.devices for row in device.results]
    for log in filter(None, dict.fromkeys(logs)):
        own_up(log)


def pick_devices(snapshot: Snapshot, device_ids: Sequence[str]) -> tuple[Device, ...]:
    """The devices that `-d` names, or all of them."""
    picked: dict[str, Device] = {}
    for wanted in device_ids:
        found = {device.id: device for device in snapshot.devices if is_meant(device, wanted)}
        if not found:
            listed = ", ".join(
                f"{device.id} ({plain(_told_apart(device, snapshot))})" for device in snapshot.devices
            )
            known = f"choose from {listed}" if listed else "there are none; run `cltop doctor`"
            raise InputError(f"no device matches {wanted!r}: {known}")
        picked |= found
    return tuple(picked.values()) or snapshot.devices


def _told_apart(device: Device, snapshot: Snapshot) -> str:
    """Its name, and its driver where another offers one of that name."""
    name, platform = known_name(device), snapshot.platform_of(device)
    others = (each for other in snapshot.platforms if other is not platform for each in other.devices)
    if name not in map(known_name, others):
        return name
    return f"{name}, {platform.name} {device.text('CL_DRIVER_VERSION')}".rstrip()


def is_meant(device: Device, wanted: str) -> bool:
    """Whether `-d wanted` names the device."""
    wanted = wanted.strip()
    if wanted == device.id or re.fullmatch(r"\d+:\d+", wanted):
        return wanted == device.id
    if wanted.lower() == "cpu":
        return device.is_cpu
    if wanted.lower() == "gpu":
        return device.kind == "GPU" and not device.is_cpu
    names = (device.name, known_name(device), device.text("CL_DEVICE_BOARD_NAME_AMD"))
    if re.fullmatch("[0-9]{1,2}", wanted):  # as in Vega 64; most names have such digits somewhere
        return any(wanted in name.split() for name in names)
    return bool(_letters(wanted)) and any(_letters(wanted) in _letters(name) for name in names)


def _letters(text: str) -> str:
    """So that rtx2060 finds RTX 2060, and "core i7" finds Core(TM) i7."""
    return re.sub(r"\((r|tm)\)|[\W_]", "", text.casefold())


@contextmanager
def cancel_on_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a closed terminal set the event, so that what has finished can be kept."""
    cancel = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if (hangup := getattr(signal, "SIGHUP", None)) and signal.getsignal(hangup) != signal.SIG_IGN:  # nohup
        numbers.append(hangup)
    # From another thread, since the interrupted one may hold the event's lock.
    before = [signal.signal(n, lambda *_: threading.Thread(target=cancel.set).start()) for n in numbers]
    try:
        yield cancel
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
