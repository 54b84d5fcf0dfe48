"""Programs on Debian's PoCL, with the bundled one as the reference."""

import json
import os
import signal
import subprocess
import sys
from collections import deque
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event

import psutil
import pytest
from msgspec.structs import replace

from cltop.check.needs import verdict_of
from cltop.check.run import Inspection
from cltop.replay.children import replay_on
from cltop.replay.protocol import Replay
from cltop.replay.seats import Seats
from cltop.trace import capture_store
from cltop.trace.checks import Checking
from cltop.trace.launch import Launch
from support.drivers import BUNDLED, require, require_program

pytestmark = pytest.mark.slow
PROGRAMS = Path(__file__).with_name("programs.py")
SECRET = "correct horse"


@pytest.fixture(autouse=True)
def on_pocl(use_driver, private_cache, monkeypatch):
    require_program("cc")
    require(BUNDLED.exists(), "the bundled PoCL")
    use_driver("pocl")
    monkeypatch.setenv("PYTHONPATH", str(PROGRAMS.parents[2] / "benchmarks"))


def program(name, *variables):
    return "env", *variables, sys.executable, str(PROGRAMS), name


@contextmanager
def inspected(name, **options):
    checking = Checking(for_replay=True, **options)
    with closing(Launch(program(name), checking=checking)) as launch:
        inspection = Inspection(launch, checking)
        inspection.ended.wait()
        assert launch.process.returncode == 0
        yield inspection


def test_every_kind_of_argument_replays_bit_for_bit_and_a_crash_costs_one_kernel():
    with inspected("all_kinds") as inspection:
        store = inspection.launch.captures
        store.seal()
        launches = list(store.records())
        source = store.write(b"kernel void fatal(global int *a) { a[1L << 44] = 1; }")
        first = launches[0]
        fatal = replace(first, kernel="fatal", code=replace(first.code, source=source))
        fatal = replace(fatal, arguments=first.arguments[:1], memories=first.memories[:1])
        waiting = deque(Replay(launch=each, options=each.code.options) for each in (fatal, *launches, fatal))
        own = next(Seats().own(first.origin, store))
        answers = [answer for _, answer in replay_on(own, store, waiting, lambda: 300, Event())]
    assert [each.reason for each in answers[:2]] == ["crashed"] * 2
    assert [each.from_captured.grade for each in answers[2:]] == ["identical"] * 2


def test_every_type_of_image_is_checked_and_compared(cltop):
    done = cltop("check", "--", *program("every_image"))
    assert done.returncode == 0 and "Compared 6 of 6 kernels" in done.stderr, done.stderr


def test_a_reproducer_holds_every_layer_of_a_one_dimensional_array(cltop, tmp_path):
    options = "--reference", "none", "--kernel", "twice_1d_array", "--reproducer", tmp_path / "case"
    done = cltop("check", *options, "--", *program("every_image", "STRAY=1"))
    assert "shows the fault of twice_1d_array" in done.stderr


def test_a_line_that_the_driver_gets_wrong_is_its_fault(cltop):
    require_program("oclgrind")
    done = cltop("check", "--", *program("miscompiled", "POCL_EXTRA_BUILD_FLAGS=-DBROKEN"))
    assert done.returncode == 1
    assert "✗ The driver computes scale wrongly, in its first launch. [driver-wrong]" in done.stderr
    assert "64 of 65,536 numbers that it writes to its argument b differ, first at byte 768" in done.stderr
    assert "the bundled PoCL 3.0-rc2: only another version of the same driver" in done.stderr


def test_oclgrind_clears_the_driver_and_gives_the_line(cltop):
    require_program("oclgrind")
    done = cltop("check", "--", *program("strays", "POCL_EXTRA_BUILD_FLAGS=-DBROKEN"))
    assert done.returncode == 1 and "✗ pick reads out of bounds, in its first launch." in done.stderr
    assert "Oclgrind finds a read out of bounds at line 7 of its source." in done.stderr


def test_the_one_unsafe_flag_is_named_although_the_reference_shares_the_compiler(cltop):
    done = cltop("check", "--", *program("fast_math"))
    assert done.returncode == 1 and "round_off goes wrong with -cl-fast-relaxed-math, in" in done.stderr
    assert cltop("check", "--reference", "none", "--", *program("fast_math")).returncode == 0


def test_what_opencl_leaves_open_accuses_nobody(cltop):
    done = cltop("check", "--", *program("legal_liberties", "POCL_EXTRA_BUILD_FLAGS=-DBROKEN"))
    assert done.returncode == 0, done.stderr
    assert "4 launches of group_sums, columns, excess, zeros, as rounding may explain" in done.stderr


def test_equal_contents_are_kept_once_within_the_budget(monkeypatch):
    with inspected("secrets", every_launch=True) as inspection:
        assert (
            10 << 20 <= inspection.launch.captures.bytes_held() < 11 << 20
        )  # an input, a pattern, 8 outputs
    monkeypatch.setattr(capture_store, "BUDGET", 18 << 20)
    with inspected("secrets", every_launch=True) as inspection:
        seats = Seats()
        inspection.compare(seats, seats.machine.devices[-1], Event())
        snapshot = inspection.snapshot()
    (kernel,) = snapshot.checked.kernels
    assert 0 < kernel.agreed == 8 - kernel.not_compared["no_room"]
    assert verdict_of(snapshot.traced, snapshot.checked).answer == "yes"


def test_what_is_not_compared_leaves_the_answer_open_only_if_the_reference_was_named(cltop, tmp_path):
    unbuildable = "PYOPENCL_BUILD_OPTIONS=-DPICKY", "POCL_EXTRA_BUILD_FLAGS=-DBROKEN"
    for options, status in ((), 0), (("--reference", "1:0"), 3):
        done = cltop(
            "check", *options, "-o", tmp_path / "a.json", "--force", *program("secrets", *unbuildable)
        )
        assert done.returncode == status and "as the reference cannot build the source" in done.stderr
    (kernel,) = json.loads((tmp_path / "a.json").read_text())["checked"]["kernels"]
    assert kernel["not_compared"] == {"no_build": 4} and not kernel.get("agreed")
    refused = cltop("check", "--reference", "7:0", "true")
    assert refused.returncode == 2 and "choose from 0:0" in refused.stderr and "1:0" in refused.stderr


def holders_of_captures(processes):
    found = []
    for process in processes:
        with suppress(OSError):
            names = [str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
            if "cltop-captures" in " ".join(names) + Path(f"/proc/{process.pid}/maps").read_text():
                found.append(process.pid)
    return found


def test_captures_have_no_name_and_end_with_a_killed_cltop(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = sys.executable, "-m", "cltop", "check", *program("secrets", "LINGER=300")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as checker:
        program_id = int(checker.stdout.readline())
        try:
            family = [psutil.Process(checker.pid), *psutil.Process(checker.pid).children(recursive=True)]
            assert holders_of_captures(family) == [checker.pid]
            files = (path for path in tmp_path.rglob("*") if path.is_file())
            assert not any(SECRET.encode() in path.read_bytes() for path in files)
            checker.kill()
            checker.wait()
            assert psutil.pid_exists(program_id) and not holders_of_captures(family)
        finally:
            os.kill(program_id, signal.SIGKILL)
