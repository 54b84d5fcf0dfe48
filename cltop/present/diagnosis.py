"""The doctor's wording, for the command line, the screen and reports. Foreign text in it is still raw."""

from collections import Counter
from typing import Literal, NamedTuple

from cltop.doctor.checks import CHECKS
from cltop.model import Check, Device, Finding, Snapshot, Verdict
from cltop.text import counted

_OUTCOMES = {
    "ok": "ok",
    "unsupported": "unsupported",
    "wrong": "WRONG",
    "failed": "FAILED",
    "cancelled": "skipped",
}
_AILMENTS = {
    "build-failed": "builds no kernel",
    "linker-missing": "builds no kernel",
    "wrong-answer": "wrong answers",
    "benchmark-wrong": "wrong answers",
    "check-failed": "fails a check",
    "device-unavailable": "not available",
    "device-no-compiler": "no compiler",
    "driver-clover": "retired driver",
    "internal-error": "not checked",
}
_ANSWERS = {True: "yes", False: "no", None: "cannot tell"}


def summary(snapshot: Snapshot) -> str:
    """One sentence on the findings, such as `1 error, 2 notes.`"""
    counts = Counter(finding.severity for finding in snapshot.findings)
    problems = [counted(counts[severity], severity) for severity in ("error", "warning") if counts[severity]]
    notes = [counted(counts["info"], "note")] if counts["info"] else []
    return ", ".join((problems or ["No problem found"]) + notes) + "."


class Health(NamedTuple):
    state: Literal["ok", "unchecked", "warning", "error"]
    words: str


def health(snapshot: Snapshot, device: Device) -> Health:
    """A word or two for the overview. Only a device that has passed its checks is said to work."""
    for finding in snapshot.findings:
        if finding.device == device.id and finding.severity != "info":
            return Health(finding.severity, _AILMENTS.get(finding.code, finding.code.replace("-", " ")))
    proved = device.checks or any(row.status == "ok" and row.tool == "cltop" for row in device.results)
    return Health("ok", "works") if proved else Health("unchecked", "listed")


def worst_finding(snapshot: Snapshot) -> Finding | None:
    """The likeliest cause of trouble, if there is trouble."""
    return next((finding for finding in snapshot.findings if finding.severity != "info"), None)


def headline(snapshot: Snapshot) -> list[str]:
    """The verdict, and then the likeliest cause."""
    worst = worst_finding(snapshot)
    return [summary(snapshot), *([worst.message] if worst else [])]


def has_errors(snapshot: Snapshot) -> bool:
    return any(finding.severity == "error" for finding in snapshot.findings)


def finding_title(finding: Finding) -> str:
    return f"{finding.severity} [{finding.code}]"


def check_title(check: Check) -> str:
    return CHECKS.get(check.name, check.name)


def check_outcome(check: Check) -> str:
    """A word that needs no colour, then the reason if there is one."""
    return f"{_OUTCOMES[check.status]}: {check.reason}" if check.reason else _OUTCOMES[check.status]


def verdict_title(verdict: Verdict) -> str:
    """Such as `darktable 5.4.1: no`."""
    name = f"{verdict.app} {verdict.app_version}".strip()
    return f"{name}{', by its own log' if verdict.observed else ''}: {_ANSWERS[verdict.usable]}"


def verdict_lines(verdict: Verdict) -> list[str]:
    """The deciding rule, what changes it, and the notes."""
    return [verdict.rule, *([f"To change it: {verdict.change}"] if verdict.change else []), *verdict.notes]


def is_usable(device: Device, app: str) -> bool | None:
    """The application's own log outranks a prediction."""
    verdicts = [verdict for verdict in device.verdicts if verdict.app == app and verdict.usable is not None]
    return max(verdicts, key=lambda verdict: verdict.observed).usable if verdicts else None


def app_summary(snapshot: Snapshot, app: str) -> str:
    answers = [(device.id, is_usable(device, app)) for device in snapshot.devices]
    if usable := [device_id for device_id, answer in answers if answer]:
        which = ", ".join(usable) if len(usable) <= 8 else f"{len(usable)} of {len(answers)} devices"
        return f"{app} can use {which}."
    if any(answer is None for _, answer in answers):
        return f"The data cannot tell whether {app} can use a device."
    return f"{app} can use no device."


def loader_lines(snapshot: Snapshot) -> list[str]:
    """What applications see through the system's loader; empty where cltop did not ask it."""
    loader = snapshot.loader
    if loader is None or not (snapshot.drivers or loader.library):
        return []
    if loader.status != "ok":
        return [f"Nothing: the loader failed. {loader.status.capitalize()}: {loader.reason}."]
    lines = []
    for platform in loader.platforms:
        names = (
            name if count == 1 else f"{count} × {name}" for name, count in Counter(platform.devices).items()
        )
        lines.append(f"{platform.name}: {', '.join(names) or 'no device'}")
    return lines or ["No platform."]
