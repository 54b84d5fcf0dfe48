import threading

import pytest

from cltop.bench.families.pipeline import baseline
from cltop.bench.families.pipeline.ask import Stopped
from cltop.bench.families.pipeline.protocol import Plan
from cltop.bench.options import Options
from cltop.model import Address, Device, Platform, Result, Snapshot, Stage
from cltop.present import pipeline as display
from cltop.probe.machine import probe_machine
from support.drivers import BUNDLED, driver_environment, require

PHOTO = Plan(width=96, height=64, images=True, launch_pixels=1)


def device(name, *types, index=0):
    properties = {"CL_DEVICE_NAME": name, "CL_DEVICE_TYPE": [f"CL_DEVICE_TYPE_{kind}" for kind in types]}
    return Device(
        id=f"{name}:{index}", properties=properties, address=Address(icd=name, platform=0, device=index)
    )


def test_rivals_are_other_cpus_without_simulators_or_twins():
    own, cpu, twin = device("own", "CPU"), device("cpu", "CPU"), device("cpu", "CPU", index=1)
    groups = [(own,), (cpu, twin), (device("gpu", "GPU"),), (device("simulator", "CPU", "GPU"),)]
    snapshot = Snapshot(platforms=tuple(Platform(devices=group, driver=group[0].name) for group in groups))
    assert [rival.name for rival in baseline.rivals(snapshot, own)] == ["cpu"]


@pytest.mark.parametrize("transfers", [False, True])
@pytest.mark.parametrize(
    ("names", "winner"),
    [
        (["good", "best"], "best"),
        (["crashes in trial", "crashes", "wrong", "fades", "good"], "good"),
        (["slow", "wrong", "fades"], None),
    ],
)
def test_the_fastest_that_is_right_and_beats_numpy_wins(names, winner, transfers, monkeypatch):
    def ask_plan(rival, *_):
        if rival.name == "crashes in trial":
            raise Stopped
        speedup = {"slow": 0.5, "good": 2, "best": 3}.get(rival.name, 9)
        return Plan(width=6000, height=4000, images=False, launch_pixels=1, trial_speedup=speedup)

    def ask_rows(rival, options, plan, cancel):
        assert (plan.width, plan.height, plan.images) == (96, 64, False) and rival.name != "slow"
        row = {"test": "pipeline", "unit": "ms"}
        ms = 20 if rival.name == "fades" else 1
        yield Result(
            **row, variant="denoise", status="ok", value=ms, stage=Stage(baseline_ms=10, transfer_ms=2)
        )
        if rival.name == "crashes":
            raise Stopped
        if rival.name == "wrong":
            yield Result(**row, variant="resize", status="wrong")

    monkeypatch.setattr(baseline, "ask_plan", ask_plan)
    monkeypatch.setattr(baseline, "ask_rows", ask_rows)
    found = baseline.fastest_rival(
        [device(name, "CPU") for name in names], Options(()), PHOTO, threading.Event(), transfers=transfers
    )
    assert found == (winner and (f"{winner}, CPU device {winner}:0", {"denoise": 3 if transfers else 1}))


def test_a_cpu_device_of_another_driver_is_the_baseline(tmp_path, monkeypatch, small_photo, develop):
    require(BUNDLED.exists(), "the bundled PoCL")
    rusticl = driver_environment("rusticl", tmp_path)
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    (vendors / "rusticl.icd").symlink_to(rusticl["OCL_ICD_VENDORS"])
    monkeypatch.setenv("RUSTICL_ENABLE", rusticl["RUSTICL_ENABLE"])
    monkeypatch.setenv("OCL_ICD_VENDORS", str(vendors))
    _, bundled = probe_machine(thorough=False).devices
    small_photo(768, 512, images=True)
    rows = develop()
    total = rows["total"]
    assert total.stage.baseline == f"{bundled.name}, CPU device {bundled.id}"
    assert total.stage.baseline_ms != pytest.approx(total.config["numpy_ms"])
    assert display.conclusion(rows.values()).startswith("On the same CPU, this driver is")
