"""What an examined snapshot says of an application as a whole."""

from typing import NamedTuple

from cltop.model import Device, Snapshot, Verdict

ELSEWHERE = "app-other-device"


class AppOutcome(NamedTuple):
    usable: bool | None
    observed: bool  # it is the application's own word
    devices: tuple[Device, ...] = ()  # the OpenCL devices that it can use


def lists_everything(snapshot: Snapshot) -> bool:
    """Absence proves nothing in a cut-off file, or in the output of a tool that omits what it ignores."""
    if snapshot.transcripts:
        return any(transcript.lists_all for transcript in snapshot.transcripts)
    return snapshot.tools in ((), ("cltop",))


def verdict_on(device: Device, app: str) -> Verdict | None:
    """The application's own word outranks a prediction."""
    verdicts = [verdict for verdict in device.verdicts if verdict.app == app]
    return max(verdicts, key=lambda verdict: (verdict.usable is not None, verdict.observed), default=None)


def app_outcome(snapshot: Snapshot, app: str) -> AppOutcome:
    verdicts = [(device, verdict_on(device, app)) for device in snapshot.devices]
    yes = [(device, verdict) for device, verdict in verdicts if verdict and verdict.usable]
    elsewhere = any((finding.code, finding.app) == (ELSEWHERE, app) for finding in snapshot.findings)
    if yes or elsewhere:
        return AppOutcome(
            True, elsewhere or any(v.observed for _, v in yes), tuple(device for device, _ in yes)
        )
    if any(log.tool == app and log.opencl_available is False for log in snapshot.transcripts):
        return AppOutcome(False, True)
    observed = any(verdict and verdict.observed for _, verdict in verdicts)
    whole = lists_everything(snapshot) or any(
        log.tool == app and log.opencl_available is not None for log in snapshot.transcripts
    )
    decided = whole and all(verdict and verdict.usable is False for _, verdict in verdicts)
    return AppOutcome(False if decided else None, decided and observed)
