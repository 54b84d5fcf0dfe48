"""Opening, pasting, comparing and exporting, with no driver."""

import json

import pytest
from textual import events

from cltop.formats.read import read_text
from support.dashboard import dashboard

CLINFO = """\
Number of platforms 1
Platform Name Example
Platform Version OpenCL 1.2

Platform Name Example
Number of devices 1
Device Name {name}
Device Vendor ID 0x1002
Device Type GPU
Max compute units 12
Colour of the fan blue
Device Extensions cl_khr_fp64
"""


def opened(name):
    return f"{name}.txt", read_text(CLINFO.format(name=name))


@pytest.fixture(autouse=True)
def no_driver(monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "missing.icd"))


async def test_a_file_opens_without_a_probe_and_cannot_be_run():
    async with dashboard(opened("Alpha")) as ui:
        await ui.press("b", "r", "slash", *"fan")
        assert "Colour of the fan" in ui.screen and "Alpha.txt" in ui.screen
        assert not (ui.state.source.activity or ui.state.source.probing or ui.state.source.probes)


async def test_a_paste_opens_and_s_switches_back():
    async with dashboard(opened("Alpha")) as ui:
        ui.app.post_message(events.Paste(CLINFO.format(name="Pasted").replace("\n", "\r")))
        await ui.see("0:0 Pasted")
        await ui.press("s")
        assert ui.state.source.name == "This machine"
        await ui.probed()
        await ui.press("s")
        assert "─ Alpha.txt ─" in ui.screen


async def test_a_paste_of_nothing_known_says_what_is_accepted():
    async with dashboard(opened("Alpha")) as ui:
        ui.app.post_message(events.Paste("[b]hello[/nope]"))
        await ui.until(lambda: "clinfo" in ui.toasts)
        assert ui.state.device.name == "Alpha"


async def test_two_files_open_on_their_comparison():
    async with dashboard(opened("Alpha"), opened("Beta")) as ui:
        await ui.see("1 property changed.")
        assert "A Alpha.txt" in ui.screen and "B Beta.txt" in ui.screen
        await ui.press("escape")
        assert "Compare with" in ui.screen
        await ui.press("s")
        await ui.probed()
        await ui.press("s", "s", "enter")  # the other file stands before this machine
        await ui.see("1 property changed.")


async def test_escape_goes_from_the_properties_back_to_the_overview():
    async with dashboard(opened("Alpha")) as ui:
        await ui.press("p", "slash", *"fan", "escape")
        assert ui.state.selected and "Back" in ui.screen
        await ui.press("escape")
        assert ui.state.selected is None and "Back" not in ui.screen


async def test_o_opens_a_path_or_says_why_not(tmp_path):
    path = tmp_path / "[red]saved.txt"
    async with dashboard(opened("Alpha")) as ui:
        await ui.answer_prompt("o", path)
        assert "There is no file" in ui.screen
        path.write_text(CLINFO.format(name="Saved"), encoding="utf-16")
        await ui.press(*["backspace"] * 6, "tab", "enter")
        await ui.until(lambda: "[red]saved.txt" in ui.toasts)
        await ui.see("0:0 Saved")


@pytest.mark.slow
async def test_export_writes_each_format_and_asks_before_replacing(tmp_path):
    async with dashboard(opened("Alpha")) as ui:
        for name in ("out.json", "out.csv", "out.md"):
            await ui.answer_prompt("e", tmp_path / name)
            await ui.until((tmp_path / name).exists)
            assert "Alpha" in (tmp_path / name).read_text("utf-8")
        assert json.loads((tmp_path / "out.json").read_text("utf-8"))["format"] == "cltop"

        kept = tmp_path / "kept.md"
        kept.write_text("mine")
        await ui.answer_prompt("e", kept)
        assert "kept.md exists" in ui.screen and kept.read_text("utf-8") == "mine"
        await ui.press("enter")
        await ui.until(lambda: "Alpha" in kept.read_text("utf-8"))

        await ui.answer_prompt("e", tmp_path / "out.xls")
        await ui.until(lambda: ".json, .csv or .md" in ui.toasts)


async def test_export_writes_the_comparison_that_is_on_show(tmp_path):
    _, secret = opened("Alpha")
    async with dashboard(("petras-laptop.txt", secret), opened("Beta")) as ui:
        await ui.see("1 property changed.")
        for name in ("out.md", "out.json"):
            await ui.answer_prompt("e", tmp_path / name)
            await ui.until((tmp_path / name).exists)
        posted = (tmp_path / "out.md").read_text("utf-8")
        assert "1 property changed." in posted and "A: 0:0 Alpha" in posted and "petra" not in posted
        kept = json.loads((tmp_path / "out.json").read_text("utf-8"))
        assert (kept["a"], kept["b"], kept["differs"]) == ("petras-laptop.txt", "Beta.txt", True)

        await ui.answer_prompt("e", tmp_path / "out.csv")
        await ui.until(lambda: "end the name in .md or .json" in ui.toasts)
        await ui.press("escape")
        await ui.answer_prompt("e", tmp_path / "whole.json")
        await ui.until((tmp_path / "whole.json").exists)
        assert json.loads((tmp_path / "whole.json").read_text("utf-8"))["format"] == "cltop"


async def test_a_typed_name_replaces_the_suggested_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with dashboard(opened("Alpha")) as ui:
        await ui.press("e", *"a.md", "enter")
        await ui.until((tmp_path / "a.md").exists)


async def test_enter_shows_a_long_value_whole():
    name = "Long " * 20 + "Tail"
    async with dashboard(("long.txt", read_text(CLINFO.format(name=name))), size=(80, 24)) as ui:
        await ui.press("p", "tab", "enter")
        assert "Tail" in ui.screen and "esc closes" in ui.screen
