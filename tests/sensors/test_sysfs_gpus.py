import pytest
from msgspec.structs import replace

from cltop.model import Reading

AMD_FILES = {
    "gpu_busy_percent": 87,
    "mem_info_vram_used": 2**30,
    "mem_info_vram_total": 2**33,
    "hwmon/hwmon4/temp1_input": 61500,
    "hwmon/hwmon4/power1_average": 143_250_000,
    "hwmon/hwmon4/freq1_input": 1_750_000_000,
}
AMD_READING = Reading(
    load_percent=87,
    memory_used=2**30,
    memory_total=2**33,
    temperature_c=61.5,
    power_w=143.25,
    clock_mhz=1750,
    source="amdgpu",
)


def test_amdgpu_in_our_units(machine):
    machine.gpu("amdgpu", AMD_FILES)
    assert machine.monitor().read(False) == AMD_READING


def test_amdgpu_with_momentary_power_only(machine):
    machine.gpu("amdgpu", {"hwmon/hwmon0/power1_input": 9_000_000, "gpu_busy_percent": 0})
    assert machine.monitor().read(False) == Reading(load_percent=0, power_w=9, source="amdgpu")


@pytest.mark.parametrize("garbage", [b"", b"N/A\n", b"\xff\xfe", b"nan", b"1e3", b"-274000", b"9" * 5000])
def test_garbled_files_give_no_reading(machine, garbage):
    machine.gpu("amdgpu", dict.fromkeys(AMD_FILES, garbage))
    assert machine.monitor().read(True) == Reading(source="amdgpu")


def test_impossible_and_unreadable_values_leave_the_others(machine):
    gpu = machine.gpu("amdgpu", AMD_FILES | {"gpu_busy_percent": 655, "hwmon/hwmon4/temp1_input": 511000})
    (gpu / "mem_info_vram_used").unlink()
    (gpu / "mem_info_vram_used").mkdir()
    expected = replace(AMD_READING, load_percent=None, temperature_c=None, memory_used=None)
    assert machine.monitor().read(False) == expected


@pytest.mark.parametrize(
    ("driver", "idle", "energy", "temperature", "clock"),
    [
        ("i915", "drm/card0/gt/gt0/rc6_residency_ms", "energy1", "temp1", "drm/card0/gt_act_freq_mhz"),
        ("i915", "drm/card0/power/rc6_residency_ms", "energy1", "temp1", "drm/card0/gt_cur_freq_mhz"),
        ("xe", "tile0/gt0/gtidle/idle_residency_ms", "energy1", "temp2", "tile0/gt0/freq0/act_freq"),
        ("xe", "tile0/gt0/gtidle/idle_residency_ms", "energy2", "temp2", "tile0/gt0/freq0/cur_freq"),
    ],
)
def test_intel_counters_become_rates(machine, wait, driver, idle, energy, temperature, clock):
    energy, temperature = f"hwmon/hwmon2/{energy}_input", f"hwmon/hwmon2/{temperature}_input"
    gpu = machine.gpu(driver, {idle: 50_000, energy: 7_000_000, temperature: 48000, clock: 2400})
    monitor = machine.monitor()

    def after_two_seconds(files):
        wait(2)
        machine.write(gpu, files)
        reading = monitor.read(False)
        assert (reading.temperature_c, reading.clock_mhz, reading.source) == (48, 2400, driver)
        return reading.load_percent, reading.power_w

    assert after_two_seconds({}) == (None, None)
    assert after_two_seconds({idle: 50_500, energy: 97_000_000}) == (75, 45)
    assert after_two_seconds({idle: 52_510, energy: 99_000_000}) == (0, 1)  # a little more idle than time
    assert after_two_seconds({idle: 3, energy: 5}) == (None, None)  # reset
    assert after_two_seconds({idle: "", energy: ""}) == (None, None)
    assert after_two_seconds({idle: 4003, energy: 4_000_005}) == (None, None)


def test_i915_without_an_idle_state_is_not_fully_loaded(machine, wait):
    machine.gpu("i915", {"drm/card0/gt/gt0/rc6_enable": 0, "drm/card0/gt/gt0/rc6_residency_ms": 0})
    monitor = machine.monitor()
    monitor.read(False)
    wait(1)
    assert monitor.read(False).load_percent is None


@pytest.mark.parametrize(("load", "percent"), [({"load": "94@800000000Hz"}, 94), ({}, None)])
def test_devfreq_is_the_gpus_and_not_the_memory_controllers(machine, load, percent):
    for name, driver, files in (
        ("dmc", "rockchip-dmc", {"cur_freq": 2_112_000_000, "load": "12@2112000000Hz"}),
        ("fb000000.gpu", "panthor", {"cur_freq": 800_000_000} | load),
    ):
        folder = machine.root / "sys/devices/platform" / name
        machine.write(folder / "devfreq" / name, files)
        machine.bind(folder, driver)
        machine.link(folder / "devfreq" / name / "device", folder)
        machine.link(f"sys/class/devfreq/{name}", folder / "devfreq" / name)
    reading = machine.monitor(None, name="Mali-G610 (Panfrost)").read(True)
    assert (reading.load_percent, reading.clock_mhz, reading.source) == (percent, 800, "devfreq")
    assert "only Mali GPU" in reading.note
    assert machine.monitor(None, name="QUALCOMM Adreno(TM)").read(True).clock_mhz is None
