"""The checker inside the program: what it finds, what it leaves alone, and what it admits to leaving out."""

import hashlib
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from cltop.trace import check_layout, compiler
from cltop.trace.check_folder import CheckFolder
from cltop.trace.checks import Atomics, Checking, Holds, Omission, Problem, Stage
from cltop.trace.launch import Launch
from cltop.trace.run import Tracing
from support.drivers import driver_environment, require_program

from .figures import launches

CASES = sys.executable, Path(__file__).with_name("checker_cases.py")
SANITIZERS = "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g", "-O0"


@pytest.fixture
def check():
    require_program("cc")

    def run(*command, status=0, **settings):
        with closing(Launch(list(map(str, command)), checking=Checking(**settings))) as launch:
            tracing = Tracing(launch, lambda snapshot, device: ())
            try:
                tracing.ended.wait()
            finally:  # after a timeout
                tracing.signal_all(signal.SIGKILL)
            assert launch.process.returncode == status
            run.snapshot = tracing.snapshot()
            return tracing.checked()

    return run


@pytest.fixture
def pocl(monkeypatch, tmp_path):
    for name, value in driver_environment("pocl", tmp_path).items():
        monkeypatch.setenv(name, value)


def coverage(checked):
    return {each.kernel: (each.checked, each.left_out) for each in checked.kernels}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (7, {Omission.NOT_SAMPLED: 93})),
        ({"every_launch": True}, (100, {})),
        ({"kernels": ("idl", "other")}, (0, {Omission.NOT_CHOSEN: 100})),
        ({"budget": 1000}, (0, {Omission.NOT_SAMPLED: 93, Omission.OVER_BUDGET: 7})),
    ],
)
def test_each_launch_is_checked_or_has_a_reason_and_is_traced_once(check, gpu, program, settings, expected):
    checked = check(program, "launch:idle:100", "launch:other:1", **settings)
    assert coverage(checked)["idle"] == expected and not checked.alarms
    assert launches(check.snapshot) == {"idle": 100, "other": 1}
    assert (checked.kernels[0].needed > 1000) == ("budget" in settings)


def test_a_failure_on_the_device_has_one_kernel_with_its_arguments(check, gpu, program):
    (alarm,) = check(program, "launch:idle:3", "launch:crash:2", "launch:other:1").alarms
    assert (alarm.problem, alarm.status, alarm.launch.kernel) == (Problem.FAILED, -5, "crash")
    assert [(each.name, each.type, each.holds) for each in alarm.launch.arguments] == [
        ("out", "int", Holds.BUFFER)
    ]


@pytest.mark.slow
def test_no_launch_is_waited_for_behind_a_user_event(check, pocl, program):
    checked = check(program, "gate:other", "launch:idle:2", "open:0", "launch:idle:2")
    assert coverage(checked)["idle"] == (2, {Omission.USER_EVENT: 2})
    assert [each.unwaited for each in checked.kernels] == [1, 2]


def test_no_launch_is_waited_for_once_the_program_can_wait_for_a_semaphore(check, gpu, program):
    signals, waits = (f"extension:clEnqueue{verb}SemaphoresKHR" for verb in ("Signal", "Wait"))
    checked = check(program, signals, "launch:idle:2", waits, "launch:idle:3")
    assert coverage(checked)["idle"] == (2, {Omission.USER_EVENT: 3})
    assert checked.kernels[0].unwaited == 3


def test_overwritten_notes_are_counted_as_lost(tmp_path):
    notes = check_layout.Notes()
    notes.header.magic, notes.header.alarms_used = check_layout.NOTES_MAGIC, 1
    notes.alarms[0].launch.tally = 1 << 40
    (tmp_path / "checker-recording-1").write_bytes(notes)
    (tmp_path / "checker-recording-2").write_bytes(b"short")
    folder = CheckFolder(tmp_path)
    folder.poll(last=True)
    assert (folder.checked().lost, folder.checked().alarms) == (2, ())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(\n"
            "__global const unsigned char *restrict a /* , x */, double b // , y\n) {}",
            "a:uchar:u1 b:double:f8",
        ),
        (
            "#define T float\n#define G global\ntypedef T real; typedef struct { float x; } S;\n"
            "kernel void k(G real *a, G S *b) {}",
            "a:real:f4 b:S:?0",
        ),
        (
            "#if A\ntypedef float T;\n#else\ntypedef int T;\n#endif\nkernel void k(global T *a, half4 b) {}",
            "a:T:?0 b:half4:f2",
        ),
        ("kernel void k(int a,\n#if A\nint b\n#else\nfloat b\n#endif\n) {}", "::?0 ::?0"),
        (
            '#define ADD atomic_add\nvoid add(global int *n) { ADD(n, 1); }\nvoid j() { printf("}"); }\n'
            "kernel void k(global int *a, int b) { add(a); }",
            "a:int:i4 b:int:i4 atomics",
        ),
        (
            '#define MAKE(f) void f() { printf(""); }\nMAKE(say)\nkernel void k(int a, int b) { say(); }',
            "a:int:i4 b:int:i4 prints",
        ),
        ("global int n, m = 1; kernel void k(int a, int b) { m++; }", "a:int:i4 b:int:i4 state"),
        ("global int constraints; kernel void k(int a, int b) { constraints++; }", "a:int:i4 b:int:i4 state"),
        ("kernel void k(int a, int b) { static global int n; }", "a:int:i4 b:int:i4 state"),
        (
            "global int other; constant int n = 1; int f(int x); kernel void k(int a, int b) { f(n); }",
            "a:int:i4 b:int:i4",
        ),
    ],
)
def test_what_a_source_tells(compile_c, source, expected):
    probe = compile_c("signature_probe.c", "signature_probe", f"-I{compiler.FOLDER}", *SANITIZERS)
    done = subprocess.run(["setarch", "-R", probe, "k", "2"], input=source, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (expected, "")


@pytest.fixture(params=["pocl", "rusticl", "sanitized"])
def real_driver(request, compile_c, monkeypatch, tmp_path):
    """Gives what goes before the command."""
    for name, value in driver_environment(request.param.replace("sanitized", "pocl"), tmp_path).items():
        monkeypatch.setenv(name, value)
    if request.param != "sanitized":
        return ()
    first, *rest = compiler.SOURCES
    layer = compile_c(first, "sanitized-checker.so", *rest, *compiler.CHECKER, *compiler.FLAGS, *SANITIZERS)
    monkeypatch.setattr("cltop.trace.launch.compiled_layer", lambda spare, with_checker: layer)
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0:alloc_dealloc_mismatch=0")  # the driver's
    runtimes = [
        subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so.6")
    ]
    return "setarch", "-R", "env", f"LD_PRELOAD={':'.join(runtimes)}"


@pytest.mark.slow
def test_a_sound_program_has_no_alarm_and_its_own_output(check, real_driver, capfd):
    checked = check(*real_driver, *CASES, "sound", every_launch=True)
    assert capfd.readouterr().out == subprocess.check_output([*CASES, "sound"], text=True)
    assert checked.alarms == checked.effects == checked.underway == ()
    assert coverage(checked) == {
        "twice": (9, {Omission.USER_EVENT: 1}),
        "make": (1, {}),
        "move": (1, {}),
        "sum_row": (1, {}),
        "speak": (0, {Omission.PRINTS: 1}),
    }


@pytest.mark.slow
def test_each_fault_is_found_with_its_argument_and_extent(check, real_driver, capfd):
    checked = check(*real_driver, *CASES, "faulty")
    assert [(a.launch.kernel, a.problem, a.argument.name, a.before, a.after) for a in checked.alarms] == [
        ("shifts", Problem.WRITES_OUTSIDE, "b", 0, 12),
        ("looks_back", Problem.READS_OUTSIDE, "a", 8, 0),
        ("adds", Problem.READS_UNWRITTEN, "sums", 0, 0),
        ("indexes", Problem.READS_UNWRITTEN, "places", 0, 0),
        ("highest", Problem.READS_UNWRITTEN, "most", 0, 0),
        ("masks", Problem.READS_UNWRITTEN, "mask", 0, 0),
        ("fetches", Problem.READS_UNWRITTEN, "in", 0, 0),
        ("inverts", Problem.MAKES_NAN, "b", 0, 0),
        ("grows", Problem.MAKES_NAN, "a", 0, 0),
    ]
    inverts, grows = checked.alarms[-2:]
    assert (inverts.amount, inverts.first, inverts.or_more) == (2, (99,), False)
    assert (grows.launch.number, grows.or_more) == (8, True)
    assert [alarm.launch.kernel for alarm in checked.effects] in (["inherits"], [])  # [] if it read a NaN
    shifted = np.float32([1, 2, 3, *range(1, 254)])
    assert hashlib.sha256(shifted).hexdigest() in capfd.readouterr().out


@pytest.mark.slow
def test_a_kernel_that_may_keep_state_runs_once_and_other_binaries_are_checked(check, pocl, capfd):
    checked = check(*CASES, "stateful")
    assert capfd.readouterr().out.split() == ["3", "3", "1"] and not checked.alarms
    kept = 0, {Omission.KEEPS_STATE: 3}
    assert coverage(checked) == {"loaded": kept, "hidden": kept, "plain": (2, {Omission.NOT_SAMPLED: 1})}


@pytest.mark.slow
def test_atomics_that_may_be_another_kernels_excuse_only_rounding(check, pocl):
    assert [(a.launch.kernel, a.problem, a.atomics) for a in check(*CASES, "varying").alarms] == [
        ("alone", Problem.UNREPEATABLE, Atomics.YES),
        ("rounds", Problem.UNREPEATABLE, Atomics.IN_PROGRAM),
        ("worsens", Problem.UNREPEATABLE, Atomics.CANNOT_TELL),
        ("included", Problem.UNREPEATABLE, Atomics.YES),
    ]


@pytest.mark.slow
def test_a_nan_is_no_effect_of_faults_that_only_read_its_input(check, pocl):
    checked = check(*CASES, "unrelated")
    assert [alarm.launch.kernel for alarm in checked.alarms] == ["adds", "shifts", "inverts"]


@pytest.mark.slow
def test_nan_of_unknown_type_is_found_among_floats_and_not_in_a_hash(check, real_driver):
    alarms = check(*real_driver, *CASES, "untyped").alarms
    assert all(each.problem is Problem.MAKES_NAN and each.by_looks for each in alarms)
    assert [(a.launch.kernel, a.amount, a.first, a.or_more) for a in alarms] == [
        ("inverts", 2, (8 * 99 + 4,), False),
        ("widens", 1, (8 * 199,), False),
        ("grows", 256, (0,), True),
    ]


@pytest.mark.slow
def test_a_crash_leaves_its_launch_under_way(check, pocl, program):
    (underway,) = check(program, "launch:idle:9", "launch:crash:1", "launch:other:1", status=-11).underway
    assert (underway.launch.kernel, underway.stage, underway.lives) == ("crash", Stage.TRIAL, False)
