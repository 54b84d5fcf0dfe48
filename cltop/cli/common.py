"""What several commands share: options, their input, and safe output."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from cltop.errors import InputError
from cltop.model import Device, Snapshot
from cltop.text import plain_lines

# Readers report a missing file themselves; the type is for shell completion.
FILE = click.Path(allow_dash=True, readable=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
device_option = click.option(
    "-d",
    "--device",
    "device_ids",
    metavar="P:D",
    multiple=True,
    help="A device id from `cltop list`. Repeatable.",
)


def say(text: str = "") -> None:
    click.echo(plain_lines(text))


def warn(text: str) -> None:
    click.echo(f"cltop: {plain_lines(text)}", err=True)


def open_file(file: str) -> Snapshot:
    """The one machine that a file, or `-`, describes. Its notes go to standard error."""
    from cltop.formats.read import read_one

    snapshot = read_one(file)
    for note in snapshot.notes:
        warn(note)
    return snapshot


def pick_devices(snapshot: Snapshot, device_ids: Sequence[str]) -> tuple[Device, ...]:
    """The devices that `-d` names, or all of them."""
    by_id = {device.id: device for device in snapshot.devices}
    for device_id in device_ids:
        if device_id not in by_id:
            known = f"choose from {', '.join(by_id)}" if by_id else "there are none; run `cltop doctor`"
            raise InputError(f"no device has the id {device_id!r}: {known}")
    return tuple(by_id[device_id] for device_id in dict.fromkeys(device_ids)) or snapshot.devices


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
