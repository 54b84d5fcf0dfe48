import pytest

from cltop.sensors.sleep import ASLEEP, PAUSED
from cltop.system import sysfs

LAPTOP = {"gpu_busy_percent": 0, "power/control": "auto", "power/runtime_suspended_time": 90_000}


@pytest.fixture
def files_read(monkeypatch):
    files, read = [], sysfs.text
    monkeypatch.setattr(sysfs, "text", lambda file: files.append(file) or read(file))
    return files


def notes_over(seconds, monitor, wait):
    return [(monitor.read(False).note, wait(1))[0] for _ in range(seconds)]


@pytest.mark.parametrize("driver", ["amdgpu", "i915", "xe", "nvidia"])
@pytest.mark.parametrize("status", ["suspended", "suspending"])
def test_nothing_of_a_sleeping_gpu_is_read_but_the_kernels_records(machine, files_read, driver, status):
    machine.gpu(driver, {"power/runtime_status": status})
    machine.open_file(50, 3, "drm-client-id: 1")
    assert machine.monitor().read(True).note == ASLEEP
    assert {file.name for file in files_read} == {"class", "vendor", "device", "runtime_status"}


def test_the_state_is_checked_on_every_read_and_no_rate_spans_a_sleep(machine, wait):
    gpu = machine.gpu("xe", {"tile0/gt0/gtidle/idle_residency_ms": 0})
    monitor, loads = machine.monitor(), []
    for status in ("active", "active", "suspended", "active", "active"):
        machine.write(gpu, {"power/runtime_status": status})
        loads.append(monitor.read(False).load_percent)
        wait(1)
    assert loads == [None, 100, None, None, 100]


def test_polling_pauses_for_an_idle_gpu_and_resumes_when_it_has_slept(machine, wait, files_read):
    gpu = machine.gpu("amdgpu", LAPTOP)
    monitor = machine.monitor()
    assert notes_over(11, monitor, wait) == [""] * 11
    files_read.clear()
    assert notes_over(6, monitor, wait) == [PAUSED] * 6
    assert {file.name for file in files_read} == {"runtime_status"}
    machine.write(gpu, {"power/runtime_status": "suspended"})
    assert monitor.read(False).note == ASLEEP
    machine.write(gpu, {"power/runtime_status": "active", "gpu_busy_percent": 99})
    assert monitor.read(False).load_percent == 99


def test_a_pause_in_vain_is_not_soon_repeated(machine, wait):
    machine.gpu("amdgpu", LAPTOP)
    assert notes_over(342, machine.monitor(), wait) == [""] * 11 + [PAUSED] * 29 + [""] * 301 + [PAUSED]


@pytest.mark.parametrize(
    "reason",
    [
        {"gpu_busy_percent": 40},
        {"power/control": "on"},
        {"power/runtime_suspended_time": 0},
        {"drm/card0/card0-DP-1/enabled": "enabled"},
    ],
)
def test_no_pause_for_a_gpu_that_would_stay_awake(machine, wait, reason):
    machine.gpu("amdgpu", LAPTOP | reason)
    assert notes_over(60, machine.monitor(), wait) == [""] * 60
