"""Each tab's whole screen, small and large. After a deliberate change: pytest -m '' --snapshot-update."""

from pathlib import Path

import pytest
from msgspec.structs import replace
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from cltop.formats.read import read_one
from support.dashboard import dashboard
from support.made_up_machine import MadeUpMachine

SAVED = Path(__file__).parents[1] / "data" / "snapshot-v1.json"
# The keys that reach each view from the one before, and words that show it is ready.
VIEWS = {
    "overview": ("1", "69 °C"),
    "info": ("p", "Summary"),
    "benchmark": ("2", "Arithmetic"),
    "pipeline": ("v", "demosaic"),
    "monitor": ("3", "Load"),
    "doctor": ("4", "Fix:"),
    "compare": ("5\r", "What changed"),
    "kernels": ("6", "cltop trace"),
}


class TextFile(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


def earlier(machine):
    device = machine.devices[0]
    results = tuple(replace(row, value=row.value and row.value * 1.5) for row in device.results)
    properties = device.properties | {"CL_DRIVER_VERSION": "0.9"}
    return machine.with_device(replace(device, properties=properties, results=results))


@pytest.mark.parametrize(
    "size", [(80, 24), pytest.param((160, 50), marks=pytest.mark.slow)], ids=["80x24", "160x50"]
)
async def test_screens(size, snapshot):
    found = read_one(str(SAVED))
    ours = tuple(row for row in found.devices[0].results if row.tool != "darktable")
    found = found.with_device(replace(found.devices[0], results=ours))
    machine = MadeUpMachine(found, findings=found.findings)
    async with dashboard(("before", [earlier(found)]), machines=[machine], size=size) as ui:
        await ui.press("s")
        for view, (keys, ready) in VIEWS.items():
            await ui.press(*({"\t": "tab", "\r": "enter"}.get(key, key) for key in keys))
            await ui.see(ready)
            ui.app.clear_notifications()  # they leave by the clock
            await ui.settled()
            assert ui.screen + "\n" == snapshot.use_extension(TextFile)(name=view)


async def test_a_resized_benchmark_looks_as_one_that_began_at_that_size():
    async def shown(size):
        async with dashboard(("saved", [read_one(str(SAVED))]), size=size) as ui:
            await ui.press("p", "2")
            await ui.see("Arithmetic")
            await ui.pilot.resize_terminal(80, 24)
            await ui.see("Press a for every test")
            await ui.settled()
            return ui.screen

    assert await shown((130, 38)) == await shown((80, 24))
