"""The real command in a real terminal: what it shows, and what it leaves behind."""

import re
import shlex
import signal
import sys

import psutil
import pytest

from cltop.store.history import load_runs
from support.drivers import require_program
from support.fake_driver import fake_driver
from support.terminal import Terminal

CLTOP = f"{shlex.quote(sys.executable)} -m cltop"
CLPEAK = "Platform: Example\n  Device: {}\n    Single-precision compute (GFLOPS)\n      float : 12.5\n"


@pytest.fixture
def start(tmp_path):
    require_program("tmux")
    terminals = []

    def start(command=CLTOP):
        terminals.append(Terminal(tmp_path, command))
        return terminals[0]

    yield start
    for terminal in terminals:
        terminal.close()


def assert_all_end(processes):
    def running(process):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    assert not list(filter(running, psutil.wait_procs(processes, timeout=10)[1]))


@pytest.mark.parametrize("way", ["q", "C-c", signal.SIGTERM])
def test_leaving_in_mid_run_saves_it_and_restores_the_terminal(start, use_driver, way):
    use_driver("bundled")
    terminal = start()
    terminal.wait_for("Summary")
    terminal.keys("b")
    terminal.wait_for("GFLOPS")
    terminal.resize(160, 50)
    terminal.wait_for("─" * 90)
    processes = terminal.processes()
    assert len(processes) >= 2
    if isinstance(way, str):
        terminal.keys(way)
    else:
        processes[0].send_signal(way)
    terminal.wait_for("exit 0, sane")
    assert [terminal.ask(flag) for flag in ("alternate_on", "cursor_flag", "mouse_any_flag")] == [
        "0",
        "1",
        "0",
    ]
    assert_all_end(processes)
    assert {"ok", "cancelled"} <= load_runs().runs[0].statuses.keys()


def test_closing_the_window_in_mid_run_ends_everything(tmp_path, use_driver):
    require_program("tmux")
    use_driver("bundled")
    terminal = Terminal(tmp_path, CLTOP)
    try:
        terminal.wait_for("Summary")
        terminal.keys("b")
        terminal.wait_for("GFLOPS")
        processes = terminal.processes()
    finally:
        terminal.close()
    assert_all_end(processes)
    assert load_runs().runs


def test_a_hung_driver_dies_with_a_killed_cltop(start, monkeypatch, tmp_path):
    fake_driver(tmp_path, "hang", hang="load")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.setenv("CLTOP_PROBE_TIMEOUT", "300")
    terminal = start()
    assert "probing" in terminal.wait_for("pthread")
    processes = terminal.processes()
    assert len(processes) >= 2
    processes[0].kill()
    assert_all_end(processes)


def test_a_piped_file_leaves_the_keyboard_working_and_a_paste_opens(start, tmp_path):
    (tmp_path / "piped.txt").write_text(CLPEAK.format("Piped"))
    (tmp_path / "pasted.txt").write_text(CLPEAK.format("Pasted"))
    terminal = start(f"cat piped.txt | {CLTOP} open -")
    terminal.wait_for("0:0 Piped")
    terminal.keys("2")
    terminal.wait_for("12.5 GFLOPS")
    terminal.paste(tmp_path / "pasted.txt")
    terminal.wait_for("0:0 Pasted")


def test_no_color_draws_in_greys(start, monkeypatch, tmp_path):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLORTERM", "truecolor")
    (tmp_path / "file.txt").write_text(CLPEAK.format("Plain"))
    terminal = start(f"{CLTOP} open file.txt")
    terminal.wait_for("Summary")
    colours = re.findall(r"[34]8;2;(\d+);(\d+);(\d+)", terminal.screen("-e"))
    assert colours and all(red == green == blue for red, green, blue in colours)


@pytest.mark.parametrize(("before", "key"), [("1", "/"), ("2", "/"), ("1", "o"), ("1", "e")])
def test_letters_sent_right_behind_a_key_all_reach_its_text_field(start, use_driver, before, key):
    use_driver("bundled")
    terminal = start()
    terminal.wait_for("Summary")
    terminal.keys(before)
    terminal.wait_for({"1": "Summary", "2": "Nothing has run"}[before])
    terminal.keys("-l", f"{key}qbo/e2")
    terminal.wait_for("qbo/e2", seconds=20)
