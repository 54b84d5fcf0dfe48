"""What a check's second opinion covered, and how much it is worth."""

from collections.abc import Iterator

from cltop.model.check import CheckedKernel, CheckedRun, Comparison, Independence
from cltop.replay.opinion import Progress
from cltop.text import counted, size

from .trace_run import listed

WORTH: dict[Independence, str] = {
    "another_driver": "an independent driver",
    "another_version": "only another version of the same driver, which may share its faults",
    "same_driver": "the same driver, which is no second opinion",
}
# In words that fit one kernel or many.
REASONS = {
    "no_source": "no source was seen, or it was linked from several parts",
    "no_reference": "there is no other driver",
    "no_build": "the reference cannot build the source",
    "no_run": "the reference refuses the launch",
    "crashed": "the reference crashed",
    "too_slow": "the reference took too long",
    "untyped": "bytes of unknown type differ",
    "noise": "rounding may explain the difference, or too few numbers differ",
    "may_vary": "atomics or sub-groups may explain the difference",
    "outvoted": "the reference differs, but another opinion backs the device",
    "not_clean": "the kernel has a finding, or reads the output of one that has",
    "no_room": "the captures were full",
    "no_time": "time ran out",
    "stopped": "the comparison was stopped",
    "internal": "cltop has a bug",
}
REMEDIES = {
    "no_source": "If the program caches its kernels, empty that cache.",
    "no_room": "They hold {budget}; --kernel narrows the check.",
    "no_time": "With --reference P:D there is no limit.",
}


def why_not(reason: str) -> str:
    return REASONS.get(reason, reason)


def comparing_line(progress: Progress) -> str:
    if progress.disputed:
        return f"{progress.disputed} differs on {progress.reference}; experimenting to find out why."
    done = f"{progress.done:,} of {counted(progress.total, 'launch')}"
    return f"comparing with {progress.reference}: {done} so far. Ctrl-C skips the rest."


def comparison_sentences(checked: CheckedRun) -> Iterator[str]:
    """The first says what was compared, and with what."""
    comparison, kernels = checked.comparison, [each for each in checked.kernels if each.checked]
    if not (comparison and kernels):
        return
    if comparison.state == "pending":
        yield "The comparison with another driver follows, once the program and this view have ended."
        return
    if comparison.references:
        compared = [each for each in kernels if each.agreed or each.differed]
        launches = counted(sum(each.agreed + each.differed for each in compared), "launch")
        references = dict.fromkeys(
            f"{each.title}: {WORTH[each.independence]}" for each in comparison.references
        )
        yield (
            f"Compared {len(compared):,} of {counted(len(kernels), 'kernel')}, in {launches}, "
            f"with {'; and with '.join(references)}."
        )
    is_told_above = bool(checked.weighing("fault") or checked.weighing("doubt"))
    for reason in dict.fromkeys(reason for kernel in kernels for reason in kernel.not_compared):
        if not (reason == "not_clean" and is_told_above):
            yield _gap(reason, [each for each in kernels if reason in each.not_compared], comparison)


def _gap(reason: str, kernels: list[CheckedKernel], comparison: Comparison) -> str:
    launches = counted(sum(each.not_compared[reason] for each in kernels), "launch")
    remedy = REMEDIES.get(reason, "").format(budget=size(comparison.budget_bytes, digits=2))
    names = listed([each.name for each in kernels])
    return f"Not compared: {launches} of {names}, as {why_not(reason)}. {remedy}".strip()
