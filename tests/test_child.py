"""The channel to a child, whatever the child does."""

import os
import threading

import msgspec
import psutil
import pytest

from cltop.child.parent import Cancelled, ChildFailed, run_child

CHILD = """
import os, subprocess, time
from cltop.child.serve import serve

def work(request):
    yield os.getpid()
    {}
    yield 2

serve(work, dict)
"""


@pytest.fixture
def child(tmp_path):
    def start(statement, deadline=60, **options):
        (tmp_path / "example.py").write_text(CHILD.format(statement))
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        request = msgspec.defstruct("Request", [])()
        return run_child("example", request, int, env=env, deadline=deadline, **options)

    return start


def test_output_of_a_driver_is_not_an_event(child):
    assert list(child(r"os.write(1, b'7\n\xff' * 100_000)"))[1:] == [2]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("os.abort()", "signal 6"),
        ("os._exit(0)", "exited with status 0"),
        ("os.kill(os.getpid(), 9)", "lack of memory"),
        ("raise MemoryError", "out of memory"),
        ("import pyopencl; raise pyopencl.RuntimeError('clFinish failed')", "clFinish failed"),
    ],
)
def test_a_death_is_reported_with_its_cause_and_last_words(child, statement, reason):
    events = child(f"os.write(1, b'last words'); {statement}")
    next(events)
    with pytest.raises(ChildFailed, match=reason) as failure:
        next(events)
    assert (failure.value.status, failure.value.log) == ("crashed", "last words")
    assert failure.value.account.startswith("the driver crashed")


def test_a_bug_of_ours_is_reported_as_ours_with_its_traceback(child):
    with pytest.raises(ChildFailed) as failure:
        list(child("{}['width']"))
    assert failure.value.internal
    assert failure.value.account == "internal error in cltop: KeyError: 'width'"
    assert 'example.py", line 7, in work' in failure.value.log


def test_a_child_that_cannot_start_is_not_the_fault_of_a_driver(child):
    with pytest.raises(ChildFailed, match=r"could not start.*SyntaxError") as failure:
        list(child("not python at all"))
    assert failure.value.internal


def test_a_foreign_error_keeps_its_message_and_kind(child):
    with pytest.raises(ChildFailed) as failure:
        list(child("from cltop.child import ForeignError; raise ForeignError('GPU is lost', 'nvml')"))
    assert (failure.value.reason, failure.value.kind, failure.value.internal) == (
        "GPU is lost",
        "nvml",
        False,
    )


@pytest.mark.parametrize(("low_priority", "added"), [(False, 0), (True, 10)])
def test_a_child_gives_way_only_when_asked(child, low_priority, added):
    _, niceness, session, _ = child("yield os.nice(0); yield os.getsid(0)", low_priority=low_priority)
    assert (niceness, session) == (min(os.nice(0) + added, 19), os.getsid(0))


def test_what_a_child_prints_is_kept_when_it_ends_well(child):
    logs = []
    list(child("import ctypes; ctypes.CDLL(None).printf(b'Small BAR detected')", on_log=logs.append))
    assert logs == ["Small BAR detected"]


def test_a_child_whose_memory_runs_away_is_stopped(child, monkeypatch):
    monkeypatch.setattr("cltop.child.watchdog.DRIVER_ALLOWANCE", 100 << 20)
    with pytest.raises(ChildFailed, match="stopped for taking more than 100") as failure:
        list(child("hoard = b'x' * (200 << 20); time.sleep(600)", memory_limit=0))
    assert failure.value.kind == "memory"


def test_silence_past_the_deadline_is_a_hang(child):
    seen = []
    with pytest.raises(ChildFailed, match=r"no answer within 0\.1 s") as failure:
        for event in child("time.sleep(600)", deadline=lambda: 0.1 if seen else 60):
            seen.append(event)
    assert failure.value.status == "hung"


def test_cancel_kills_the_child_and_its_own_children(child):
    cancel = threading.Event()
    events = child("yield subprocess.Popen(['sleep', '600']).pid; time.sleep(600)", cancel=cancel)
    processes = [psutil.Process(next(events)) for _ in range(2)]
    cancel.set()
    with pytest.raises(Cancelled):
        next(events)
    assert all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs(processes, timeout=2)[1])


def test_a_file_in_the_working_directory_shadows_no_module(child, monkeypatch, tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "msgspec.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path / "here")
    assert list(child("pass"))[1:] == [2]
