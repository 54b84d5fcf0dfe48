"""Timing, calibration, tuning and verification, on simulated devices whose true speed is known."""

from dataclasses import replace
from itertools import pairwise
from time import perf_counter
from types import SimpleNamespace

import numpy as np
import pytest

from cltop.bench.families.compute import DTYPES, GPU_UNROLL
from cltop.bench.families.recurrences import RECURRENCES
from cltop.bench.measure import tuner
from cltop.bench.measure.noise import Noise, word_sum
from cltop.bench.measure.sampling import LEAD, LONGEST_LAUNCH, ORDINARY, Sampler, summarise
from cltop.bench.measure.workload import NoFigure, Shape, Workload, doubling
from cltop.bench.timing import Timing
from cltop.suite.catalogue import TESTS
from support.modelled_gpu import CARDS, ModelledSession


@pytest.mark.parametrize(
    ("host", "event", "timer"),
    [
        (0.0201, 0.02, "event"),
        (0.02, None, "host"),
        (0.02, 1e-9, "host"),
        (0.0001, 1e-9, "host"),
        (0.02, 0.018, "host"),
        (0.02, 0.021, "host"),
        (0.02, -0.02, "host"),
    ],
)
def test_an_event_counts_only_where_the_host_clock_agrees(host, event, timer):
    timing = Timing(host, event)
    assert (timing.timer, timing.seconds) == (timer, event if timer == "event" else host)


class Loop(Workload):
    ladder = doubling(Shape(64, rounds=4), ("rounds", 1024), ("items", 1 << 30))

    def work(self, shape):
        return shape.items * shape.rounds

    def is_right(self, shape, answer):
        return True

    def answer(self, shape):
        return None

    def describe(self, shape):
        return {}

    prepare = enqueue = None


class Simulated(Sampler):
    def __init__(self, seconds_for, floor=0):
        super().__init__(SimpleNamespace(now=perf_counter, owed=0, ramps=False), Loop())
        self.workload.floor, self.seconds_for, self.launches = floor, seconds_for, []

    def run(self, shape):
        self.launches.append(self.seconds_for(shape))
        return Timing(self.launches[-1])


@pytest.mark.parametrize("speed", [1e5, 1e7, 1e9, 1e13])
@pytest.mark.parametrize("floor", [0, 1 << 40])
def test_launches_start_tiny_stay_short_and_find_the_speed(speed, floor):
    sampler = Simulated(lambda shape: 20e-6 + shape.items * shape.rounds / speed, floor)
    assert sampler.measure(LEAD).value == pytest.approx(speed / 1e9, rel=0.01)
    assert sampler.launches[0] == 20e-6 + 256 / speed
    assert max(sampler.launches) <= LONGEST_LAUNCH


def test_a_lesser_rows_last_sizing_launch_is_a_verified_sample():
    sampler, verified = Simulated(lambda shape: shape.items * shape.rounds / 1e9), []
    sampler.workload.answer = lambda shape: verified.append(len(sampler.launches))
    figure = sampler.measure(ORDINARY._replace(sampling=0))
    full_size = [number for number, took in enumerate(sampler.launches, 1) if took == max(sampler.launches)]
    assert len(figure.samples) == 3 and full_size == verified[-3:]


def test_a_folded_loop_gives_no_figure():
    with pytest.raises(NoFigure, match="did not grow"):
        Simulated(lambda shape: shape.items / 1e6).measure(LEAD)


def test_a_disturbed_launch_does_not_end_the_climb_early():
    def seconds_for(shape):
        return shape.items * shape.rounds / 1e9

    steady = Simulated(seconds_for)
    wanted = steady.calibrate(LEAD)
    assert len(set(steady.launches[3:])) == len(steady.launches[3:])  # none was repeated
    for unlucky in range(len(steady.launches)):
        delays = iter([0] * unlucky + [0.015])
        sampler = Simulated(lambda shape, delays=delays: seconds_for(shape) + next(delays, 0))
        assert sampler.calibrate(LEAD) == wanted


def test_the_first_touch_of_memory_does_not_keep_the_working_set_small():
    touched = set()

    def seconds_for(shape):
        speed = 1e10 if shape in touched else 1e9
        touched.add(shape)
        return shape.items * shape.rounds / speed

    sampler = Simulated(seconds_for, floor=1 << 28)
    assert sampler.workload.work(sampler.calibrate(LEAD)) == 1 << 28


def test_a_folded_loop_gives_no_figure_though_one_launch_was_slow():
    for unlucky in range(20):
        delays = iter([0] * unlucky + [0.05])
        sampler = Simulated(lambda shape, delays=delays: 0.01 + next(delays, 0))
        assert not sampler.scales(Shape(64, rounds=64), 0.01)


def test_a_folded_loop_gives_no_figure_though_its_samples_were_slow():
    delays = iter([0.02])
    assert not Simulated(lambda shape: 0.01 + next(delays, 0)).scales(Shape(64, rounds=64), 0.03)


def test_the_spread_is_from_the_best_to_the_median():
    steady, unsteady = (summarise([100, middle, 10], 100, "host", {}) for middle in (98, 70))
    assert (steady.spread, steady.notes) == (0.02, ())
    assert unsteady.spread == 0.3 and unsteady.notes[0].startswith("unsteady")


AXES = {"form": ("mad", "broken", "operators"), "chains": (4, 12), "work_group": (16, 64)}


def speed_of(config):
    form = {"mad": 20, "broken": 0, "operators": 170}[config["form"]]
    return form * config["chains"] * (1 + config["work_group"] / 1e4)


def search(axes, score, seconds=60):
    """Each new candidate but the first takes a second to compile."""
    start, compiled = tuner.candidates(axes)[0], set()

    def compile_and_score(config):
        compiled.update([str(config)] if config != start else [])
        return score(config)

    return tuner.search(start, axes, compile_and_score, seconds, compiled.__len__)


def test_the_search_finds_clear_gains_and_ignores_tiny_ones():
    assert search(AXES, speed_of) == ({"form": "operators", "chains": 12, "work_group": 16}, 5)


def test_the_search_stops_when_its_time_is_up():
    assert search(AXES, speed_of, 2.5) == ({"form": "operators", "chains": 4, "work_group": 16}, 3)


def test_the_search_starts_no_candidate_that_it_has_no_time_to_compile():
    assert search(AXES, speed_of, 1.5)[1] == 2


def test_a_disturbed_trial_does_not_lose_the_search():
    twelve = iter([90, 90, 180])
    winner, _ = search({"chains": (12, 6)}, lambda c: next(twelve) if c["chains"] == 12 else 140)
    assert winner == {"chains": 12}


@pytest.mark.parametrize("spacing", [1, 32])
@pytest.mark.parametrize("count", [1 << 10, 1 << 13, 1 << 22])
def test_the_sum_of_noise_is_that_of_its_words(count, spacing):
    noise = Noise(np.random.default_rng(0))
    words = np.concatenate([chunk for _, chunk in noise.chunks(0, count)])
    assert noise.sum(count, spacing) % (1 << 32) == word_sum(words[::spacing])


def test_noise_is_ordinary_floats_with_hardly_a_bit_to_spare():
    noise = Noise(np.random.default_rng(0))
    words = np.concatenate(
        [chunk for start in (0, 1023 << 20) for _, chunk in noise.chunks(start, start + 2**20)]
    )
    sizes = np.abs(words.view(np.float32))
    assert sizes.min() >= 2.0**-63 and sizes.max() < 2.0**66
    assert all(0.45 < np.mean(words >> bit & 1) < 0.55 for bit in range(32))


@pytest.mark.parametrize("group", [1, 4, 256])
@pytest.mark.parametrize("units", [1, 3, 96, 132])
def test_every_unit_gets_equally_many_groups(units, group):
    session = ModelledSession(replace(CARDS["H100"], units=units))
    counts = session.filling(group, 1 << 30)
    assert counts[0] == group and counts[-1] % (units * group) == 0
    assert all(less < more <= 2 * less for less, more in pairwise(counts))


@pytest.mark.parametrize("test", [test for test in TESTS if test.arithmetic], ids=lambda test: test.name)
def test_each_recurrence_shows_a_lost_round_at_its_longest(test):
    recurrence, dtype = RECURRENCES[test.arithmetic.recurrence], DTYPES[test.arithmetic.scalar]
    state = recurrence.seeds(np.random.default_rng(0), (32, 1), dtype).reshape(4, 8, 1)
    totals = []
    for _ in range(recurrence.most_steps):
        recurrence.step(state)
        totals.append(state.sum(axis=0, dtype=dtype))
    assert np.all(np.isfinite(totals[-1]))
    for lost in (3, GPU_UNROLL):
        assert not recurrence.matches(totals[-1 - lost], totals[-1], len(totals))


@pytest.mark.parametrize("towards_zero", [False, True])
def test_a_fused_multiply_add_passes_in_either_rounding_mode(towards_zero):
    decay = RECURRENCES["decay"]
    ours = decay.seeds(np.random.default_rng(0), (64, 1), "f4")
    theirs = ours.copy()
    for _ in range(decay.most_steps):
        decay.step(ours)
        exact = theirs.astype("f8") ** 2 + theirs
        theirs = exact.astype("f4")
        if towards_zero:
            theirs = np.where(abs(theirs) > abs(exact), np.nextafter(theirs, np.float32(0)), theirs)
    assert decay.matches(theirs, ours, decay.most_steps)
    assert not decay.matches(theirs * np.float32("nan"), ours, decay.most_steps)
