import threading

import pytest

from cltop.bench import baseline
from cltop.bench.supervisor import Supervisor
from cltop.model import Address, Device, Platform, Snapshot, Stage
from cltop.present import pipeline as display
from cltop.probe.machine import probe_machine
from cltop.suite.catalogue import BY_NAME
from cltop.suite.options import Options
from support.drivers import BUNDLED, driver_environment, require

# So that the other driver wins on any processor, however busy.
SLOW_NUMPY = """
import time
from cltop.bench.families.pipeline import verify
verify.perf_counter = lambda: 100 * time.perf_counter()
"""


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
    test = BY_NAME["pipeline"]

    def rows(self, visits, photo=None):
        name = self.device.name
        for visit in visits:
            if visit.variant == "trial":
                speedup = {"slow": 0.5, "good": 2, "best": 3}.get(name, 9)
                yield (
                    test.row("trial", "failed")
                    if name == "crashes in trial"
                    else test.row("trial", "ok", value=speedup)
                )
                continue
            assert photo == (None if name == "own" else (96, 64)) and name != "slow"
            if visit.variant == "resize" and name in ("crashes", "wrong"):
                yield test.row("resize", "wrong" if name == "wrong" else "failed")
            else:
                stage = Stage(baseline="numpy", baseline_ms=10, transfer_ms=2)
                known = {"width": 96, "height": 64, "config": {"numpy_ms": 10}}
                yield test.row(visit.variant, "ok", value=20 if name == "fades" else 1, stage=stage, **known)

    monkeypatch.setattr(Supervisor, "rows", rows)
    own = device("own", "CPU" if transfers else "GPU")
    devices = (own, *(device(name, "CPU") for name in names))
    snapshot = Snapshot(platforms=tuple(Platform(devices=(each,), driver=each.name) for each in devices))
    supervisor = Supervisor(own, Options(()), threading.Event())
    _, *steps = baseline.against_cpu(snapshot, supervisor, {"pipeline": ("denoise", "resize", "total")})
    assert [final for _, final in steps] == [False, False, True, True, True]
    total = steps[-1][0]
    expected = (f"{winner}, CPU device {winner}:0", 6 if transfers else 2) if winner else ("numpy", 20)
    assert (total.stage.baseline, total.stage.baseline_ms) == expected
    assert total.notes == (() if winner else (baseline.RIVAL_NOTE,))


@pytest.mark.slow
def test_a_cpu_device_of_another_driver_is_the_baseline(
    tmp_path, monkeypatch, small_photo, in_children, develop
):
    require(BUNDLED.exists(), "the bundled PoCL")
    rusticl = driver_environment("rusticl", tmp_path)
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    (vendors / "rusticl.icd").symlink_to(rusticl["OCL_ICD_VENDORS"])
    monkeypatch.setenv("RUSTICL_ENABLE", rusticl["RUSTICL_ENABLE"])
    monkeypatch.setenv("OCL_ICD_VENDORS", str(vendors))
    _, bundled = probe_machine(thorough=False).devices
    small_photo(768, 512, images=True)
    in_children(SLOW_NUMPY)
    rows = develop()
    total = rows["total"]
    assert total.stage.baseline == f"{bundled.name}, CPU device {bundled.id}"
    assert total.stage.baseline_ms != pytest.approx(total.config["numpy_ms"])
    assert display.conclusion(rows.values()).startswith("On the same CPU, this driver is")
