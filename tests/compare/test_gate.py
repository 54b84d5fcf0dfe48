"""Three answers, and a gate that fails only what noise cannot explain."""

from itertools import count
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from cltop.cli.main import main
from cltop.compare import repeats
from cltop.compare.diff import compare_snapshots
from cltop.compare.gate import judge
from cltop.formats.snapshot_json import dumps, loads
from cltop.machine import runs
from cltop.machine.events import Measured, Probed
from cltop.model import Check
from cltop.model.burn import Burn
from cltop.present.history import timeline_blocks
from cltop.present.layout import as_text
from cltop.store.history import load_runs, save_run
from cltop.store.timeline import timeline, with_saved_results
from cltop.suite.catalogue import planned_rows
from support.made_up_machine import ScriptedMachine
from support.snapshots import gpu, machine, result


def row(value, spread=0.01, variant="float", **facts):
    return result(value, variant=variant, spread=spread, **facts)


def processor(**properties):
    return gpu("Processor", TYPE=["CL_DEVICE_TYPE_CPU"], MAX_COMPUTE_UNITS=2, VENDOR_ID=1, **properties)


@pytest.fixture
def diff(tmp_path):
    def run(a, b, *options):
        for name, side in (("a", a), ("b", b)):
            devices = (
                [gpu(results=side)] if isinstance(side, list) else [side] if hasattr(side, "id") else side
            )
            (tmp_path / name).write_text(dumps(machine(*devices)))
        return CliRunner().invoke(main, ["diff", str(tmp_path / "a"), str(tmp_path / "b"), *options])

    return run


@pytest.mark.parametrize(
    ("a", "b", "plain", "gated"),
    [
        (row(100), row(99), 0, 0),
        (row(100), row(75), 1, 1),
        (row(120, 0.68), row(60, 0.68), 3, 3),
        (row(100), row(87), 1, 3),
        (row(100), row(40, busy=True), 3, 3),
        (row(100, busy=True), row(40), 1, 1),
        (row(100, busy=True), row(100), 0, 3),
        (row(33, native=30), row(186, native=170), 1, 3),
        (row(100, native=100), row(70, native=72, drift=0.01), 3, 3),
        (row(100, native=100), row(70, native=99, drift=0.01), 1, 1),
        (row(100), row(80, drift=0.3), 3, 3),
        (row(100), row("cancelled"), 0, 2),
        (row(100), row(100, wrong_kernels=1), 0, 1),
        (row(100, wrong_kernels=1), row(100, wrong_kernels=1), 0, 0),
    ],
)
def test_exit_status(diff, a, b, plain, gated):
    assert (diff([a], [b]).exit_code, diff([a], [b], "--fail-below", "90").exit_code) == (plain, gated)


def test_a_doubt_says_how_to_find_out(diff):
    sides = [row(120, 0.68)], [row(60, 0.68)]
    assert diff(*sides).stdout.startswith("Too noisy to tell for 1 result; B is behind in 1.")
    assert "bench --against" in diff(*sides, "--fail-below", "90").stdout


@pytest.mark.parametrize("baseline", [[], [result("wrong", "fp64")], [result("unsupported", "fp64")]])
def test_a_wrong_answer_always_fails(diff, baseline):
    done = diff([row(100), *baseline], [row(100), result("wrong", "fp64")], "--fail-below", "90")
    assert done.exit_code == 1 and "fp64" in done.stdout.splitlines()[1]


def test_a_wrong_answer_of_a_new_device_fails(diff):
    new = gpu("Other", MAX_COMPUTE_UNITS=1, results=[result("wrong")])
    assert diff([row(100)], (gpu(results=[row(100)]), new), "--fail-below", "90").exit_code == 1


@pytest.mark.parametrize("percent", ["0.9", "1", "-5", "nan"])
def test_a_fraction_is_refused(diff, percent):
    assert diff([row(100)], [row(5)], f"--fail-below={percent}").exit_code == 2


def test_the_doctors_checks_are_compared(diff):
    sound, broken = (replace(gpu(), checks=(Check(name="long-loop", status=s),)) for s in ("ok", "wrong"))
    done = diff(sound, broken)
    assert done.exit_code == 1 and "long-loop" in done.stdout
    assert [diff(sound, b, "--fail-below", "90").exit_code for b in (broken, sound)] == [1, 0]


def test_the_worst_comes_first_and_the_unchanged_are_a_count(diff):
    names = "same", "better", "worse", "broken"
    a, b = (
        [row(v, variant=n) for v, n in zip(values, names, strict=True)]
        for values in ([9] * 4, [9, 20, 4, "failed"])
    )
    brief, whole = (
        [line.split()[0] for line in diff(a, b, *flags).stdout.splitlines() if line.startswith("  ")]
        for flags in ([], ["--verbose"])
    )
    assert brief == ["broken", "worse", "better"] and whole == [*brief, "same"]


def test_formats_for_ci_keep_foreign_text_as_text(diff):
    name = "<b>\x1b|\uffff"
    a, b = (
        [row(100), row(100, variant=name), row(9, variant="x")],
        [row(100), row(50, variant=name), row(1, variant="x", busy=True)],
    )
    done = diff(a, b, "--fail-below", "90", "--format", "junit")
    (suite,) = ElementTree.fromstring(done.stdout_bytes)
    assert (done.exit_code, suite.get("tests")) == (1, "3")
    assert [[child.tag for child in case] for case in suite] == [["failure"], ["error"], []]
    assert suite[0][0].text == suite[0][0].get("message") == "50.0% of A's speed"
    page = diff(a, b, "--format", "markdown").stdout
    assert "| --- |" in page and "<b>" not in page and "\x1b" not in page


class Card(ScriptedMachine):
    """Answers each row that it is asked for with the next figure of its script."""

    label, host = "This machine", ""

    def __init__(self, now, *script):
        self.now, self.script, self.asked = now, iter(script), []

    def probe(self, order, cancel):
        yield Probed(self.now)

    def measure(self, order, cancel):
        for device in order.devices:
            for test, variants in planned_rows(device, order.options).items():
                for variant in variants:
                    self.asked.append((device.name, test, variant))
                    yield Measured(device, replace(next(self.script), test=test, variant=variant), 1)


@pytest.fixture
def bench(monkeypatch, tmp_path):
    """Runs the command on a card, with a clock by which each round takes 5 s."""
    monkeypatch.setattr(repeats, "time", SimpleNamespace(monotonic=count(step=5).__next__))
    monkeypatch.setattr(runs, "REST_SECONDS", 0)

    def run(card, baseline, *options):
        monkeypatch.setattr("cltop.cli.machines.LocalMachine", lambda: card)
        if baseline:
            (tmp_path / "baseline.json").write_text(dumps(baseline))
            options += ("--against", str(tmp_path / "baseline.json"), "--fail-below", "90")
        return CliRunner().invoke(main, ["bench", *options], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("tries", "exit_code", "rounds"),
    [
        ([row(95)], 0, 1),
        ([row(60, busy=True), row(70), row(95)], 0, 3),
        ([row(75, 0.3)] * 20, 1, 5),
        ([row(50, busy=True)] * 20, 3, 11),
        ([row(85), row(70), *[row(60)] * 20], 3, 11),
        ([row(60), row("wrong"), row(100)], 1, 2),
    ],
)
def test_a_shortfall_is_measured_again_before_it_is_judged(bench, tries, exit_code, rounds):
    card = Card(machine(gpu()), *tries)
    done = bench(card, machine(gpu(results=[row(100)])))
    assert (done.exit_code, len(card.asked), len(load_runs().runs)) == (exit_code, rounds, 1)


@pytest.mark.parametrize("options", [(), ("-d", "0:0")])
def test_no_other_device_stands_in_for_one_that_is_gone(bench, options):
    card = Card(machine(processor()), *[row(900)] * 9)
    done = bench(card, machine(gpu(results=[row(100)])), *options)
    assert (done.exit_code, card.asked) == (1, []) and "the device is gone" in done.stdout


@pytest.mark.parametrize("options", [("--test", "fp32", "--test", "fp64"), ("-d", "gpu", "-d", "cpu")])
def test_nothing_that_was_named_passes_without_a_baseline(bench, options):
    card = Card(machine(gpu(), processor()), row(100))
    done = bench(card, machine(gpu(results=[row(100)])), *options)
    assert (done.exit_code, card.asked) == (2, []) and f"no results of {options[-1]}," in done.stderr


@pytest.mark.parametrize(
    ("value", "version", "tool", "exit_code"),
    [(50, "1", "cltop", 1), (50, "2", "cltop", 3), (95, "2", "cltop", 0), (50, "2", "hashcat", 1)],
)
def test_a_change_of_our_own_test_fails_no_driver(diff, value, version, tool, exit_code):
    sides = [row(100, kernel_version="1", tool=tool)], [row(value, kernel_version=version, tool=tool)]
    assert diff(*sides, "--fail-below", "90").exit_code == exit_code


def test_no_test_passes_that_only_the_later_file_has(diff):
    sides, tests = ([row(100)], [row(100), result(50, "fp64")]), ("--test", "fp32", "--test", "fp64")
    assert diff(*sides, *tests).exit_code == 0
    assert diff(*sides, *tests, "--fail-below", "90").exit_code == 2


def test_no_other_device_stands_in_between_two_files(diff):
    done = diff([row(100)], processor(results=[row(900)]), "--fail-below", "90")
    assert done.exit_code == 1 and "the device is gone" in done.stdout


def test_the_baselines_own_row_is_run_whatever_the_driver_prefers_now(bench):
    card = Card(machine(processor(PREFERRED_VECTOR_WIDTH_FLOAT=1)), *[row(25)] * 20)
    done = bench(card, machine(processor(results=[row(100, variant="float8", quick=True)])))
    assert done.exit_code == 1 and set(card.asked) == {("Processor", "fp32", "float8")}


def test_a_quick_gate_asks_for_the_best_row_of_a_whole_baseline(bench):
    card = Card(machine(gpu()), row(100))
    done = bench(card, machine(gpu(results=[row(50), row(100, variant="float4")])), "--quick")
    assert (done.exit_code, card.asked) == (0, [("Card", "fp32", "float4")])


def test_a_baseline_from_a_busy_machine_is_refused_before_any_work(bench):
    card = Card(machine(gpu()))
    done = bench(card, machine(gpu(results=[row(33, busy=True)])))
    assert (done.exit_code, card.asked) == (2, []) and "busy machine" in done.stderr


def test_a_baseline_of_several_runs_is_neither_lucky_nor_disturbed(bench):
    figures = row(40, busy=True), row(130), row(100), row(99), row(70), row(98)
    done = bench(Card(machine(gpu()), *figures), None, "--quick", "--test", "fp32", "--runs", "6", "--json")
    (kept,) = loads(done.stdout).devices[0].results
    assert (kept.value, kept.busy, kept.repeats, kept.drift) == (100, False, 4, round(130 / 99 - 1, 4))


@pytest.mark.parametrize(("test", "value"), [("fp32", 45), ("global-bandwidth", 30), ("transfer", 15)])
def test_single_runs_on_a_processor_do_not_fail_by_their_drift(diff, test, value):
    a, b = (processor(results=[result(v, test, spread=0.01)]) for v in (100, value))
    assert [diff(a, b, *options).exit_code for options in ([], ["--fail-below", "90"])] == [3, 3]


def test_a_check_that_b_did_not_run_is_open(diff):
    checked = replace(gpu(results=[row(100)]), checks=(Check(name="long-loop", status="ok"),))
    assert diff(checked, [row(100)], "--fail-below", "90").exit_code == 3


def test_a_burn_counts_as_a_check(diff):
    passed = Burn(verdict="passed", planned_seconds=60, seconds=60)
    a, b = (replace(gpu(), burn=burn) for burn in (passed, replace(passed, verdict="failed", errors=3)))
    done = diff(a, b)
    assert done.exit_code == 1 and "Check burn: ok → wrong: 3 errors" in done.stdout
    assert [diff(a, other, "--fail-below", "90").exit_code for other in (a, b)] == [0, 1]


def test_a_later_run_that_has_lost_all_figures_is_not_alike(saved):
    measured, bare = (str(saved(machine(gpu(results=rows), tools=("cltop",)))) for rows in ([row(100)], []))
    lost, gained = (
        CliRunner().invoke(main, ["diff", *sides]) for sides in ((measured, bare), (bare, measured))
    )
    assert (lost.exit_code, gained.exit_code) == (3, 0) and "Not compared: 1 result" in gained.stdout


def test_the_advice_for_a_busy_baseline_is_a_new_one(diff):
    assert "Make the baseline again" in diff([row(100, busy=True)], [row(100)], "--fail-below", "90").stdout


def test_sides_with_nothing_to_compare_are_not_alike(diff, tmp_path):
    assert diff((), ()).exit_code == 3
    (tmp_path / "mine").write_text(dumps(machine(gpu(), tools=("cltop",))))
    done = CliRunner().invoke(main, ["diff", str(tmp_path / "mine"), "RTX 3060"])
    assert done.exit_code == 3 and done.stdout.startswith("Nothing is measured yet")


@pytest.mark.slow
def test_bench_against_a_real_baseline(invoke, use_driver, tmp_path):
    use_driver("bundled")
    baseline = tmp_path / "baseline.json"
    assert invoke("bench", "--quick", "--test", "fp32", "--runs", "2", "-o", baseline).returncode == 0
    made = loads(baseline.read_text())  # other tests run meanwhile
    calm = [replace(row, busy=False, notes=(), native=None) for row in made.devices[0].results]
    baseline.write_text(dumps(made.with_results(made.devices[0], calm)))
    done = invoke("bench", "--against", baseline, "--fail-below", "5")
    assert done.returncode == 0 and done.stdout.startswith("PASS: 1 result")
    assert invoke("bench", "--against", baseline, "-o", baseline).returncode == 2


def test_a_disturbed_figure_is_marked_in_the_history_and_displaces_no_sound_one(tmp_path):
    save_run(machine(gpu(results=[row(183.5), row(90, variant="float2")])))
    save_run(machine(gpu(results=[row(68.3, busy=True), row(91, variant="float2")])))
    now, history = machine(gpu()), load_runs()
    history = replace(history, runs=tuple(sorted(history.runs, key=lambda run: -run.results["0:0"][1].value)))
    assert [r.value for r in with_saved_results(now, history).devices[0].results] == [183.5, 91]
    for by_run in (False, True):
        assert "68.3!" in "\n".join(
            as_text(timeline_blocks(timeline(history, now, now.devices[0]), by_run=by_run))
        )


def test_slower_memory_does_not_excuse_arithmetic():
    def side(fp64, reads):
        memory = result(reads, "global-bandwidth", unit="GB/s", drift=0.01, native=reads)
        return machine(gpu(results=[result(fp64, "fp64", "double", drift=0.01), memory]))

    gate = judge(compare_snapshots(side(100, 44), side(75, 30)), 90)
    assert {each.test: each.standing for each in gate.rows} == {"fp64": "fail", "global-bandwidth": "doubt"}


def test_native_code_gets_as_many_tries_as_the_figure():
    best = repeats.ShortRows(machine(), 90).merged(gpu(), row(75, native=70), row(74, native=100))
    assert (best.value, best.native) == (75, 100)


@pytest.mark.parametrize(
    ("test", "unit", "value", "standing"),
    [
        ("latency", "us", 300, "pass"),
        ("latency", "us", 400, "fail"),
        ("fp32", "GFLOPS", 87, "doubt"),
        ("fp32", "GFLOPS", 75, "fail"),
    ],
)
def test_a_test_brings_its_own_tolerance(test, unit, value, standing):
    def side(value, **facts):
        return machine(gpu(results=[result(value, test, unit=unit, spread=0.01, **facts)]))

    assert judge(compare_snapshots(side(100), side(value, drift=0)), 90).rows[0].standing == standing
