"""`cltop check --reproducer`: a case for a bug report."""

from collections.abc import Callable
from threading import Event

from cltop.check.run import Inspection
from cltop.child.parent import Cancelled
from cltop.errors import InputError
from cltop.model.check import CheckedRun, KernelFinding
from cltop.output.output_folder import OutputFolder
from cltop.present.reproducer import announcement, readme_text
from cltop.privacy.redact import redact
from cltop.replay.seats import Seats
from cltop.reproducer.methods import NoReproducer
from cltop.reproducer.writer import Writer
from cltop.trace.captured import Sourceless
from cltop.trace.checks import Problem
from cltop.trace.launch import private_folder


def first_finding(checked: CheckedRun) -> KernelFinding | None:
    """The earliest of the weightiest."""
    weighty = (*checked.weighing("fault"), *checked.weighing("doubt"), *checked.weighing("warning"))
    return next(iter((*weighty, *checked.findings)), None)


def write_reproducer(
    inspection: Inspection,
    finding: KernelFinding | None,
    folder: OutputFolder,
    cancel: Event,
    tell: Callable[[str], object],
) -> bool:
    """Tells what came of it. False if the folder could not be written."""
    try:
        if not finding:
            raise NoReproducer("no kernel has a finding")
        for line in _written(inspection, finding, folder, cancel):
            tell(line)
    except NoReproducer as reason:
        tell(f"there is no reproducer: {reason}")
    except Cancelled:
        tell("there is no reproducer: it was cancelled")
    except OSError as error:
        tell(f"cannot prepare the reproducer ({error.strerror}); make room in TMPDIR")
        return False
    except InputError as error:
        tell(str(error))
        return False
    return True


def _written(
    inspection: Inspection, finding: KernelFinding, folder: OutputFolder, cancel: Event
) -> list[str]:
    snapshot, kernel = inspection.snapshot(), finding.launch.kernel
    alarms = (each for each in inspection.checked().alarms if each.launch.at_ns / 1e6 == finding.launch.at_ms)
    if finding.code == "first-nan" and any(
        each.problem is Problem.MAKES_NAN and each.or_more for each in alarms
    ):
        raise NoReproducer(f"a launch before this one of {kernel} made that NaN unchecked; --all finds it")
    if not (evidence := inspection.evidence(finding)):
        raise NoReproducer(_why_not_captured(inspection, finding))
    own = evidence.dispute and evidence.dispute.own
    own = own or next(Seats(cancel).own(evidence.launch.origin, evidence.store), None)
    with private_folder() as scratch:
        writer = Writer(finding, evidence, scratch, cancel)
        reproducer, public = writer.write(own), redact(snapshot)
        assert snapshot.checked and public.checked
        public_finding = public.checked.findings[snapshot.checked.findings.index(finding)]
        (writer.folder / "README.md").write_text(readme_text(reproducer, public_finding, public), "utf-8")
        folder.fill(writer.folder)
    return list(announcement(reproducer, folder.path))


def _why_not_captured(inspection: Inspection, finding: KernelFinding) -> str:
    kernel, store = finding.launch.kernel, inspection.launch.captures
    if store and any(isinstance(each, Sourceless) and each.kernel == kernel for each in store.records()):
        return f"{kernel} came as a binary, without source; empty the program's kernel cache, and check again"
    return (
        f"that launch of {kernel} was not sampled, could not be copied, or found no room; "
        f"check again with --all --kernel {kernel}, or with a smaller input"
    )
