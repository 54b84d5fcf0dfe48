"""Runs started from the keyboard."""

import psutil
import pytest

from cltop.store.history import history_folder, load_runs
from cltop.text import figure
from support.dashboard import dashboard
from support.fake_driver import fake_driver
from support.made_up_machine import MadeUpMachine, cards

ONLY_FP32_QUICK = ("t", "a", "space", "u", "enter")


async def finished(ui, runs=1):
    await ui.until(lambda: ui.state.source.saved_runs == runs)


@pytest.mark.slow
async def test_a_chosen_test_is_measured_shown_saved_and_compared(use_driver):
    use_driver("bundled")
    async with dashboard() as ui:
        await ui.probed()
        await ui.press(*ONLY_FP32_QUICK)
        await finished(ui)
        (result,) = ui.state.device.results
        assert (result.test, result.status) == ("fp32", "ok")
        assert f"{figure(result.value)} GFLOPS" in " ".join(ui.screen.split())
        assert load_runs().runs[0].open().devices[0].results == (result,)

        await ui.press("b")  # the same choice again
        await finished(ui, 2)
        assert len(ui.state.device.results) == 1
        await ui.press("5")
        await ui.until(lambda: ui.screen.count("  1 ok") == 2)
        await ui.press("j", "enter")
        await ui.see("What changed")
        await ui.press("a")  # the row may be unchanged
        await ui.see(figure(result.value))
        await ui.press("escape", "v")
        await ui.see("Trend")

        await ui.press("r")
        await ui.until(lambda: ui.state.source.probes == 2)
        assert len(ui.state.device.results) == 1


@pytest.mark.slow
async def test_rows_stream_in_and_escape_keeps_them(use_driver):
    use_driver("bundled")
    async with dashboard() as ui:
        await ui.probed()
        await ui.press("b")
        await ui.see("GFLOPS")
        await ui.see("esc Cancel")
        assert ui.state.source.activity and "b Run" not in ui.footer
        (child,) = psutil.Process().children()
        assert child.nice() == min(psutil.Process().nice() + 10, 19)
        await ui.press("1")
        await ui.see("Load ")
        assert ui.app.query_one("RunStrip").display  # the strip, on another tab

        await ui.press("escape")
        await finished(ui)
        statuses = [result.status for result in ui.state.device.results]
        assert {"ok", "cancelled"} <= set(statuses)
        await ui.until(lambda: "did not reach" in ui.toasts)
        assert load_runs().runs[0].statuses["cancelled"] == statuses.count("cancelled")
        assert not ui.app.query_one("RunStrip").display and not psutil.Process().children()


@pytest.mark.slow
async def test_the_pipeline_has_its_own_view(use_driver, monkeypatch):
    monkeypatch.setattr("cltop.doctor.darktablerc.find_program", lambda host, name: "")
    use_driver("bundled")
    async with dashboard(size=(140, 44)) as ui:
        await ui.probed()
        await ui.press("2", "v")
        await ui.see("found no darktable")
        await ui.press("t", "u", "enter")
        await finished(ui)
        for words in ("demosaic", "Baseline", "total", "numpy", "stand-in"):
            assert words in ui.screen


@pytest.mark.slow
async def test_a_wrong_answer_shows_its_reason_and_no_number(monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(fake_driver(tmp_path)))
    async with dashboard() as ui:
        await ui.probed()
        await ui.press(*ONLY_FP32_QUICK)
        await finished(ui)
        assert "wrong: " in ui.screen and "GFLOPS" not in ui.screen


@pytest.mark.slow
async def test_results_stay_on_screen_when_they_cannot_be_saved(use_driver):
    use_driver("bundled")
    history_folder().parent.mkdir(parents=True)
    history_folder().write_text("in the way")
    async with dashboard() as ui:
        await ui.probed()
        await ui.press(*ONLY_FP32_QUICK)
        await finished(ui)
        assert "not in the history" in ui.toasts and "GFLOPS" in ui.screen


@pytest.mark.parametrize(("program", "test"), [("/bin/darktable-cli", "darktable"), ("", "pipeline")])
async def test_the_photo_view_runs_darktable_where_the_machine_has_it(program, test):
    machine = MadeUpMachine(cards(1))
    machine.darktable_cli = program
    async with dashboard(machines=[machine], size=(80, 24)) as ui:
        await ui.probed()
        await ui.burst("2", "v", "b")
        await ui.until(lambda: machine.tests == [(test,)])
        await ui.press("escape")
        await ui.until(lambda: not ui.state.source.activity)
        await ui.press("t")
        await ui.see(f"[{'x' if program else ' '}] darktable export")


async def test_an_empty_choice_does_not_run():
    async with dashboard(machines=[MadeUpMachine(cards(1))]) as ui:
        await ui.probed()
        await ui.press("t", "a", "enter")
        assert "Tick at least one test" in ui.screen and not ui.state.source.activity
