"""The Doctor tab: findings with their fixes, then the selected device's checks and verdicts."""

from collections.abc import Iterator
from functools import partial

from textual.content import Content

from cltop.model import Check, Device, Finding, Snapshot, Verdict
from cltop.opencl.naming import known_name
from cltop.present import diagnosis as display
from cltop.tui.tabs.base import SheetTab
from cltop.tui.widgets.cells import BAD, DOUBT, GOOD, MUTED, hanging, left, lines, paragraph, text
from cltop.tui.widgets.sheet import GAP, Entry, heading, prose

SEVERITY_STYLES = {"error": BAD, "warning": DOUBT, "info": MUTED}
CHECK_STYLES = {"ok": GOOD, "wrong": BAD, "failed": BAD}
VERDICT_STYLES = {True: GOOD, False: BAD, None: DOUBT}


class DoctorTab(SheetTab):
    TAB = "doctor"

    def show(self) -> None:
        source = self.state.source
        source.examine()
        if source.trouble and source.examination != "whole":
            self.explain("Doctor", source.complaint)
        elif source.examination in ("under way", "whole"):
            self.fill("Doctor", self._entries(source.snapshot))
        elif source.probing:
            self.explain("Doctor", "Waiting for every driver to answer…")
        elif source.activity:
            self.explain("Doctor", "The doctor runs kernels, so it waits until the run ends.")
        else:
            self.explain("Doctor", "Examining…")

    def _entries(self, snapshot: Snapshot) -> Iterator[Entry]:
        verdict, *causes = display.headline(snapshot)
        yield prose(verdict + " Still examining…" * (self.state.source.examination == "under way"), "bold")
        first = [finding.message for finding in snapshot.findings[:1]]  # it follows at once
        yield from (prose(cause, "") for cause in causes if not any(words in cause for words in first))
        yield GAP
        if snapshot.findings:
            yield heading("Findings", "y copies the fix")
            yield from (_finding(number, finding) for number, finding in enumerate(snapshot.findings))
            yield GAP
        for device in self.state.devices:
            yield from self._device_entries(device)
        if seen := display.loader_lines(snapshot):
            yield heading("What applications see")
            yield from (prose(line, "") for line in seen)

    def _device_entries(self, device: Device) -> Iterator[Entry]:
        yield heading(f"{device.id} {known_name(device)}")
        yield from (_verdict(device, verdict) for verdict in device.verdicts)
        yield from (_check(device, check) for check in device.checks)
        if self.state.source.examination == "under way" and not device.checks:
            yield prose("Checking that it builds and computes…")
        yield GAP


def _finding(number: int, finding: Finding) -> Entry:
    label = left(finding.severity, 8, f"bold {SEVERITY_STYLES[finding.severity]}")
    detail = lines(
        paragraph(finding.fix, GOOD),
        text(display.finding_title(finding), "bold"),
        paragraph("\n".join(finding.evidence), MUTED),
    )
    draw = partial(hanging, label, text(finding.message))
    return Entry(draw, (finding.code, number), lambda: detail, finding.fix or finding.message, tall=True)


def _verdict(device: Device, verdict: Verdict) -> Entry:
    title, reasons = display.verdict_title(verdict), "\n".join(display.verdict_lines(verdict))
    head = text(title, f"bold {VERDICT_STYLES[verdict.usable]}")
    return Entry(
        lambda width: lines(head, hanging(Content("  "), text(verdict.rule), width)),
        (device.key, verdict.app, verdict.observed),
        lambda: paragraph(reasons.partition("\n")[2] or reasons),
        f"{title}\n{reasons}",
        tall=True,
    )


def _check(device: Device, check: Check) -> Entry:
    title, outcome = display.check_title(check), display.check_outcome(check)
    whole = f"{title}: {outcome}\n{check.log}".strip()
    return Entry(
        lambda width: left(title, 26, MUTED) + text(outcome, CHECK_STYLES.get(check.status, MUTED)),
        (device.key, check.name),
        lambda: paragraph(whole),
        whole,
    )
