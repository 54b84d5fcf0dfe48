"""What a check covered, and what it did not."""

from collections.abc import Iterator, Sequence
from functools import partial

from cltop.model.check import CheckedKernel, CheckedRun
from cltop.text import counted, size

from .blocks import About, Block, Column, Prose, Table, TableRow, Toned
from .check_comparison import why_not
from .trace_run import listed

AS_ASKED = {"not_sampled": "not sampled", "not_chosen": "not chosen"}
# Why launches were not checked, in words that fit one or many.
OMISSIONS = {
    "over_budget": "over the memory limit",
    "no_copy": "the driver refused the copies",
    "user_event": "a user event or semaphore might have blocked it",
    "callback": "a callback of the driver launched it",
    "shared_memory": "shared virtual memory cannot be copied",
    "unknown_argument": "an argument cannot be copied",
    "keeps_state": "the program may have global variables",
    "prints": "printf allows one run, for stray writes and NaN only",
}
MEBIBYTE = 1 << 20


def coverage_sentence(checked: CheckedRun) -> str:
    kernels = checked.kernels
    covered, launches = sum(bool(k.checked) for k in kernels), sum(k.launches for k in kernels)
    return (
        f"Checked {covered:,} of {counted(len(kernels), 'kernel')}, "
        f"in {sum(k.checked for k in kernels):,} of {counted(launches, 'launch')}."
    )


def gap_blocks(checked: CheckedRun) -> Iterator[Block]:
    return (Prose(sentence, "muted") for sentence in _gaps(checked))


def _gaps(checked: CheckedRun) -> Iterator[str]:
    kernels = checked.kernels
    for reason in dict.fromkeys(reason for kernel in kernels for reason in kernel.left_out):
        concerned = [kernel for kernel in kernels if reason in kernel.left_out]
        launches = counted(sum(kernel.left_out[reason] for kernel in concerned), "launch")
        if reason == "not_sampled":
            yield f"Sampling left out {launches}; --all takes every one."
        elif reason == "not_chosen":
            yield f"--kernel left out {counted(len(concerned), 'kernel')}."
        elif reason == "over_budget":
            needed = -(-max(kernel.needed_bytes for kernel in concerned) // MEBIBYTE)
            yield (
                f"The memory limit of {size(checked.budget_bytes)} left out {launches} "
                f"of {_names(concerned)}; --memory-limit {needed}M takes all."
            )
        else:
            yield f"Not checked: {launches} of {_names(concerned)}, as {_why(reason)}."
    if unwaited := [kernel for kernel in kernels if kernel.unwaited]:
        launches = counted(sum(kernel.unwaited for kernel in unwaited), "launch")
        yield f"A crash could not have been pinned to {launches} of {_names(unwaited)}."
    if untyped := [kernel for kernel in kernels if kernel.untyped]:
        yield f"NaN can go unseen in buffers of unknown type, which {_names(untyped)} wrote."
    if unguarded := sum(kernel.unguarded for kernel in kernels):
        yield f"Reads and writes outside an image can go unseen; {counted(unguarded, 'kernel')} wrote images."
    if checked.effects:
        yield f"Left out as effects of the above: {counted(checked.effects, 'alarm')} in later launches."


def _names(kernels: Sequence[CheckedKernel]) -> str:
    return listed([kernel.name for kernel in kernels])


def _why(reason: str) -> str:
    return (AS_ASKED | OMISSIONS).get(reason, reason)


def kernel_table(checked: CheckedRun) -> Table:
    """Kernels with findings come first, then those that were never checked."""
    codes: dict[str, dict[str, None]] = {}
    for finding in checked.findings:
        codes.setdefault(finding.launch.kernel, {})[finding.code] = None
    faulty = {finding.launch.kernel for finding in checked.weighing("fault")}
    titles = "Launches", "Checked", *["Compared"] * bool(checked.comparison and checked.comparison.references)
    counts = [Column(title, right=True) for title in titles]
    rows = []
    for kernel in sorted(
        checked.kernels, key=lambda k: (k.name not in faulty, k.name not in codes, k.checked > 0)
    ):
        found = Toned(", ".join(codes.get(kernel.name, ())), "bad" if kernel.name in faulty else "doubt")
        left_out = Toned(
            "; ".join(_why(reason) for reason in kernel.left_out if reason != "not_sampled"), "muted"
        )
        numbers = kernel.launches, kernel.checked, kernel.agreed + kernel.differed
        figures = (f"{number:,}" for number in numbers[: len(counts)])
        cells: list[str | Toned] = [kernel.name, *figures, found, left_out]
        rows.append(TableRow(cells, about=About(kernel.name, partial(_in_full, kernel))))
    return Table([Column("Kernel"), *counts, Column("Found"), Column("Left out", spare=1)], rows)


def _in_full(kernel: CheckedKernel) -> str:
    left_out = (f"{counted(count, 'launch')} left out: {_why(why)}" for why, count in kernel.left_out.items())
    uncompared = (
        f"{counted(n, 'launch')} not compared: {why_not(why)}" for why, n in kernel.not_compared.items()
    )
    checked = f"{kernel.checked:,} of {counted(kernel.launches, 'launch')} checked"
    return "\n".join([kernel.name, checked, *left_out, *uncompared])
