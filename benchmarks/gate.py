"""Counts the verdicts of `cltop bench --against` on an unchanged driver, and on a planted slowdown.

Run it on a quiet machine with `uv run benchmarks/gate.py [-d DEVICE] [-- BASELINE OPTIONS]`. It prints
Markdown, and exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import permutations
from pathlib import Path
from statistics import median
from typing import NamedTuple

from cltop.compare.diff import compare_snapshots
from cltop.compare.gate import judge
from cltop.formats.read import read_one

# Every arithmetic kernel does a third more rounds, whose outcome it uses only if the impossible happens.
# That is planted on the way to the compiler, as by a driver, so the kernel's version stays.
SLOWDOWN = """
import sys
if "cltop.bench.measure" in sys.orig_argv:
    from cltop.opencl import compiler
    real = compiler.build_program
    last = "out[get_global_id(0)] = total;"
    wasted = "for (int done = 0; done < rounds / 3; done++) { UNROLL(CHAINS(STEP)) }"
    wasted += "if (seed_mask == ~0u) { CHAINS(add_chain) }"
    compiler.build_program = lambda on, text, *rest: real(on, text.replace(last, wasted + last), *rest)
"""


MOST_SECONDS = 60


class Run(NamedTuple):
    status: int
    seconds: float


def cltop(home: Path, *arguments: str, planted: bool = False, busy: bool = False) -> Run:
    env = os.environ | {"XDG_DATA_HOME": str(home)} | ({"PYTHONPATH": str(home)} if planted else {})
    with ExitStack() as stack:
        if busy:
            stack.callback(
                stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"])).kill
            )
        start = time.monotonic()
        command = [sys.executable, "-m", "cltop", *arguments]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode != planted:
        print(*(done.stdout or done.stderr).splitlines()[:4], sep="\n", file=sys.stderr)
    return Run(done.returncode, time.monotonic() - start)


def single_run_pairs(home: Path, device: str, count: int) -> list[int]:
    """The exit codes of `diff --fail-below` on every pair of so many single runs."""
    files = [str(home / f"single-{number}.json") for number in range(count)]
    for file in files:
        cltop(home, "bench", "-d", device, "--quick", "-o", file)
    pairs = permutations(map(read_one, files), 2)
    return [judge(compare_snapshots(a, b), 90).verdict.exit_code for a, b in pairs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--device", default="0:0")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("options", nargs="*", default=["--quick", "--runs", "8"])
    arguments = parser.parse_args()
    count = arguments.runs
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "sitecustomize.py").write_text(SLOWDOWN)
        baseline = str(home / "baseline.json")
        if cltop(home, "bench", "-d", arguments.device, *arguments.options, "-o", baseline).status:
            sys.exit("the baseline failed")
        gate = "bench", "--against", baseline, "--fail-below", "90"
        unchanged, slowed = zip(
            *((cltop(home, *gate), cltop(home, *gate, planted=True)) for _ in range(count)), strict=True
        )
        busy = [cltop(home, *gate, busy=True) for _ in range(count // 20)]
        pairs = Counter(single_run_pairs(home, arguments.device, count // 2))
    print("| Runs | Pass | Cannot tell | Fail | Median | Longest |\n|---|---|---|---|---|---|")
    kinds = {"Unchanged": unchanged, "Arithmetic 25% slower": slowed, "Unchanged, beside a busy loop": busy}
    for name, runs in kinds.items():
        if seconds := [run.seconds for run in runs]:
            ends = Counter(run.status for run in runs)
            times = f"{median(seconds):.0f} s | {max(seconds):.0f} s"
            print(f"| {name} | {ends[0]} | {ends[3]} | {ends[1]} | {times} |")
    print(f"| `diff` of two unchanged single runs | {pairs[0]} | {pairs[3]} | {pairs[1]} | | |")
    met = (
        not pairs[1] and all(run.status != 1 for run in (*unchanged, *busy)),
        sum(run.status == 0 for run in unchanged) >= 0.9 * count,
        sum(run.status == 1 for run in slowed) >= 0.95 * count,
        all(run.seconds <= MOST_SECONDS for run in unchanged + slowed),
    )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
