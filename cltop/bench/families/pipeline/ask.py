"""The parent's two questions to a device: how to run the pipeline, and how it ran."""

import threading
from collections.abc import Generator
from contextlib import closing

from cltop.bench.options import Options
from cltop.bench.run import DEADLINE_SECONDS
from cltop.child.parent import ChildFailed, run_child
from cltop.model import Device, Result
from cltop.probe.isolation import isolated_environment

from .protocol import Event, Plan, Refusal, Request, Row


class Stopped(Exception):
    """The child crashed, hung or refused. The message is for people."""


def ask_plan(device: Device, options: Options, cancel: threading.Event) -> Plan:
    (plan,) = (event for event in _events(Request(device, options), cancel) if isinstance(event, Plan))
    return plan


def ask_rows(
    device: Device, options: Options, plan: Plan, cancel: threading.Event
) -> Generator[Result, None, None]:
    """A row for each stage, against numpy."""
    with closing(_events(Request(device, options, plan), cancel)) as events:
        yield from (event.result for event in events if isinstance(event, Row))


def _events(request: Request, cancel: threading.Event) -> Generator[Event, None, None]:
    if request.device.address is None:
        raise Stopped("the device is from a file, not this machine")
    child = run_child(
        f"{__package__}.child",
        request,
        Event,
        env=isolated_environment(request.device.address),
        deadline=DEADLINE_SECONDS,
        cancel=cancel,
        low_priority=request.options.low_priority,
    )
    try:
        with closing(child):
            for event in child:
                if isinstance(event, Refusal):
                    raise Stopped(event.reason)
                yield event
    except ChildFailed as failure:
        raise Stopped(failure.account) from None
