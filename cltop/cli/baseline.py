"""The baseline of `cltop bench --against`."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from cltop.compare.diff import compare_snapshots
from cltop.compare.gate import judge
from cltop.compare.repeats import ShortRows
from cltop.compare.results import speed_of
from cltop.errors import InputError
from cltop.model import Device, Result, Snapshot
from cltop.opencl.matching import match_devices
from cltop.present.blocks import Block, Prose
from cltop.present.comparison import comparison_blocks, summary
from cltop.present.gate import gate_blocks
from cltop.present.layout import as_text
from cltop.suite.catalogue import BY_NAME, planned_rows
from cltop.suite.options import Options

from .common import is_meant, warn
from .table import say_blocks

ADVICE = "Measuring again did not settle it. Run on an idle machine, or allow a wider margin."


class Baseline:
    """Its own rows are measured, on its own devices. The user's choices can only narrow them."""

    def __init__(self, snapshot: Snapshot, percent: float | None, options: Options, *, chosen: bool) -> None:
        """`chosen`: the user named the tests in `options`."""
        snapshot = snapshot.with_each(
            lambda d: replace(d, results=tuple(_asked(d, options, chosen)), checks=(), trace=None)
        )
        self._snapshot = snapshot.only(device for device in snapshot.devices if device.results)
        self._percent = percent
        rows = [row for device in self._snapshot.devices for row in device.results]
        if not rows:
            raise InputError(
                f"the baseline has no results{' of those tests' * chosen}; "
                "make one with `cltop bench --runs 8 -o baseline.json`"
            )
        if percent and (busy := dict.fromkeys(row.test for row in rows if row.busy and row.value)):
            raise InputError(
                f"the baseline's {', '.join(busy)} ran on a busy machine, so a slower driver could pass; "
                "make it again while the machine is idle, with `cltop bench --runs 8 -o FILE`"
            )
        tests = tuple(dict.fromkeys(row.test for row in rows))
        if percent and chosen and (lacking := set(options.tests) & set(BY_NAME) - set(tests)):
            raise _not_in_baseline(sorted(lacking))
        self.options = replace(options, tests=tests, quick=any(row.quick for row in rows))

    def aim(
        self, now: Snapshot, devices: tuple[Device, ...], options: Options, names: Sequence[str]
    ) -> tuple[tuple[Device, ...], Options]:
        """What to measure. With `names`, the user chose the `devices`, and so leaves the others out."""
        pairs = match_devices(self._snapshot, now)
        pairs = [(then, device) for then, device in pairs if device in devices]
        if names and pairs:
            lacking = [name for name in names if not any(is_meant(device, name) for _, device in pairs)]
            if self._percent and lacking:
                raise _not_in_baseline(lacking)
            self._snapshot = self._snapshot.only(then for then, _ in pairs)
        elif not (pairs or self._percent):  # with no verdict to give, any device may be shown beside it
            return devices, options
        rows = ((device.id, row.test, row.variant) for then, device in pairs for row in then.results)
        return tuple(device for _, device in pairs), replace(options, only_rows=tuple(rows))

    def repeats(self) -> ShortRows | None:
        return ShortRows(self._snapshot, self._percent) if self._percent else None

    def report(self, results: Snapshot, status: int, *, verbose: bool, to_stderr: bool) -> int:
        """Prints the comparison. Returns the gate's exit status, or without a gate the run's own `status`."""
        measured = results.only(device for device in results.devices if device.results)
        comparison = compare_snapshots(self._snapshot, measured)
        blocks: list[Block] = [Prose(summary(comparison), "strong")]
        if self._percent:
            gate = judge(comparison, self._percent)
            blocks, status = list(gate_blocks(gate, ADVICE)), gate.verdict.exit_code
        if comparison.devices and (verbose or status or not self._percent):
            blocks += [Prose("A is the baseline, and B this run.")]
            blocks += comparison_blocks(comparison, unchanged=verbose)
        if to_stderr:
            warn("\n".join(as_text(blocks)))
        else:
            say_blocks(blocks)
        return status


def _not_in_baseline(names: Sequence[str]) -> InputError:
    return InputError(
        f"the baseline has no results of {', '.join(names)}, so the gate cannot judge that; "
        "leave it out, or make the baseline again with it"
    )


def _asked(device: Device, options: Options, chosen: bool) -> Iterator[Result]:
    """The rows that cltop can measure again. A quick run asks for each test's best."""
    tests = options.tests if chosen else tuple(BY_NAME)
    for test, variants in planned_rows(device, replace(options, tests=tests, quick=False)).items():
        # No plan names darktable's modules.
        rows = [row for row in device.results if row.test == test and (row.variant in variants or row.stage)]
        leading = [
            row for row in rows if row.variant in BY_NAME[test].leading and row.value and not row.stage
        ]
        yield from [max(leading, key=speed_of)] if options.quick and leading else rows
