"""Adds findings, checks and verdicts to a snapshot."""

import threading
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from cltop.doctor.apps import APPS
from cltop.doctor.apps.verdict import Candidate
from cltop.doctor.case import Case
from cltop.doctor.checks import check_devices
from cltop.doctor.rules import diagnose, worst_first
from cltop.doctor.rules.devices import check_findings
from cltop.doctor.shell import disarm
from cltop.model import Device, Platform, Snapshot
from cltop.system.host import Host


def examine_live(
    snapshot: Snapshot,
    *,
    cancel: threading.Event | None = None,
    devices: Sequence[Device] | None = None,
    apps: Sequence[str] | None = None,
    host: Host | None = None,
) -> Iterator[Snapshot]:
    """Takes a thorough probe. Yields it with findings and verdicts, then again as each device's checks end.

    Only `devices` are checked, if given. Raises Cancelled once `cancel` is set.
    """
    from cltop.probe.machine import probe_driver

    case = Case(
        snapshot,
        host or Host.here(),
        lambda driver, variables: probe_driver(driver, extra_env=variables, cancel=cancel),
    )
    snapshot = replace(_judge_all(case), findings=diagnose(case))
    yield snapshot
    by_address = {device.address: device for device in snapshot.devices}
    for address, checks in check_devices(snapshot.devices if devices is None else devices, cancel):
        device = replace(by_address[address], checks=checks)
        platform = snapshot.platform_of(device)
        findings = worst_first((*snapshot.findings, *check_findings(case, platform, device)))
        snapshot = replace(snapshot.with_device(_judge(case, platform, device)), findings=findings)
        yield snapshot


def examine_file(snapshot: Snapshot) -> Snapshot:
    """Uses the file's data alone. What the file has already concluded stands."""
    case = Case(snapshot)
    carried = [replace(finding, fix=disarm(finding.fix)) for finding in snapshot.findings]
    known = {(finding.code, finding.device) for finding in carried}
    fresh = [finding for finding in diagnose(case) if (finding.code, finding.device) not in known]
    return replace(_judge_all(case), findings=worst_first(carried + fresh))


def _judge_all(case: Case) -> Snapshot:
    def judged(platform: Platform) -> Platform:
        devices = (replace(device, checks=()) if case.live else device for device in platform.devices)
        return replace(platform, devices=tuple(_judge(case, platform, device) for device in devices))

    return replace(case.snapshot, platforms=tuple(map(judged, case.snapshot.platforms)))


def _judge(case: Case, platform: Platform, device: Device) -> Device:
    carried = () if case.live else device.verdicts
    predicted = {verdict.app for verdict in carried if not verdict.observed}
    fresh = [
        verdict(Candidate(case, platform, device)) for app, verdict in APPS.items() if app not in predicted
    ]
    ordered = sorted((*carried, *fresh), key=lambda verdict: (verdict.app, not verdict.observed))
    return replace(device, verdicts=tuple(ordered))
