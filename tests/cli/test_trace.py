"""The real command: the program behaves as without it, and the files are right."""

import json
import os
import shlex
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from cltop.cli.main import main
from cltop.store.history import load_runs, save_run
from cltop.trace import launch
from cltop.trace.signals import signals_in

pytestmark = pytest.mark.usefixtures("private_cache")

CLTOP = (sys.executable, "-m", "cltop", "trace")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
CAPTURED = {"capture_output": True, "text": True}
# Prints each signal that it gets, until a SIGTERM. Blocked, none can interrupt another.
COUNTER = """
import signal as s
wanted = {s.SIGINT, s.SIGUSR1, s.SIGUSR2, s.SIGTERM}
s.alarm(60)  # a signal that is lost fails the test, rather than hang it
s.pthread_sigmask(s.SIG_BLOCK, wanted)
print("ready", flush=True)
while (number := s.sigwait(wanted)) != s.SIGTERM:
    print(number.name, flush=True)
"""


def said_by(capfd, *arguments, status=0):
    """Runs a command that starts no program in this process, which is quicker."""
    with pytest.raises(SystemExit) as ending:
        main(arguments)
    assert ending.value.code == status
    return "".join(capfd.readouterr())


@pytest.mark.slow
def test_a_trace_is_saved_privately_and_opens_without_its_arguments(cltop, program, gpu, tmp_path, capfd):
    run, timeline = tmp_path / "run.json", tmp_path / "timeline.json"
    run.touch(0o644)
    done = cltop(
        "trace", "-o", run, "--timeline", timeline, program, "launch:idle:7", "say:hunter2", "exit:5"
    )
    assert (done.returncode, done.stdout) == (5, "hunter2\n") and "idle" in done.stderr
    assert {stat.S_IMODE(path.stat().st_mode) for path in (run, timeline)} == {0o600}
    saved = json.loads(run.read_text())
    (kernel,) = saved["platforms"][0]["devices"][0]["trace"]["kernels"]
    assert (kernel["name"], kernel["launches"], kernel["total_ms"]) == ("idle", 7, 0.007)
    assert "say:hunter2" in saved["traced"]["arguments"]
    assert "kernel void" not in run.read_text() + timeline.read_text()
    shown, report = (said_by(capfd, name, str(run)) for name in ("info", "report"))
    assert "idle" in shown and "idle" in report and "hunter2" not in shown + report


def test_traces_are_compared_and_kept_apart_from_benchmarks(cltop, program, gpu, tmp_path, capfd):
    before, after = tmp_path / "before.json", tmp_path / "after.json"
    assert cltop("trace", "-o", before, program, "launch:idle:7").returncode == 0
    saved = json.loads(before.read_text())
    saved["platforms"][0]["devices"][0]["trace"]["kernels"][0] |= {"total_ms": 14, "median_ms": 2}
    after.write_text(json.dumps(saved))

    assert "idle" in said_by(capfd, "diff", str(before), str(after), "--fail-below", "90", status=1)
    assert "PASS" in said_by(capfd, "diff", str(after), str(before), "--fail-below", "90")

    (run,) = json.loads(said_by(capfd, "history", "--json"))["runs"]
    assert run["program"] == Path(program).name and stat.S_IMODE(Path(run["path"]).stat().st_mode) == 0o600
    assert " 0:0 " not in said_by(capfd, "history")  # which may be another device in `list`
    assert "idle" in said_by(capfd, "info", run["name"])
    assert "idle" in said_by(capfd, "history", "--test", "trace")
    # A program that uses no device must not cost the earlier trace.
    assert cltop("trace", "-o", before, "true").returncode == 2 and "idle" in before.read_text()


def test_streams_descriptors_environment_and_signal_masks_are_the_programs_own(tmp_path):
    script = (
        "cat; echo err >&2; env | sort; umask; ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status"
    )
    with (tmp_path / "extra").open("w") as extra:
        options = {"input": "in\n", "capture_output": True, "text": True, "pass_fds": [extra.fileno()]}
        env = {name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME", "XDG_DATA_HOME")}
        plain, traced = (
            subprocess.run(["nohup", *front, "sh", "-c", script], env=env, **options) for front in ((), CLTOP)
        )
    ours = ("OPENCL_LAYERS=", "OCL_ICD_FILENAMES=", "CLTOP_TRACE=")
    assert [
        line for line in traced.stdout.splitlines() if not line.startswith(ours)
    ] == plain.stdout.splitlines()
    assert traced.stderr.startswith("err\n")


@pytest.mark.parametrize("name", ["KILL", pytest.param("SEGV", marks=pytest.mark.slow)])
def test_cltop_dies_of_the_programs_signal_after_the_summary(cltop, name):
    done = cltop("trace", "sh", "-c", f"ulimit -c 0; kill -{name} $$")
    assert done.returncode == -signal.Signals[f"SIG{name}"] and f"SIG{name}" in done.stderr


def is_taking_signals(pid):
    threads = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))
    return any(signals_in(status, "ShdPnd") | signals_in(status, "SigBlk") for status in threads)


def test_each_signal_reaches_the_program_once():
    def heard(send, *numbers):
        for number in numbers:
            send(cltop.pid, number)
        while is_taking_signals(cltop.pid):  # the kernel would merge two of a number
            time.sleep(0.001)
        return {signal.Signals[cltop.stdout.readline().strip()] for _ in numbers} == set(numbers)

    with subprocess.Popen([*CLTOP, sys.executable, "-c", COUNTER], process_group=0, **PIPES) as cltop:
        assert cltop.stdout.readline() == "ready\n"
        assert heard(os.kill, signal.SIGUSR1)  # so the witness is there
        for _ in range(20):
            assert heard(os.killpg, signal.SIGUSR1, signal.SIGUSR2, signal.SIGINT)
            assert heard(os.kill, signal.SIGINT)
        cltop.terminate()
        assert cltop.stdout.read() == ""
    assert cltop.returncode == 0


def test_a_ctrl_c_before_the_program_starts_is_not_lost():
    script = (
        "import os, queue, signal; from cltop.trace.signals import SignalRelay\n"
        "relay, sent = SignalRelay(), queue.Queue(); os.killpg(0, signal.SIGINT)\n"
        "relay.connect(sent.put); print(sent.get(timeout=60))"
    )
    done = subprocess.run([sys.executable, "-c", script], process_group=0, capture_output=True, text=True)
    assert done.stdout == f"{signal.SIGINT:d}\n"


def test_ignored_signals_stay_ignored_and_the_exit_status_is_kept():
    show = "grep SigIgn /proc/self/status"
    script = f"trap '' PIPE CHLD; {show}; {shlex.join(CLTOP)} {show} /absent; echo $?"
    plain, traced, status = subprocess.run(["bash", "-c", script], **CAPTURED).stdout.splitlines()
    assert {signal.SIGPIPE, signal.SIGCHLD} <= signals_in(plain, "SigIgn")
    assert traced.endswith(plain) and status == "2"


def test_a_script_without_its_first_line_runs_as_in_a_shell(trace, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    for name, content in (("true", b"exit $1\n"), ("binary", b"\x7fELF\0\nexit 0\n")):
        (tmp_path / name).write_bytes(content)
        (tmp_path / name).chmod(0o755)
    assert trace("true", 7).traced.exit_status == 7
    with pytest.raises(launch.CannotRun):
        trace("binary")


def test_a_run_whose_command_is_not_utf_8_opens_whole(trace, program, gpu, tmp_path, capfd):
    (odd := tmp_path / os.fsdecode(b"caf\xe9")).symlink_to(program)
    argument = os.fsdecode(b"pause:\xff\\udcff") + "\U0001f4a9"
    save_run(trace(odd, "launch:idle", "finish", argument))
    (saved,) = load_runs().runs
    assert (saved.program, saved.open().traced.arguments[-1]) == ("caf\\xe9", argument)
    for command in ("info", "report", "info --json", f"diff {saved.name}"):
        assert said_by(capfd, *command.split(), saved.name)


def test_a_child_that_has_not_started_opencl_yet_is_said_to_outlive(trace, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    snapshot = trace("sh", "-c", f"cat {gate} &")
    gate.write_text("")
    (finding,) = (each for each in snapshot.traced.missed if each.code == "outlived")
    assert "1 process" in finding.message and "cat" in finding.message


@pytest.mark.slow
@pytest.mark.parametrize("option", ["-o", "--timeline"])
def test_figures_give_way_to_a_run_without_any_only_by_force(cltop, program, gpu, tmp_path, option):
    file = tmp_path / "kept.json"
    assert cltop("trace", option, file, program, "launch:idle:3", "finish").returncode == 0
    done = cltop("trace", option, file, program, "write:1:64")
    assert done.returncode == 2 and "--force" in done.stderr and '"idle",' in file.read_text()
    assert cltop("trace", "--force", option, file, program, "write:1:64").returncode == 0
    assert '"idle",' not in file.read_text()


@pytest.mark.slow
def test_the_program_goes_on_when_cltop_is_killed(program, gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    steps = "launch:idle", "say:ready", "read", "launch:idle:600000:1000", "say:done"
    with subprocess.Popen([*CLTOP, "--timeline", tmp_path / "t.json", program, *steps], **PIPES) as cltop:
        assert cltop.stdout.readline() == "ready\n"
        children = psutil.Process(cltop.pid).children()
        cltop.kill()
        assert cltop.communicate("\n")[0] == "done\n"
    assert all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs(children, 1)[1])
    assert not list(tmp_path.glob(f"{launch.PREFIX}*"))


def test_a_later_run_removes_a_folder_that_nobody_could(trace, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (folder := tmp_path / f"{launch.PREFIX}12345678").mkdir()
    (folder / "recording-1").touch()
    os.utime(folder, (0, time.time() - 2 * launch.ABANDONED_SECONDS))
    trace("true")
    assert not list(tmp_path.glob(f"{launch.PREFIX}*"))


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("trace -o notes.txt", 2, "--force"),
        ("trace --timeline notes.txt", 2, "--force"),
        ("trace -o absent/run.json", 2, "absent/run.json"),
        ("trace -o .", 2, "directory"),
        ("trace -o -", 2, "name of a file"),
        ("trace -o a.json --timeline ./a.json", 2, "same file"),
        ("trace --live", 2, "terminal"),
        ("--host elsewhere trace", 2, "--host"),
        ("trace ./absent", 127, "./absent"),
        ("trace ./notes.txt", 126, "permissions"),
        ("trace notes.txt", 127, "put its interpreter in front"),
        ("trace DEBUG=1", 127, "`env`"),
        ("trace -o --", 2, "a name is missing"),
        ("check --reproducer --", 2, "a name is missing"),
        ("check --reproducer same -o same", 2, "a name each"),
        ("check -d 1:0", 2, "picks its device"),
        ("check -o shared.md", 2, "not redacted"),
    ],
)
def test_a_bad_request_runs_nothing_and_loses_nothing(arguments, status, words, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert words in said_by(capfd, *arguments.split(), "touch", "ran", status=status)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


@pytest.mark.slow
def test_own_files_are_replaced_and_others_only_by_force(cltop, tmp_path):
    run, timeline = tmp_path / "run.json", tmp_path / "timeline.json"
    run.write_text("mine")
    assert cltop("trace", "--force", "-o", run, "--timeline", timeline, "true").returncode == 0
    assert json.loads(timeline.read_text())["traceEvents"] == []
    assert cltop("trace", "-o", run, "--timeline", timeline, "true").returncode == 0
    assert cltop("trace", "-o", timeline, "true").returncode == 2


@pytest.mark.slow
def test_a_file_that_cannot_be_written_costs_neither_the_summary_nor_the_other(cltop, program, gpu, tmp_path):
    done = cltop("trace", "-o", "/dev/full", "--timeline", tmp_path / "t.json", program, "launch:idle")
    assert done.returncode == 2 and "idle" in done.stderr and "/dev/full" in done.stderr
    assert "idle" in (tmp_path / "t.json").read_text()


def test_elsewhere_it_says_so(monkeypatch, capfd):
    monkeypatch.setattr("cltop.system.IS_LINUX", False)
    assert "Linux" in said_by(capfd, "trace", "true", status=2)
