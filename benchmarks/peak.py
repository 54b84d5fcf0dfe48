"""Holds `cltop bench` against clpeak and against native code, on a CPU device.

Run it on a quiet machine with `uv run benchmarks/peak.py --clpeak PROGRAM [ICD]...`, which takes about 6
minutes for a driver. It needs cc, and the targets for time are against clpeak 2.1 with OpenCL alone. Each
round runs all three in turn, with cold kernel caches, and a target is judged by the median of the rounds'
ratios: a shared machine changes speed, so one side's best round may be luck that the other never had.
It prints Markdown, and exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from statistics import median
from threading import Event
from typing import NamedTuple
from unittest.mock import patch

import psutil

from cltop.bench.events import Measured
from cltop.cli.suggestions import CLPEAK_FLAGS
from cltop.formats.read import read_text
from cltop.machine import runs
from cltop.machine.base import LocalMachine
from cltop.machine.jobs import MeasureOrder
from cltop.model import Result
from cltop.present.results import best
from cltop.probe.machine import probe_machine
from cltop.suite.catalogue import BY_NAME, CLASSIC, DEFAULT
from cltop.suite.options import Options
from cltop.text import figure

BUNDLED_POCL = str(files("pyopencl") / ".libs" / "pocl.icd")
DEBIAN_POCL = "/etc/OpenCL/vendors/pocl.icd"
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
BENCH = (sys.executable, "-m", "cltop", "bench", "-d", "0:0", "--json")
# Each test's key in the native program's output, and the share of it to reach.
NATIVE = {
    "fp32": ("fp32_gflops", 0.95),
    "fp64": ("fp64_gflops", 0.95),
    "global-bandwidth": ("read_gbps", 0.95),
}
SECONDS = {
    "first": ("First fp32 figure", 1.2),
    "headlines": ("All headlines", 4.5),
    "quick": ("`--quick`", 4.5),
}
SHARES_OF_CLPEAK = {"wall": ("The same tests", 0.3), "default": ("The default run", 0.5)}
NOISE = 0.05
# A virtual machine hands freed memory back to its host. Until then, the next program touches it sooner.
SETTLING_SECONDS = 3
FOLDED = 4  # no 32-bit arithmetic is this many times as fast as native fp32: a compiler has removed the loop

Rounds = dict[str, list[float]]  # each round's figure, by test


class Target(NamedTuple):
    name: str
    measured: str
    wanted: str
    met: bool


class Clpeak:
    def __init__(self, program: str) -> None:
        self.program = program
        self.version = subprocess.check_output([program, "--version"], text=True).split()[-1]
        is_first = self.version.startswith("1.")
        self.flags = {test: f"--{flags[0 if is_first else 1]}" for test, flags in CLPEAK_FLAGS.items()}


@contextmanager
def cold(icd: str) -> Iterator[None]:
    """Meanwhile every child sees this driver alone, with empty caches and a history of its own."""
    time.sleep(SETTLING_SECONDS)
    with tempfile.TemporaryDirectory() as home:
        env = dict.fromkeys(("XDG_CACHE_HOME", "XDG_DATA_HOME", "POCL_CACHE_DIR"), home)
        if icd == BUNDLED_POCL:  # its .icd names the library without a folder, so clpeak's loader needs one
            env["LD_LIBRARY_PATH"] = str(Path(icd).parent)
        with patch.dict(os.environ, env, OCL_ICD_VENDORS=icd):
            yield


def cold_run(command: Sequence[str], icd: str) -> tuple[tuple[Result, ...], float | None]:
    """The first device's rows, and the wall time. cltop must succeed; if clpeak dies, it has no time."""
    with cold(icd):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - start
    if done.returncode and command[0] == sys.executable:
        sys.exit(f"{' '.join(command)} failed on {icd}:\n{done.stdout[-1000:]}{done.stderr[-1000:]}")
    devices = read_text(done.stdout)[0].devices if done.stdout.strip() else ()
    return devices[0].results if devices else (), None if done.returncode else seconds


def run_clpeak(clpeak: Clpeak, icd: str) -> tuple[tuple[Result, ...], float | None]:
    """A compiler's crash ends it, so the tests that it had not reached then run one by one."""
    rows, seconds = cold_run((clpeak.program, *clpeak.flags.values()), icd)
    for test, flag in clpeak.flags.items() if seconds is None else ():
        if not any(row.test == test and row.value for row in rows):
            rows += cold_run((clpeak.program, flag), icd)[0]
    return rows, seconds


def time_default_run(rounds: Rounds, icd: str) -> None:
    """From the moment of `b`, through the events that the dashboard draws."""
    with cold(icd):
        snapshot = probe_machine(thorough=False)
        start, early = time.perf_counter(), []
        for event in runs.bench(
            LocalMachine(), MeasureOrder(snapshot, snapshot.devices[:1], Options(DEFAULT)), Event()
        ):
            if isinstance(event, Measured):
                if event.result.status not in ("ok", "unsupported"):
                    sys.exit(f"{icd}: {event.result}")
                early += [] if event.final else [time.perf_counter() - start]
        for name, seconds in {"first": early[0], "headlines": early[-1]}.items():
            rounds[name].append(seconds)
        rounds["default"].append(time.perf_counter() - start)


def add_round(rounds: Rounds, rows: Sequence[Result], seconds: float | None) -> None:
    rounds["wall"] += [seconds] if seconds else []
    for test in CLASSIC:
        top = best(row for row in rows if row.test == test and row.variant not in ("map", "unmap"))
        if top and top.value:
            rounds[test].append(top.value)


def is_folded(row: Result, native_gflops: float) -> bool:
    return (
        row.test in CLASSIC
        and bool(BY_NAME[row.test].arithmetic)
        and (row.value or 0) > FOLDED * native_gflops
    )


def measure(icd: str, limit: Path, peer: Clpeak, count: int) -> tuple[Rounds, Rounds, Rounds]:
    ours, clpeak, native = (defaultdict[str, list[float]](list) for _ in range(3))
    for number in range(1, count + 1):
        print(f"{icd}: round {number} of {count}", file=sys.stderr)
        answer = json.loads(subprocess.check_output([limit]))
        for test, (key, _) in NATIVE.items():
            native[test].append(answer[key])
        add_round(ours, *cold_run((*BENCH, "--test", "classic"), icd))
        rows, seconds = run_clpeak(peer, icd)
        add_round(clpeak, [row for row in rows if not is_folded(row, answer["fp32_gflops"])], seconds)
        clpeak["default"] += filter(None, [cold_run((peer.program,), icd)[1]])
        ours["quick"].append(cold_run((*BENCH, "--quick"), icd)[1])
        time_default_run(ours, icd)
    return ours, clpeak, native


def targets(ours: Rounds, clpeak: Rounds, native: Rounds) -> Iterator[Target]:
    for test, (_, least) in NATIVE.items():
        share = ratio(ours[test], native[test])
        yield Target(f"{test} against native", f"{share:.1%}", f"{least:.0%} or more", share >= least)
    share = max(max(ours[test]) / max(native[test]) for test in ("fp32", "fp64"))
    yield Target(
        "Highest fp figure against native's highest", f"{share:.1%}", "105% or less", share <= 1 + NOISE
    )
    yield from against_clpeak(ours, clpeak)
    for key, (name, most) in SECONDS.items():
        yield Target(name, f"{median(ours[key]):.1f} s", f"{most:g} s or less", median(ours[key]) <= most)
    if len(ours["wall"]) < 2:  # one round cannot differ from itself
        return
    gaps = {test: gap(ours[test]) for test in CLASSIC if BY_NAME[test].arithmetic and ours[test]}
    test, theirs = max(gaps, key=gaps.__getitem__), max(gap(native["fp32"]), gap(native["fp64"]))
    measured = f"{gaps[test]:.1%} ({test}); native code: {theirs:.1%}"
    yield Target(
        "Compute results between rounds", measured, "native's + 5 points", gaps[test] <= theirs + NOISE
    )


def against_clpeak(ours: Rounds, clpeak: Rounds) -> Iterator[Target]:
    ratios = {
        test: ratio(ours[test], clpeak[test]) ** (-1 if BY_NAME[test].lower_is_better else 1)
        for test in CLASSIC
        if ours[test] and len(ours[test]) == len(clpeak[test])
    }
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        names = {"Transfer against clpeak": "transfer", f"Worst test against clpeak ({worst})": worst}
        for name, test in names.items():
            if test in ratios:
                yield Target(name, f"{ratios[test]:.2f}×", "1× or more", ratios[test] >= 1)
    if min(len(clpeak["wall"]), len(clpeak["default"])) < len(ours["wall"]):
        print("clpeak died on this driver, so there is no time to hold ours against.\n")
        return
    for key, (name, most) in SHARES_OF_CLPEAK.items():
        share = ratio(ours[key], clpeak[key])
        yield Target(f"{name}, share of clpeak's time", f"{share:.1%}", f"{most:.0%} or less", share <= most)


def ratio(these: list[float], those: list[float]) -> float:
    return median(this / that for this, that in zip(these, those, strict=True))


def gap(values: list[float]) -> float:
    return 1 - min(values) / max(values)


def oclgrind_target(folder: Path) -> Target:
    icd = folder / "oclgrind.icd"
    icd.write_text(f"{OCLGRIND}\n")
    seconds = cold_run((*BENCH, "--quick"), str(icd))[1]
    return Target("`--quick` on Oclgrind", f"{seconds:.1f} s", "60 s or less", seconds <= 60)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), end="\n\n")


def print_figures(ours: Rounds, *others: Rounds) -> None:
    def span(values: list[float]) -> str:
        return f"{figure(median(values))} ({figure(min(values))} to {figure(max(values))})" if values else ""

    names = {test: f"{test}, {BY_NAME[test].unit}" for test in CLASSIC if ours[test]} | {
        "wall": "wall time, s",
        "default": "default run, s",
    }
    rows = [(name, *(span(rounds[test]) for rounds in (ours, *others))) for test, name in names.items()]
    print_table(("Best row: median (range)", "cltop", "clpeak", "native"), rows)


def report(found: Sequence[Target]) -> bool:
    print_table(("Target", "Measured", "Wanted", "Met"), [(*t[:3], "yes" if t.met else "NO") for t in found])
    return all(target.met for target in found)


def compiled_limit(folder: Path) -> Path:
    flags = "-O2", "-march=native", "-ffp-contract=fast", "-pthread"
    subprocess.run(["cc", *flags, Path(__file__).with_name("limit.c"), "-o", folder / "limit"], check=True)
    return folder / "limit"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("icds", metavar="ICD", nargs="*", default=[DEBIAN_POCL])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clpeak", type=Clpeak, default="clpeak", metavar="PROGRAM")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed cltop has its bytecode
    cold_run((*BENCH, "--quick"), arguments.icds[0])
    met = []
    with tempfile.TemporaryDirectory() as folder:
        limit = compiled_limit(Path(folder))
        for icd in arguments.icds:
            psutil.cpu_times_percent()
            figures = measure(icd, limit, arguments.clpeak, arguments.rounds)
            print(f"### {icd}, beside clpeak {arguments.clpeak.version}\n")
            print(f"A hypervisor took {psutil.cpu_times_percent().steal:.0f}% of the CPUs' time.\n")
            print_figures(*figures)
            met.append(report(list(targets(*figures))))
        if OCLGRIND.exists():
            met.append(report([oclgrind_target(Path(folder))]))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
