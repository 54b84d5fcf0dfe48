"""Input that arrives faster than the screen is drawn."""

import os
import signal
import subprocess
import sys

import pytest
from textual import events
from textual.geometry import Size

from support.dashboard import dashboard
from support.drivers import require_program
from support.fake_driver import fake_driver
from support.made_up_machine import MadeUpMachine, cards
from support.random_input import TESTS, Session, random_run


@pytest.fixture
async def ui(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    async with dashboard(machines=[MadeUpMachine(cards(2))], size=(80, 24)) as ui:
        await ui.probed()
        yield ui


async def test_a_second_enter_closes_nothing_more(ui, tmp_path):
    await ui.press("p")
    for opening in (["e"], ["o", "."], ["t"], ["question_mark"]):
        await ui.burst(*opening, "enter", "enter")
        assert len(ui.app.screen_stack) == 1
        ui.app.set_focus(ui.app.query_one("DeviceTree"))  # the second Enter went from there to the tab
    await ui.until(lambda: len(list(tmp_path.glob("cltop-*.json"))) == 1)
    assert ui.state.source.machine.measured == [["0:0"]]


async def test_a_dialog_that_is_dismissed_twice_closes_once(ui):
    for key in ("question_mark", "e", "t", "ctrl+p"):
        await ui.press(key)
        dialog = ui.app.screen
        dialog.dismiss()
        dialog.dismiss()
        await ui.pilot.pause()
        assert len(ui.app.screen_stack) == 1


async def test_the_palette_survives_bursts_and_three_columns(ui):
    await ui.burst("ctrl+p", "pagedown", "pageup", "ctrl+end", "escape")
    await ui.press("ctrl+p")
    await ui.see("Against a past run")
    await ui.pilot.resize_terminal(3, 2)
    await ui.pilot.resize_terminal(80, 24)
    await ui.press(*"light")
    await ui.until(lambda: "Against a past run" not in ui.screen and "Dark or light" in ui.screen)
    await ui.burst("enter", "enter")
    await ui.until(lambda: not ui.app.current_theme.dark)
    assert len(ui.app.screen_stack) == 1


async def test_keys_typed_ahead_reach_the_field_that_the_first_opens(ui):
    await ui.burst("2", "slash", *"qboe2")
    assert ui.app.tab.filter.value == "qboe2"


@pytest.mark.parametrize("key", ["ctrl+c", "ctrl+q", "q"])
async def test_quitting_does_not_wait_behind_other_input(ui, key):
    ui.app.held_input.append(events.Key("j", "j"))  # one that is never done with
    await ui.app.on_event(events.Key(key, None))
    assert ui.app._exit


@pytest.mark.parametrize("opening", ["t", "o", "question_mark", "ctrl+p", "slash"])
async def test_ctrl_c_quits_from_any_dialog_or_field(ui, opening):
    await ui.press(opening)
    await ui.until(lambda: not ui.app.held_input)
    await ui.pilot.press("ctrl+c")
    assert ui.app._exit


async def test_two_resizes_that_cannot_merge_come_to_rest(ui, monkeypatch):
    screen, sizes = ui.app.screen, []
    resized = screen._screen_resized

    def counted(size):
        sizes.append(size)
        if len(sizes) < 50:  # or the fault would never end
            resized(size)

    monkeypatch.setattr(screen, "_screen_resized", counted)
    for size in (Size(120, 40), Size(90, 30)):
        screen.post_message(events.Resize(size, size))
        screen.call_later(lambda: None)
    await ui.pilot.pause()
    assert 2 <= len(sizes) < 50


async def test_toasts_neither_repeat_nor_pile_up(ui):
    for message in "abcdedd":
        ui.app.notify(message, timeout=600)
    await ui.until(lambda: ui.toasts.split() == ["c", "e", "d"] and len(ui.app.screen.query("Toast")) == 3)


async def test_a_click_on_a_toast_that_has_just_gone_does_nothing(ui):
    ui.app.notify("Going")
    await ui.see("Going")
    toast = ui.app.screen.query_one("Toast")
    x, y = toast.content_region.offset
    with ui.app.batch_update():
        await toast.remove()
        await ui.app.on_event(events.MouseDown(None, x, y, 0, 0, 1, False, False, False))
    await ui.press("2")
    assert ui.app.tab.TAB == "benchmark"


@pytest.mark.slow
def test_keys_work_after_a_paste_whose_end_arrives_in_two_pieces(tmp_path):
    require_program("setsid")
    session = Session(tmp_path, fake_driver(tmp_path / "driver"), [])
    session.send("\x1b[200~words\x1b[2")
    session.rest(0.5)
    session.send("01~")
    assert session.end() == ""


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_keys_clicks_pastes_and_resizes(seed, tmp_path):
    require_program("setsid")
    assert random_run(seed, 5, tmp_path) == ""


def test_random_input_can_write_inside_its_folder_alone(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    script = f"""
import sys; from pathlib import Path; sys.path.insert(0, {str(TESTS)!r})
from cltop.output.export import write_text; from support.confined import confine
confine(Path.cwd().resolve())
write_text(Path("in.md"), "x"); write_text(Path("../out.md"), "x")"""
    done = subprocess.run([sys.executable, "-c", script], cwd=inside, capture_output=True, text=True)
    assert "outside the scratch folder" in done.stderr
    assert [path.name for path in tmp_path.rglob("*.*")] == ["in.md"]


async def test_the_palette_survives_a_click_that_a_shrinking_terminal_has_left_outside(ui):
    await ui.press("ctrl+p")
    palette = ui.app.screen
    palette.post_message(events.Click(palette, 120, 40, 0, 0, 1, False, False, False))
    await ui.pilot.pause()
    assert not ui.app.bugs and ui.app.screen is palette


async def test_a_tab_that_is_made_while_it_quits_is_no_bug():
    async with dashboard(machines=[MadeUpMachine(cards(1))]) as ui:
        ui.app._panes.pop("burn", None)
        ui.app.call_later(ui.app._pane, "burn")
        ui.app.exit()
    assert not ui.app.bugs and ui.app.return_code == 0


@pytest.mark.slow
def test_it_ends_with_a_terminal_that_sends_no_hangup(tmp_path):
    outer, inner = os.openpty()  # it is not the controlling one
    env = os.environ | {"OCL_ICD_VENDORS": str(tmp_path), "TERM": "xterm"}
    command = [sys.executable, "-m", "cltop"]
    with subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=env) as process:
        os.close(inner)
        seen = b""
        while b"Benchmark" not in seen:
            seen += os.read(outer, 1 << 16)
        os.close(outer)
        try:
            assert process.wait(60) in (0, -signal.SIGALRM)
        finally:
            process.kill()
