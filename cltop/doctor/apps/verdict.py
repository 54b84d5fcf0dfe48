"""Turns an application's rules into a verdict, without guessing at what the data lacks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from cltop.doctor.case import Case
from cltop.doctor.checks import BUILDS, CHECKS
from cltop.model import Check, Described, Device, Platform, Verdict

Value = TypeVar("Value")


class Missing(Exception):
    """A rule needs the property that this names."""


@dataclass(frozen=True)
class Obstacle:
    rule: str
    change: str = ""  # the setting or flag that removes it, if there is one
    note: str = ""
    setting: str = ""  # the line of the application's settings that removes it


@dataclass(frozen=True)
class Candidate:
    """A device before an application. Its getters read the device's or the platform's property, or raise."""

    case: Case
    platform: Platform
    device: Device

    def text(self, name: str) -> str:
        return _known(name, self._owner(name).text(name) or None)

    def number(self, name: str) -> int:
        return _known(name, self._owner(name).number(name))

    def flag(self, name: str) -> bool:
        return _known(name, self._owner(name).flag(name))

    def names(self, name: str) -> tuple[str, ...]:
        owner = self._owner(name)
        return _known(name, owner.names(name) if isinstance(owner.properties.get(name), list) else None)

    def has_type(self, kind: str) -> bool:
        return f"CL_DEVICE_TYPE_{kind}" in self.names("CL_DEVICE_TYPE")

    def _owner(self, name: str) -> Described:
        return self.platform if name.startswith("CL_PLATFORM_") else self.device


Subject = TypeVar("Subject", bound=Candidate)


def judge(
    app: str,
    version: str,
    candidate: Subject,
    rules: Iterable[Callable[[Subject], Obstacle | None]],
    notes: Iterable[str],
    where_to_set: str = "",
) -> Verdict:
    """The first obstacle decides, so `rules` starts with those that no setting removes."""
    if candidate.platform.bundled and not candidate.case.is_visible(candidate.platform, candidate.device):
        reason = "Applications cannot see this device: its driver is bundled with cltop."
        return Verdict(app=app, app_version=version, usable=False, rule=reason)
    obstacles: list[Obstacle] = []
    missing: dict[str, None] = {}
    for rule in (_visible, _available, _little_endian, _builds, *rules):
        try:
            if obstacle := rule(candidate):
                obstacles.append(obstacle)
        except Missing as name:
            missing[str(name)] = None
    lacking = f"The data lacks {', '.join(missing)}."
    remarks = [*_failed_checks(candidate.device), *notes]
    if not obstacles:
        usable, reason = (None, lacking) if missing else (True, "The device meets every rule.")
        return Verdict(app=app, app_version=version, usable=usable, rule=reason, notes=tuple(remarks))
    # Settings help only if they remove every obstacle.
    changes = [f"Set `{each.setting}`." if each.setting else each.change for each in obstacles]
    changes += [where_to_set] * any(each.setting for each in obstacles)
    others = [f"Also: {obstacle.rule}" for obstacle in obstacles[1:]]
    others += [obstacle.note for obstacle in obstacles if obstacle.note] + [lacking] * bool(missing)
    return Verdict(
        app=app,
        app_version=version,
        usable=False,
        rule=obstacles[0].rule,
        change=" ".join(dict.fromkeys(changes)) if all(changes) else "",
        notes=tuple(dict.fromkeys(others + remarks)),
    )


def _known(name: str, value: Value | None) -> Value:
    if value is None:
        raise Missing(name)
    return value


def _visible(candidate: Candidate) -> Obstacle | None:
    if candidate.case.is_visible(candidate.platform, candidate.device):
        return None
    return Obstacle("Applications cannot see this device: the system's loader does not offer it.")


def _available(candidate: Candidate) -> Obstacle | None:
    return None if candidate.flag("CL_DEVICE_AVAILABLE") else Obstacle("The device is not available.")


def _little_endian(candidate: Candidate) -> Obstacle | None:
    return None if candidate.flag("CL_DEVICE_ENDIAN_LITTLE") else Obstacle("The device is not little-endian.")


def _builds(candidate: Candidate) -> Obstacle | None:
    if any(
        check.name == BUILDS and check.status == "failed" and not check.internal
        for check in candidate.device.checks
    ):
        return Obstacle("Kernels must build and run, and cltop's did not.")
    return None


def _failed_checks(device: Device) -> list[str]:
    failed = [CHECKS.get(check.name, check.name).lower() for check in device.checks if _miscomputes(check)]
    return [f"Do not trust its output: the device failed the check of {', '.join(failed)}."] if failed else []


def _miscomputes(check: Check) -> bool:
    return check.status == "wrong" or (
        check.status == "failed" and check.name != BUILDS and not check.internal
    )
