"""The doctor's wording, for the command line, the screen and reports. Foreign text in it is still raw."""

from collections import Counter
from typing import Literal, NamedTuple

from cltop.doctor.checks import CHECKS
from cltop.doctor.outcome import ELSEWHERE, app_outcome, lists_everything, verdict_on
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
_SYMPTOMS = ("darktable-no-opencl", "tool-error")  # of a pasted log, where another finding may say why
_ANSWERS = {True: "yes", False: "no", None: "cannot tell"}


def summary(snapshot: Snapshot) -> str:
    """One sentence on the findings, such as `1 error, 2 notes.`"""
    counts = Counter(finding.severity for finding in snapshot.findings)
    problems = [counted(counts[severity], severity) for severity in ("error", "warning") if counts[severity]]
    notes = [counted(counts["info"], "note")] if counts["info"] else []
    if not problems and (refusing := _refusing_apps(snapshot)):
        return f"OpenCL shows no fault, but {' and '.join(refusing)} would use no device."
    elsewhere = any(finding.code == ELSEWHERE for finding in snapshot.findings)
    if not (problems or snapshot.devices or elsewhere or lists_everything(snapshot)):
        return "Cannot tell: the file shows no device and no error."
    return ", ".join((problems or ["No problem found"]) + notes) + "."


def _refusing_apps(snapshot: Snapshot) -> list[str]:
    judged = dict.fromkeys(verdict.app for device in snapshot.devices for verdict in device.verdicts)
    return [app for app in judged if app_outcome(snapshot, app).usable is False]


class Health(NamedTuple):
    state: Literal["ok", "unchecked", "warning", "error"]
    words: str


def health(snapshot: Snapshot, device: Device) -> Health:
    """A word or two for the overview. Only a device that has passed its checks is said to work."""
    for finding in snapshot.findings:
        if finding.device == device.id and finding.severity != "info" and not finding.app:
            return Health(finding.severity, _AILMENTS.get(finding.code, finding.code.replace("-", " ")))
    proved = device.checks or any(row.status == "ok" and row.tool == "cltop" for row in device.results)
    return Health("ok", "works") if proved else Health("unchecked", "listed")


def worst_finding(snapshot: Snapshot) -> Finding | None:
    """The likeliest cause of trouble, if there is trouble."""
    problems = [finding for finding in snapshot.findings if finding.severity != "info"]
    causes = [finding for finding in problems if finding.code not in _SYMPTOMS and not finding.device]
    return next(iter(causes + problems if problems and problems[0].code in _SYMPTOMS else problems), None)


def headline(snapshot: Snapshot, app: str | None = None) -> list[str]:
    """One verdict, on the machine or on `app`, and then the likeliest cause."""
    verdict = app_summary(snapshot, app) if app else _state(snapshot)
    if app and app_outcome(snapshot, app).usable:
        return [verdict]
    worst = worst_finding(snapshot)
    refusing = [app] if app else [a for a in _refusing_apps(snapshot) if not worst or worst.app == a]
    if refusing and (refusal := _refusal(snapshot, refusing[0], worst)):
        return [verdict, *refusal]
    return [verdict, *([f"Likeliest cause: {worst.message}"] if worst else [])]


def _state(snapshot: Snapshot) -> str:
    if (worst := worst_finding(snapshot)) is None:
        return summary(snapshot)
    if worst.app and app_outcome(snapshot, worst.app).usable is False:
        return f"{worst.app} will not use OpenCL: {summary(snapshot)}"
    loader = snapshot.loader
    own = [device for platform in snapshot.platforms if not platform.bundled for device in platform.devices]
    if (loader and loader.status in ("unloadable", "crashed", "hung")) or (
        not own and lists_everything(snapshot)
    ):
        return f"OpenCL does not work for applications: {summary(snapshot)}"
    return (
        f"{'OpenCL has a fault' if has_errors(snapshot) else 'OpenCL needs attention'}: {summary(snapshot)}"
    )


def _refusal(snapshot: Snapshot, app: str, worst: Finding | None) -> list[str]:
    """The reason on the device that the user most likely wants, unless a finding goes deeper."""
    devices = [d for platform in snapshot.platforms if not platform.bundled for d in platform.devices]
    pairs = [(device, verdict) for device in devices if (verdict := verdict_on(device, app))]
    if not pairs or (snapshot.loader and snapshot.loader.status != "ok"):
        return []
    device, verdict = max(pairs, key=lambda pair: (not pair[0].is_cpu, bool(pair[1].change)))
    missing_gpu = worst and worst.severity == "error" and not worst.device and device.is_cpu
    if missing_gpu or (
        worst and worst.device == device.id and verdict.usable is False and not verdict.change
    ):
        return []
    lead = "Likeliest cause" if verdict.usable is False else "The reason"
    return [
        f"{lead}, on {device.id}: {verdict.rule}",
        *([f"To change it: {verdict.change}"] if verdict.change else []),
    ]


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
    """Such as `darktable 5.4.1: no (predicted)`."""
    name, answer = f"{verdict.app} {verdict.app_version}".strip(), _ANSWERS[verdict.usable]
    if verdict.observed:
        return f"{name}, by its own log: {answer}"
    return f"{name}: {answer}{'' if verdict.usable is None else ' (predicted)'}"


def verdict_lines(verdict: Verdict) -> list[str]:
    """The deciding rule, what changes it, and the notes."""
    return [verdict.rule, *([f"To change it: {verdict.change}"] if verdict.change else []), *verdict.notes]


def app_summary(snapshot: Snapshot, app: str) -> str:
    usable, observed, devices = app_outcome(snapshot, app)
    if usable is None:
        return f"The data cannot tell whether {app} can use a device."
    which = ", ".join(device.id for device in devices) or (
        "a device outside OpenCL's list" if usable else "no device"
    )
    if len(devices) > 8:
        which = f"{len(devices)} of {len(snapshot.devices)} devices"
    return (
        f"{app} can use {which}."
        if observed or not snapshot.devices
        else f"Predicted: {app} can use {which}."
    )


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
