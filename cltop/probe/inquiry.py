"""Runs one probe child, and turns its crash or hang into a status or a property's error."""

import os
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from cltop.child.parent import ChildFailed, run_child
from cltop.errors import InputError
from cltop.model import Address, Described, Device, Driver, Loader, Platform
from cltop.opencl.catalogue import DEVICE_PROPERTIES, PROPERTIES
from cltop.opencl.property import Kind

from .isolation import isolated_environment
from .messages import Asking, DriverRequest, Listed, LoaderRequest, LoaderSoFar, Question, Unloadable

DEFAULT_DEADLINE = 10.0
LONGEST_DEADLINE = 3600
MOST_FATAL_PROPERTIES = 2


def probe_deadline() -> float:
    """The seconds for which a driver may stay silent."""
    setting = os.environ.get("CLTOP_PROBE_TIMEOUT") or DEFAULT_DEADLINE
    try:
        if 0 < float(setting) <= LONGEST_DEADLINE:
            return float(setting)
    except ValueError:
        pass
    raise InputError(
        f"CLTOP_PROBE_TIMEOUT is {setting!r}; set it to a number of seconds above 0 "
        f"and up to {LONGEST_DEADLINE}, or unset it"
    )


def probe_driver(
    driver: Driver, *, extra_env: Mapping[str, str] | None = None, cancel: threading.Event | None = None
) -> tuple[Driver, tuple[Platform, ...]]:
    """What one driver offers, numbered as if it were alone, without the slow properties.

    A driver that crashes on a property or two is asked again without them: it is ok, and has a `reason`.
    """
    if driver.status == "unloadable":
        return driver, ()
    fatal: dict[str, str] = {}
    failures: list[Driver] = []
    while True:
        asked, listed = "", []
        try:
            request = DriverRequest(os.fsencode(driver.library), fatal)
            for event in _ask(driver, request, Asking | Unloadable | Listed, extra_env, cancel):
                if isinstance(event, Unloadable):
                    return replace(driver, status="unloadable", reason=event.reason), ()
                if isinstance(event, Asking):
                    asked = event.name
                else:
                    listed.append(event)
        except ChildFailed as failure:
            reason = f"{failure.reason} when asked for {asked}" if asked else failure.reason
            failures.append(replace(driver, status=failure.status, reason=reason, log=failure.log))
            if failure.status == "hung" or asked not in PROPERTIES or len(fatal) == MOST_FATAL_PROPERTIES:
                return failures[-1] if failure.status == "hung" else failures[0], ()
            fatal[asked] = _error_from(failure)
        else:
            answered = failures[0] if failures else replace(driver, reason="", log="")
            return replace(answered, status="ok"), tuple(
                _platform(driver, *each) for each in enumerate(listed)
            )


def add_slow_properties(
    driver: Driver, platforms: tuple[Platform, ...], cancel: threading.Event | None
) -> tuple[Platform, ...]:
    """`platforms` with what needs a context or a build. Whatever goes wrong is a property's error."""
    questions = [
        Question(p, d, entry.name)
        for p, platform in enumerate(platforms)
        for d, device in enumerate(platform.devices)
        for entry in DEVICE_PROPERTIES
        if entry.slow and (entry.when is None or entry.when(device, platform))
    ]
    # Builds go last, since they are the likeliest to kill the child.
    questions.sort(key=lambda question: PROPERTIES[question.name].kind is not Kind.IMAGE_FORMATS)
    devices = [list(platform.devices) for platform in platforms]
    for question, answer in zip(questions, _answers(driver, tuple(questions), cancel), strict=False):
        device = devices[question.platform][question.device]
        devices[question.platform][question.device] = replace(
            device, properties=device.properties | answer.properties, errors=device.errors | answer.errors
        )
    return tuple(replace(p, devices=tuple(own)) for p, own in zip(platforms, devices, strict=True))


def probe_loader(cancel: threading.Event | None = None) -> Loader:
    """What an application sees, in the user's own environment."""
    loader, asked = Loader(), ""
    try:
        for event in run_child(
            "cltop.probe.loader_child",
            LoaderRequest(),
            Asking | LoaderSoFar,
            env=os.environ,
            deadline=probe_deadline(),
            cancel=cancel,
        ):
            if isinstance(event, Asking):
                asked = event.name
            else:
                loader = event.loader
    except ChildFailed as failure:
        if asked:  # the platforms were listed, which is all that most applications need of the loader
            outcomes = loader.null_platform | {asked: _error_from(failure)}
            return replace(loader, null_platform=outcomes, log=failure.log)
        return replace(loader, status=failure.status, reason=failure.reason, log=failure.log)
    return loader


def _ask(
    driver: Driver,
    request: DriverRequest,
    event_type: Any,
    extra_env: Mapping[str, str] | None,
    cancel: threading.Event | None,
) -> Iterator[Any]:
    env = isolated_environment(driver) | dict(extra_env or {})
    return run_child(
        "cltop.probe.driver_child", request, event_type, env=env, deadline=probe_deadline(), cancel=cancel
    )


def _answers(
    driver: Driver, questions: tuple[Question, ...], cancel: threading.Event | None
) -> list[Described]:
    answers: list[Described] = []
    if not questions:
        return answers
    try:
        request = DriverRequest(os.fsencode(driver.library), questions=questions)
        for answer in _ask(driver, request, Described, None, cancel):
            answers.append(answer)
    except ChildFailed as failure:
        error = _error_from(failure)
        for question in questions[len(answers) :]:
            answers.append(Described(errors={question.name: error}))
            error = f"not asked: the driver {failure.status} on an earlier query"
    return answers


def _error_from(failure: ChildFailed) -> str:
    return f"the driver {failure.status}: {failure.reason}"


def _platform(driver: Driver, index: int, listed: Listed) -> Platform:
    devices = tuple(
        Device(
            id=f"{index}:{number}",
            properties=device.properties,
            errors=device.errors,
            address=Address(icd=driver.icd, library=driver.library, platform=index, device=number),
        )
        for number, device in enumerate(listed.devices)
    )
    return Platform(
        properties=listed.platform.properties,
        errors=listed.platform.errors,
        devices=devices,
        driver=driver.file,
        bundled=driver.bundled,
    )
