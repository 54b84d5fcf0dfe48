"""The account of a burn, from made-up stints and readings."""

import gc
import tracemalloc

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from cltop.burn import room
from cltop.burn.events import Burning, parse_duration
from cltop.burn.ledger import Ledger
from cltop.burn.needs import concluded, verdict_of
from cltop.burn.protocol import Stint
from cltop.errors import InputError
from cltop.formats.read import read_one
from cltop.judge.drivers import through_best_drivers
from cltop.model import Process, Reading, Temperature
from cltop.model.burn import Burn, BurnFault, TracePoint
from cltop.present.blocks import Plot
from cltop.present.burn import burn_blocks, curves, verdict_text
from cltop.present.layout import as_text
from cltop.store.burns import BurnLog, with_saved_burns
from cltop.store.history import load_runs
from cltop.text import duration
from support.snapshots import gpu, machine, platform

GIB = 1 << 30


def card(now):
    return Reading(temperature_c=70.123 + now % 7, power_w=201.37 + now % 3, clock_mhz=1801 + now % 5)


def ledger_of(seconds, gflops=lambda now: 10_000, reading=card, devices=1, step=0.5):
    ledger = Ledger(Burn(verdict="running", planned_seconds=seconds), devices)
    for now in (index * step for index in range(round(seconds / step))):
        phase, rate = ("arithmetic", gflops(now)) if now % 20 < 15 else ("memory", 412.3)
        ledger.add(Stint(phase, step, round(rate * step * 1e9), launches=5), reading(now))
    return ledger


def burnt(*arguments, **options):
    return concluded(ledger_of(*arguments, **options).summary())


def test_a_steady_card_passes_whatever_one_hiccup_or_a_small_sag():
    done = burnt(600, lambda now: 1000 if 100 <= now < 103 else 10_000 - now)
    assert (done.verdict, done.slowdown, done.launches) == ("passed", None, 6000)


def test_a_loss_in_the_second_second_counts():
    done = burnt(20, lambda now: 5000 if now >= 1.5 else 10_000, step=0.1)
    assert (done.verdict, done.slowdown.percent, verdict_of(done).answer) == ("slowed", 50, "no")


@pytest.mark.parametrize("throttled", [(), ("heat",)])
def test_throttling_from_the_start_is_named(throttled):
    done = burnt(60, reading=lambda now: Reading(throttled=throttled))
    assert done.throttled_from_start == throttled and ("heat" in verdict_text(done)) == bool(throttled)


def test_corrected_errors_pass_and_are_named():
    done = concluded(replace(ledger_of(60).summary(), counters={"corrected-errors": 7, "resets": 0}))
    assert done.verdict == "passed" and "7 corrected errors" in verdict_text(done)


def test_the_verdict_counts_the_card_and_not_the_plan():
    sizes = {"memory_bytes": GIB, "memory_planned_bytes": 2 * GIB, "memory_total_bytes": 8 * GIB}
    done = concluded(Burn(verdict="running", planned_seconds=1, **sizes))
    assert done.verdict == "incomplete" and "12% of its 8 GiB" in verdict_text(done)


def test_a_burn_of_the_last_release_opens():
    slowdown = {"percent": 20, "after_seconds": 5, "opening_gflops": 100, "cause": "heat"}
    saved = {"verdict": "slowed", "planned_seconds": 60, "memory_bytes": GIB, "slowdown": slowdown}
    assert "20% of its opening 100.0 GFLOPS" in verdict_text(msgspec.convert(saved, Burn))


def test_each_piece_of_hardware_burns_once_through_its_best_driver():
    card, cpu = gpu(PCI_BUS_INFO_KHR="0000:03:00.0"), gpu("Zen", TYPE=["CL_DEVICE_TYPE_CPU"])
    snapshot = machine(
        *(platform(card, name=name) for name in ("Clover", "rusticl", "AMD APP")),
        platform(gpu("llvmpipe"), name="rusticl"),
        platform(cpu, name="Portable Computing Language"),
    )

    def burnt_ids(*named):
        return [device.id for device in through_best_drivers(snapshot, snapshot.devices, named)]

    assert burnt_ids() == ["2:0", "4:0"] and burnt_ids("0:0", "1:0") == ["0:0", "1:0", "4:0"]


def test_operations_per_watt_count_the_arithmetic_alone():
    def lagging(now):
        return Reading(power_w=250 if 1.5 <= now % 20 < 16 else 90)

    assert burnt(120, reading=lagging).gflops_per_watt == 40
    assert burnt(120, reading=lambda now: Reading()).gflops_per_watt is None


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        (Reading(clock_mhz=1400, throttled=("power", "heat")), "heat"),
        (Reading(clock_mhz=1400, throttled=("power",)), "power"),
        (Reading(clock_mhz=1400), "clock"),
        (Reading(clock_mhz=2000), "unknown"),
    ],
)
def test_a_slowdown_has_its_size_time_and_cause(later, cause):
    done = burnt(
        600,
        lambda now: 7000 if now >= 185 else 10_000,
        lambda now: later if now >= 185 else Reading(clock_mhz=2000),
    )
    slowdown = done.slowdown
    assert (done.verdict, slowdown.percent, slowdown.cause) == ("slowed", 30, cause)
    assert slowdown.after_seconds == pytest.approx(185, abs=2)


@pytest.mark.parametrize(("until", "recovered"), [(300, True), (600, False)])
def test_a_slowdown_that_passed_is_told_from_one_that_stayed(until, recovered):
    done = burnt(600, lambda now: 7000 if 185 <= now < until else 10_000)
    assert (done.verdict, done.slowdown.recovered) == ("slowed", recovered)
    assert ("for a while" in verdict_text(done)) == recovered


def halved(later, **stint):
    """A burn that loses half of its speed after a minute, when its readings change."""
    ledger = Ledger(Burn(verdict="running", planned_seconds=120), 1)
    for now in range(120):
        rate, reading, more = (5000, later, stint) if now >= 60 else (10_000, Reading(), {})
        ledger.add(Stint("arithmetic", 1, rate * 10**9, pid=7, **more), reading)
    return concluded(ledger.summary())


def clients(loads, throttled=("power",)):
    processes = tuple(Process(pid, "", load, None) for pid, load in loads.items())
    return Reading(processes=processes, throttled=throttled)


@pytest.mark.parametrize(
    ("later", "answer"),
    [
        (clients({7: 50, 8: 45}), "cannot-tell"),
        (clients({7: 50, 8: 45}, ("heat",)), "cannot-tell"),
        (clients({7: None, 8: 45}), "cannot-tell"),  # ROCm's work has no load
        (clients({900: 50, 8: 45}), "cannot-tell"),  # in a container
        (clients({900: 99}), "no"),
        (clients({7: 97, 8: 2}), "no"),
    ],
)
def test_a_slowdown_is_laid_on_a_gpu_only_if_nothing_else_used_it(later, answer):
    assert verdict_of(halved(later)).answer == answer


def test_a_slowdown_beside_other_programs_cannot_tell_and_says_what_would():
    done = halved(Reading(), host_busy=True)
    assert (done.verdict, done.slowdown.cause, verdict_of(done).exit_code) == ("incomplete", "busy", 3)
    assert verdict_text(done).startswith("Cannot tell") and "close them" in verdict_text(done)


def test_a_chip_at_its_throttle_point_passes_and_is_said_to_throttle():
    hot = Reading(temperatures=(Temperature("chip", 100, 100),))
    done = burnt(600, reading=lambda now: hot if now >= 480 else Reading())
    assert (done.verdict, done.heat_throttled_seconds) == ("passed", 120)
    assert "throttling for 2 min" in verdict_text(done) and halved(hot).slowdown.cause == "heat"


@pytest.mark.parametrize(("missing", "word"), [(0, "passed"), (200, "passed"), (600, "incomplete")])
def test_a_small_shortfall_of_memory_passes_and_is_named(missing, word):
    sizes = {"memory_planned_bytes": 10_000 << 20, "memory_bytes": (10_000 - missing) << 20}
    done = concluded(Burn(verdict="running", planned_seconds=1, memory_refused=bool(missing), **sizes))
    assert done.verdict == word and (f"{missing} MiB of the planned" in verdict_text(done)) == bool(missing)


def test_memory_that_the_driver_reserves_is_not_planned():
    (device,) = machine(gpu(GLOBAL_MEM_SIZE=6 * GIB)).devices
    reading = Reading(memory_used=0, memory_total=6 * GIB, memory_free=5 * GIB)
    assert (
        4.5 * GIB < room.memory_to_test([device], {device.id: reading}, None)[device.id].planned < 4.6 * GIB
    )


def test_an_error_does_not_hide_the_heat():
    heat = {"overheated": True, "hottest_c": 112, "temperature_limit_c": 112}
    done = concluded(Burn(verdict="running", planned_seconds=60, errors=2, **heat), "cancelled")
    assert done.verdict == "failed" and "2 errors" in verdict_text(done) and "112 °C" in verdict_text(done)


@pytest.mark.parametrize("word", ["failed", "overheated"])
def test_a_saved_failure_stays_one_with_nothing_but_its_word(word):
    assert verdict_of(msgspec.convert({"verdict": word, "planned_seconds": 60}, Burn)).answer == "no"


def test_a_slowdown_in_the_first_minute_still_shows_after_hours():
    done = burnt(4 * 3600, lambda now: 8000 if now > 20 else 10_000, step=1)
    assert done.slowdown.percent == 20 and done.slowdown.after_seconds < 60


@pytest.mark.parametrize("devices", [1, 8])
def test_eight_hours_are_saved_in_under_a_megabyte_and_open_again(devices):
    done, snapshot = burnt(8 * 3600, devices=devices, step=1), machine(*[gpu()] * devices)
    log = BurnLog(snapshot)
    for device in snapshot.devices:
        log.add(Burning(device, done))
    log.close()
    assert log.path.stat().st_size < 1_000_000 and len(done.trace) > 100
    assert done.trace[-1].seconds == 8 * 3600
    assert [device.burn for device in read_one(log.path).devices] == [done] * devices
    assert with_saved_burns(snapshot, load_runs()).devices[0].burn == done


def test_memory_stays_flat_even_when_every_stint_fails():
    ledger, sizes = Ledger(Burn(verdict="running", planned_seconds=86400), 64), []
    tracemalloc.start()
    for _ in range(4):
        for now in range(1000):
            ledger.add(
                Stint("arithmetic", 1, 10**12, faults=[BurnFault(kind="wrong", test="arithmetic")]), card(now)
            )
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < sizes[0] + 30_000 and ledger.summary().errors == 4000


def test_a_run_is_on_disk_before_it_ends_and_a_lost_host_fails_it():
    snapshot = machine(gpu())
    log = BurnLog(snapshot)
    log.add(Burning(snapshot.devices[0], ledger_of(30).summary()))
    kept = read_one(log.path).devices[0].burn
    assert kept.verdict == "interrupted" and kept.trace and "machine went down" in verdict_text(kept)
    (last,) = log.close("the link dropped")
    assert (last.burn.verdict, last.burn.trace) == ("failed", kept.trace)
    assert read_one(log.path).devices[0].burn == last.burn and len(load_runs().runs) == 1


def test_a_burn_that_is_cancelled_before_any_load_is_not_saved():
    snapshot = machine(gpu())
    log = BurnLog(snapshot)
    log.add(Burning(snapshot.devices[0], Burn(verdict="running", planned_seconds=60)))
    assert log.close()[0].burn.verdict == "cancelled" and log.path is None


def test_most_of_the_free_memory_is_tested_and_one_memory_is_shared(monkeypatch):
    monkeypatch.setattr(room, "free_memory", lambda: 10 * GIB)
    twin, half_used = gpu(PCI_BUS_INFO_KHR="0000:01:00.0"), Reading(memory_used=4 * GIB, memory_total=8 * GIB)
    devices = machine(gpu(), gpu(), twin, twin, gpu(HOST_UNIFIED_MEMORY=True), gpu("llvmpipe")).devices
    readings = dict(zip((d.id for d in devices), [half_used, *[Reading()] * 5], strict=True))
    rooms = room.memory_to_test(devices, readings, None)
    assert [round(each.planned / GIB, 1) for each in rooms.values()] == [3.6, 7.3, 3.6, 3.6, 3, 3]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90", 90),
        ("90s", 90),
        (" 10M ", 600),
        ("1.5h", 5400),
        ("1h30m", 5400),
        ("2 min 5 s", 125),
        ("1 day", 86400),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "0", "-5m", "ten", "1h30", "100ms", "nan", "1e3", "31d", "٣", "9" * 5000]
)
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(InputError):
        parse_duration(text)


@given(st.integers(1, 3599))
def test_a_duration_reads_as_it_is_written(seconds):
    assert parse_duration(duration(seconds)) == seconds


def test_a_drivers_last_words_stay_text():
    lost = Burn(verdict="failed", planned_seconds=1, lost="\x1b[2Jgone")
    assert "\x1b" not in "".join(as_text(burn_blocks(lost), 80))


@given(st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 3), max_size=5), st.floats(-1e12, 1e12))
def test_whatever_a_file_holds_can_be_drawn(points, seconds):
    trace = tuple(TracePoint(seconds=at, gflops=gflops, power_w=watts) for at, gflops, watts in points)
    burn = Burn(verdict="passed", planned_seconds=seconds, seconds=seconds, trace=trace)
    assert all(len(line) <= 80 for line in as_text(burn_blocks(burn), 80))
    assert len(as_text([Plot(list(curves(burn)), 0, seconds, 20)], 60)) <= 20
