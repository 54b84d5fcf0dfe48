"""Burns on real drivers, sound and made to misbehave."""

import time

import pytest

from cltop.burn import run
from cltop.model import Reading
from cltop.present.burn import verdict_text
from support.drivers import REAL_DRIVERS

LONG = 600  # for a run that a condition ends


def failed(burn):
    return burn.errors


@pytest.mark.parametrize(
    "driver", [pytest.param(name, marks=[pytest.mark.slow] * (name != "bundled")) for name in REAL_DRIVERS]
)
def test_a_sound_device_passes_and_the_checker_is_proved(driver, use_driver, burn):
    use_driver(driver)
    done = burn(2)
    assert done.verdict == "passed", verdict_text(done)
    assert done.seconds >= 2 and done.planted >= 3 and done.launches > done.planted and done.gflops > 0
    assert done.trace[-1].seconds == done.seconds


def test_a_bit_that_flips_in_memory_is_caught_with_its_place(faulty_driver, burn):
    faulty_driver("""
        if name == "refill" and arguments[3] == 0x10000 and arguments[5][0] == 2 and not counts["flips"]:
            counts["flips"] = 1
            flip(arguments[2], 4 * int(arguments[4]) + 77, 1 << 9)
    """)
    done = burn(3, until=failed)
    (fault,) = done.faults
    assert (done.verdict, done.errors) == ("failed", 1) and 0 < fault.seconds <= done.seconds
    assert (fault.kind, fault.test, fault.place, fault.bits) == (
        "wrong",
        "own-address",
        0x40000 + 4 * 77,
        512,
    )
    assert "1 error, the first after" in verdict_text(done) and "at byte 0x40134" in verdict_text(done)


def test_the_last_bit_of_one_answer_is_caught(faulty_driver, burn):
    faulty_driver('if name == "check_answers" and count == 2: flip(arguments[2], 0, 1)')
    done = burn(LONG, until=failed)
    assert [(f.kind, f.test, f.count, f.place, f.bits) for f in done.faults] == [
        ("wrong", "arithmetic", 1, 0, 1)
    ]
    assert done.verdict == "failed"  # although it was cancelled


@pytest.mark.slow
@pytest.mark.parametrize(
    "kernel",
    ["arithmetic", "check_answers", "refill"],
)
def test_one_dropped_launch_is_one_error(kernel, faulty_driver, burn):
    faulty_driver(f"return name == {kernel!r} and count == 3")
    done = burn(2)
    assert (done.verdict, done.errors, done.faults[0].kind) == ("failed", 1, "dropped")


@pytest.mark.slow
def test_a_wrong_answer_while_tuning_counts(faulty_driver, burn):
    faulty_driver("""
        counts["all"] += 1
        return counts["all"] == 2
    """)
    assert burn(1).errors == 1


@pytest.mark.slow
def test_a_checker_that_sees_nothing_fails_the_burn(faulty_driver, burn):
    faulty_driver(prelude='rewrite("if (!difference) return;", "return;")')
    done = burn(1)
    assert done.verdict == "failed" and not done.planted
    assert {fault.kind for fault in done.faults} == {"unnoticed"} and len({f.test for f in done.faults}) > 1


@pytest.mark.slow
def test_a_stuck_address_line_is_caught(faulty_driver, burn):
    faulty_driver(prelude='rewrite("chunk[element]", "chunk[element & ~64u]")')
    assert burn(3, until=failed).verdict == "failed"


@pytest.mark.slow
def test_a_device_that_is_always_wrong_does_not_start(faulty_driver, burn):
    faulty_driver(prelude='rewrite("= total;", "= total + 1;")')
    done = burn(1)
    assert (
        done.verdict == "failed" and "could not start" in verdict_text(done) and "right answer" in done.lost
    )


@pytest.mark.slow
def test_a_crash_while_tuning_costs_only_the_tuning(faulty_driver, burn, tmp_path):
    faulty_driver(f"""
        if not os.path.exists({str(tmp_path / "crashed")!r}):
            open({str(tmp_path / "crashed")!r}, "w").close()
            os.abort()
    """)
    assert burn(1).verdict == "passed" and (tmp_path / "crashed").exists()


@pytest.mark.slow
def test_a_device_that_slows_down_is_told_by_how_much_and_when(faulty_driver, burn):
    faulty_driver("""
        if begun and name == "arithmetic":
            counts["start"] = counts["start"] or time.monotonic()
            time.sleep(0.4 * (time.monotonic() > counts["start"] + 3))
    """)
    done = burn(10)
    assert done.verdict == "slowed" and done.slowdown.percent > 60 and done.slowdown.after_seconds < 5
    assert verdict_text(done).startswith("Slowed by")


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("os.abort()", "crashed"),
        pytest.param("cl.Buffer(arguments[2].context, 0, 0)", "INVALID_BUFFER_SIZE", marks=pytest.mark.slow),
        pytest.param("time.sleep(600)", "hung", marks=pytest.mark.slow),
    ],
)
def test_a_device_that_vanishes_fails_and_keeps_its_trace(ending, words, faulty_driver, burn, monkeypatch):
    monkeypatch.setattr(run, "DEADLINE_SECONDS", 4)
    faulty_driver(f'if name == "check_answers" and count == 30: {ending}')
    done = burn(LONG)
    assert done.verdict == "failed" and words in done.lost and done.trace[0].gflops and not done.errors
    assert "the device was lost after" in verdict_text(done)


@pytest.mark.slow
def test_it_tests_what_the_driver_gives_when_that_is_less(faulty_driver, burn):
    faulty_driver(
        prelude="""
        real_buffer = cl.Buffer
        class Buffer(real_buffer):
            def __init__(self, context, flags, size=0, **more):
                if counts["refill"] and max(size, len(more.get("hostbuf", ()))) > 1 << 20:
                    size, more = 0, {}
                super().__init__(context, flags, size, **more)
        cl.Buffer = Buffer
        """
    )
    done = burn(3)
    assert done.verdict != "failed" and 0 < done.memory_bytes <= 2 << 20


@pytest.mark.slow
def test_it_stops_at_the_temperature_limit(use_driver, burn, monkeypatch):
    heat = [60]

    def sample(devices, cancel, **options):
        while not cancel.wait(0.02):
            yield time.time(), {device.id: Reading(temperature_c=heat[0]) for device in devices}

    def warm_up(burn):
        heat[0] = 76 if burn.trace else 60

    monkeypatch.setattr(run, "sample", sample)
    use_driver("bundled")
    done = burn(LONG, until=warm_up, temperature_limit_c=75)
    assert (done.verdict, done.hottest_c) == ("overheated", 76) and done.trace
    assert verdict_text(done).startswith("Stopped at 76 °C, with a limit of 75 °C")


@pytest.mark.slow
def test_a_gpus_launch_shapes_are_right_too(faulty_driver, burn):
    faulty_driver(prelude="from cltop.model import Device; Device.is_cpu = False")
    done = burn(2)
    assert done.verdict == "passed" and done.planted >= 3, verdict_text(done)


@pytest.mark.slow
def test_a_bug_of_ours_is_not_laid_on_the_device(faulty_driver, burn):
    faulty_driver("if begun: {}['ours']")
    done = burn(1)
    assert "KeyError" in done.traceback and "through no fault of the device" in verdict_text(done)


@pytest.mark.slow
def test_launches_grow_after_a_disturbed_start(faulty_driver, burn, tmp_path):
    faulty_driver(f"""
        time.sleep(0.02 * (not begun))
        if begun and name == "arithmetic":
            print(int(arguments[3]), file=open({str(tmp_path / "rounds")!r}, "a"))
    """)
    assert burn(4).verdict != "failed"
    rounds = [int(line) for line in (tmp_path / "rounds").read_text("utf-8").split()]
    assert max(rounds) > rounds[0]
