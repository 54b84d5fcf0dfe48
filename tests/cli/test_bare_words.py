"""What people type does what they meant."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from cltop import __version__
from cltop.cli.main import main
from cltop.errors import InputError
from cltop.formats.snapshot_json import dumps
from support.made_up_machine import MadeUpMachine
from support.snapshots import gpu, machine


class Stopped(MadeUpMachine):
    """Keeps the order that would start work."""

    def measure(self, order, cancel):
        self.order = order
        raise InputError("far enough")

    burn = measure


@pytest.fixture
def here(monkeypatch, tmp_path):
    processor = gpu("Processor", TYPE=["CL_DEVICE_TYPE_CPU"])
    made_up = Stopped(machine(gpu("RTX 3060"), processor))
    monkeypatch.setattr("cltop.cli.machines.LocalMachine", lambda: made_up)
    monkeypatch.setattr("cltop.cli.bench._require_darktable", lambda: None)
    monkeypatch.chdir(tmp_path)
    return made_up


def run(line):
    return CliRunner().invoke(main, line.split(), prog_name="cltop")


@pytest.mark.parametrize(
    ("line", "same"), [("help", "--help"), ("help bench", "bench --help"), ("-V", "--version")]
)
def test_help_and_version(line, same):
    done = run(line)
    assert (done.exit_code, done.stdout) == (0, run(same).stdout)
    assert "Usage: cltop" in done.stdout or __version__ in done.stdout


@pytest.mark.parametrize(
    ("line", "next_step"),
    [
        ("compare a b", "`cltop diff a b`"),
        ("docter", "`cltop doctor`"),
        ("Benchmarks", "`cltop bench`"),
        ("help histroy", "`cltop history`"),
        ("stress --duration 5s -t 5", "`cltop burn --duration 5s`"),
        ("profile sim -n 5", "`cltop trace -- sim -n 5`"),
        ("ps", "Did you mean `cltop`?"),
        ("-v", "Or did you mean --version?"),
        ("report nowhere.md", "use -o nowhere.md"),
        ("temps", "`cltop monitor`"),
        ("hashcat", "`cltop doctor hashcat`"),
        ("fp64", "`cltop bench fp64`"),
        ("sh run.sh", "`cltop trace -- sh run.sh`"),
        ("frobnicate", "The commands are open, list,"),
        ("-I", "`cltop info`"),
        ("-b", "`cltop bench` or `cltop burn`"),
        ("--benchmark", "`cltop bench`"),
        ("--quick", "It goes after a command: bench."),
        ("-d 5", "It stands for --device, and goes after a command"),
        ("log", "`cltop monitor` or `cltop history`"),
        ("bench -p 1 -d 0", "Did you mean --device PLATFORM:DEVICE?"),
        ("bench --compute-sp", "Did you mean --test fp32?"),
        ("stat -d -- sim -n 5", "`cltop trace -- sim -n 5`"),
        ("profile -- sim", "`cltop trace -- sim`"),
        ("chek -- sim", "`cltop check -- sim`"),
        ("--query-gpu=name", "`cltop monitor`"),
        ("test", "`cltop bench` or `cltop doctor`"),
        ("list --gpu", "Did you mean --device gpu?"),
        ("info --raw", "Did you mean --json?"),
        ("history --delay 5", "`cltop history` takes"),
        ("list --host pi", "`cltop --host ... list`"),
        ("bench --quik", "Did you mean --quick?"),
        ("bench --global-bandwidth", "Did you mean --test global-bandwidth?"),
        ("diff --markdown", "Did you mean --format markdown?"),
        ("bench --test fp32,fp64", "Give each test its own --test."),
        ("doctor --app resolve", "For any other, run `cltop doctor`"),
        ("info --grep fp64", "`cltop info` takes --device, --prop and --json."),
    ],
)
def test_an_unknown_command_or_option_gets_the_next_step(line, next_step):
    done = run(line)
    assert done.exit_code == 2 and next_step in done.stderr


@pytest.mark.parametrize(("name", "content"), [("blur.cl", b"kernel void k() {}"), ("sim", b"\x7fELF\2")])
def test_code_in_a_commands_place_is_sent_to_trace(here, name, content):
    Path(name).write_bytes(content)
    done = run(name)
    assert done.exit_code == 2 and "`cltop trace -- PROGRAM`" in done.stderr


def test_list_shows_only_the_devices_that_are_named(here):
    listed = run("list gpu").stdout
    assert "RTX 3060" in listed and "Processor" not in listed and "Processor" in run("list").stdout
    assert run("list -d 3060").stdout == listed


def test_info_looks_for_any_other_word(here):
    Path("saved").write_text(dumps(here.found))
    wanted = run("info --prop CL_DEVICE_NAME").stdout
    assert run("info CL_DEVICE_NAME").stdout == run("info saved CL_DEVICE_NAME").stdout == wanted != ""
    for line, words in (("info svaed", "no file 'svaed'"), ("info name.txt", "cannot open name.txt")):
        assert run(line).exit_code == 2 and words in run(line).stderr


def test_a_report_names_a_format_that_its_ending_does_not(here):
    Path("saved").write_text(dumps(here.found))
    assert run("report saved -o a.html").stderr.endswith("wrote a.html as Markdown\n")
    assert run("report saved -o a.md").stderr.endswith("wrote a.md\n")


def test_a_file_in_a_commands_place_is_examined(here):
    Path("post").write_text("clGetPlatformIDs(): CL_PLATFORM_NOT_FOUND_KHR\n")
    assert run("post").stdout == run("doctor post").stdout != ""
    assert "psot.txt" in run("psot.txt").stderr


def test_bench_takes_a_device_and_a_test(here):
    run("bench gpu fp64")
    assert ([d.name for d in here.order.devices], here.order.options.tests) == (["RTX 3060"], ("fp64",))


def test_bench_takes_a_photo_and_no_file_of_results(here):
    Path("IMG.CR3").write_bytes(b"raw")
    run("bench IMG.CR3")
    assert here.order.options.tests == ("darktable",) and here.order.options.photo.endswith(b"IMG.CR3")
    assert "--against" in run("bench baseline.json").stderr


@pytest.mark.parametrize(
    ("words", "seconds", "devices"),
    [("1m", 60, 2), ("30", 30, 2), ("3060 1h30m", 5400, 1), ("cpu", 600, 1)],
)
def test_burn_takes_a_time_and_a_device(here, words, seconds, devices):
    run(f"burn {words}")
    assert (here.order.options.seconds, len(here.order.devices)) == (seconds, devices)


def test_two_times_are_refused(here):
    assert run("burn 1m --duration 2m").exit_code == 2 and not hasattr(here, "order")


def test_info_takes_a_device_and_doctor_an_application(here):
    assert run("info 0:1").stdout == run("info -d 0:1").stdout != run("info").stdout
    assert "choose from 0:0" in run("info 0").stderr and run("info 3060").stdout == run("info 0:0").stdout
    run("doctor darktable gpu")
    run("doctor --app Darktable gpu")
    assert here.examinations == [(here.found.devices[:1], ("darktable",))] * 2


@pytest.mark.parametrize("line", ["info gpu", "doctor darktable --json"])
def test_a_file_wins_over_any_other_meaning(here, line):
    Path(line.split()[1]).write_text(dumps(machine(gpu("Filed card"))))
    assert "Filed card" in run(line).stdout
