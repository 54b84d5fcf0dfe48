"""Each tab's whole screen, small and large. After a deliberate change: pytest --snapshot-update."""

from pathlib import Path

import pytest
from msgspec.structs import replace
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from cltop.formats.read import read_one
from cltop.machine.events import Sampled
from cltop.model import Process, Reading
from support.dashboard import dashboard

SAVED = Path(__file__).parents[1] / "data" / "snapshot-v1.json"
# The keys that reach a view, and words that show it is ready.
VIEWS = {
    "overview": ("1", "4 shows why"),
    "info": ("p", "Summary"),
    "benchmark": ("2", "Single precision"),
    "pipeline": ("2v", "Baseline"),
    "monitor": ("3", "Load"),
    "doctor": ("4", "Findings"),
    "compare": ("5", "B's speed"),
}


class TextFile(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


def earlier(machine):
    device = machine.devices[0]
    results = tuple(replace(row, value=row.value and row.value * 1.5) for row in device.results)
    properties = device.properties | {"CL_DRIVER_VERSION": "0.9"}
    return machine.with_device(replace(device, properties=properties, results=results))


def made_up_readings(device):
    for second in range(30):
        reading = Reading(
            load_percent=second * 3.0,
            memory_used=(second + 10) << 26,
            memory_total=4 << 30,
            temperature_c=40.0 + second,
            clock_mhz=1200.0,
            processes=(Process(4242, "darktable", 80.0, 1 << 30),),
            source="example",
        )
        yield Sampled(second, {device.id: reading})


@pytest.mark.parametrize("size", [(80, 24), (160, 50)], ids=["80x24", "160x50"])
@pytest.mark.parametrize("view", VIEWS)
async def test_screen(view, size, snapshot):
    machine = read_one(str(SAVED))
    ours = tuple(row for row in machine.devices[0].results if row.tool != "darktable")
    machine = machine.with_device(replace(machine.devices[0], results=ours))
    keys, ready = VIEWS[view]
    async with dashboard(("before", [earlier(machine)]), ("after", [machine]), size=size) as ui:
        for sampled in made_up_readings(machine.devices[0]) if view == "monitor" else ():
            ui.state.source.recorder.add(machine.devices, sampled)
        await ui.press(*keys)
        await ui.see(ready)
        await ui.settled()
        assert ui.screen + "\n" == snapshot.use_extension(TextFile)
