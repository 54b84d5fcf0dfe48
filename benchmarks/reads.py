"""Holds cltop's reads of main memory against native code's and clpeak's, sample by sample in turn.

Some machines' memory changes speed from one second to the next, so only such turns compare the kernels.
Run it on a quiet machine with `uv run benchmarks/reads.py [P:D] [--clpeak-source FOLDER]`, where the folder
is a checkout of clpeak 2.1. It exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from peak import NATIVE, compiled_limit

from cltop.bench.measure.pinning import pin_pocl_threads
from cltop.cli.common import is_meant
from cltop.opencl.attach import attach
from cltop.probe.isolation import isolated_environment
from cltop.probe.machine import probe_machine
from cltop.suite.catalogue import BY_NAME
from cltop.suite.options import Options

if TYPE_CHECKING:  # numpy must come after `attach`
    from cltop.bench.measure.session import Session

TEST, ROUNDS = "global-bandwidth", 12
CLPEAK_KERNELS = "src/opencl/kernels/global_bandwidth_kernels.cl"
CLPEAK_BYTES, CLPEAK_GROUP, CLPEAK_FETCHES = 128 << 20, 256, 16  # as it has them for a processor
LAUNCHES = 4  # of one of clpeak's kernels, to last as long as one of our samples

Sample = Callable[[], float]  # in GB/s


@contextmanager
def native_code() -> Iterator[Sample]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([compiled_limit(Path(folder)), "--turns"], **pipes) as native,
    ):

        def sample() -> float:
            native.stdin.write(b"\n")
            return float(native.stdout.readline())

        yield sample


def clpeak_kernels(session: "Session", checkout: Path) -> Sample:
    """Each sample is the best of its kernels of the two widest vectors."""
    import pyopencl as cl

    quoted = (checkout / CLPEAK_KERNELS).read_text()
    source = quoted[quoted.index("(") + 1 : quoted.rindex(")")].replace("\\n", "")
    program = cl.Program(session.context, source).build("-w -cl-mad-enable")
    numbers = session.upload(session.random.random(CLPEAK_BYTES // 4, "float32"))
    sums = cl.Buffer(session.context, cl.mem_flags.WRITE_ONLY, CLPEAK_BYTES)
    kernels = [
        (cl.Kernel(program, f"global_bandwidth_v{width}_{offset}_offset"), width)
        for width in (8, 16)
        for offset in ("local", "global")
    ]

    def rate(kernel: cl.Kernel, width: int) -> float:
        kernel.set_args(numbers, sums)
        start = time.perf_counter()
        session.launch(kernel, CLPEAK_BYTES // 4 // width // CLPEAK_FETCHES, CLPEAK_GROUP, LAUNCHES)
        session.queue.finish()
        return LAUNCHES * CLPEAK_BYTES / (time.perf_counter() - start) / 1e9

    def sample() -> float:
        return max(rate(*each) for each in kernels)

    sample()  # which compiles them
    return sample


def is_met(session: "Session", rival: str, sample: Sample, least: float) -> bool:
    from cltop.bench.families.global_memory import GlobalMemory

    shares = []
    for _ in range(ROUNDS):
        benchmark = GlobalMemory(session, BY_NAME[TEST])
        benchmark.native = lambda working_set_bytes: sample
        figure = benchmark.measure(benchmark.lead)
        shares.append(figure.value / figure.facts.native)
        print(f"cltop {figure.value:.1f} GB/s, {rival} {figure.facts.native:.1f} GB/s")
    print(f"Median {median(shares):.1%} ({min(shares):.0%} to {max(shares):.0%}); wanted {least:.0%} or more")
    return median(shares) >= least


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="cpu")
    parser.add_argument("--clpeak-source", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    device = next(each for each in probe_machine(thorough=False).devices if is_meant(each, arguments.device))
    os.environ.update(isolated_environment(device.address))
    pin_pocl_threads()
    cl_device = attach(device.address)
    from cltop.bench.measure.session import Session

    session = Session(cl_device, device, Options((TEST,)))
    with native_code() as sample:
        met = [is_met(session, "native", sample, NATIVE[TEST][1])]
    if arguments.clpeak_source:
        met.append(is_met(session, "clpeak", clpeak_kernels(session, arguments.clpeak_source), 1))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
