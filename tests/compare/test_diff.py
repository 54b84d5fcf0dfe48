import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from cltop.compare.diff import compare_snapshots, narrowed
from cltop.compare.gate import judge
from cltop.compare.judged import differs
from cltop.compare.results import compare_result, compare_results
from cltop.errors import InputError
from cltop.present.comparison import comparison_blocks, summary
from cltop.present.layout import as_text
from cltop.present.markdown_syntax import as_markdown
from support.snapshots import gpu, machine, platform, result

ZERO_COPY = result("unsupported", "transfer", "map", zero_copy=True)


def diff(a, b, **fields):
    return compare_snapshots(machine(a, **fields), machine(b, **fields))


def shown(comparison, width=None):
    return "\n".join(as_text(comparison_blocks(comparison), width))


def rows(comparison):
    """A sign, A's value and B's, for each change that is shown."""
    changes = re.findall(r"^~ .*\n  A: (.*)\n  B: (.*)|^- \w+ (.*)|^\+ \w+ (.*)", shown(comparison), re.M)
    return [
        ("-", lost, "") if lost else ("+", "", new) if new else ("~", a, b) for a, b, lost, new in changes
    ]


def mapped(rate):
    return result(rate, "transfer", "map", zero_copy=True)


def stage(ms, width=100, **fields):
    return result(ms, "pipeline", "total", "ms", width=width, height=50, **fields)


def test_properties_and_extensions():
    comparison = diff(gpu(), gpu(driver="2.0", EXTENSIONS=["cl_khr_icd", "cl_khr_fp16"]))
    assert rows(comparison) == [("~", "1.0", "2.0"), ("-", "cl_khr_fp64", ""), ("+", "", "cl_khr_fp16")]
    assert summary(comparison) == "1 property changed, 1 extension gained, 1 extension lost."


def test_an_extension_is_told_once_unless_its_version_changes():
    def versioned(**versions):
        listed = [{"name": name, "version": version << 22} for name, version in versions.items()]
        return gpu(EXTENSIONS=list(versions), EXTENSIONS_WITH_VERSION=listed)

    assert summary(diff(versioned(x=1), versioned(x=1, y=1))) == "1 extension gained."
    assert summary(diff(versioned(x=1), versioned(x=2))) == "1 property changed."


@pytest.mark.parametrize(
    "a, b",
    [
        (gpu("Card  X "), gpu("Card X")),
        (gpu(), gpu(EXTENSIONS=["cl_khr_icd", "cl_khr_fp64"])),
        (gpu(GLOBAL_FREE_MEMORY_AMD=[1]), gpu(GLOBAL_FREE_MEMORY_AMD=[2])),
        (gpu(PROFILING_TIMER_OFFSET_AMD=1), gpu(PROFILING_TIMER_OFFSET_AMD=2)),
    ],
)
def test_what_is_no_change(a, b):
    assert not differs(diff(a, b))


def test_the_order_of_numbers_counts():
    assert differs(diff(gpu(MAX_WORK_ITEM_SIZES=[1, 2]), gpu(MAX_WORK_ITEM_SIZES=[2, 1])))


def test_silence_is_counted_and_is_no_change():
    comparison = compare_snapshots(
        machine(gpu(), tools=("clinfo",)), machine(gpu(EXTENSIONS=None, VENDOR=None), tools=("clpeak",))
    )
    assert not differs(comparison)
    assert "2 properties that only one side reports (A is from clinfo, B from clpeak)" in comparison.notes[0]


def test_between_two_of_our_probes_silence_is_a_change_but_for_what_a_report_drops():
    comparison = diff(gpu(UUID_KHR="1234"), gpu(VENDOR=None), tools=("cltop",))
    assert rows(comparison) == [("~", "Acme", "not reported")]


def test_a_query_that_begins_to_fail_is_a_change():
    comparison = diff(gpu(), gpu(VENDOR=None, errors={"CL_DEVICE_VENDOR": "CL_INVALID_VALUE"}))
    assert rows(comparison) == [("~", "Acme", "failed: CL_INVALID_VALUE")]


def test_a_change_that_rounding_hides_is_spelt_out():
    [(_, a, b)] = rows(diff(gpu(), gpu(GLOBAL_MEM_SIZE=(8 << 30) + 1)))
    assert a != b


def test_darktables_rounded_memory_is_no_change():
    log = machine(gpu(), tools=("darktable",))
    assert not differs(compare_snapshots(log, machine(gpu(GLOBAL_MEM_SIZE=(8 << 30) + 500_000))))
    assert differs(compare_snapshots(log, machine(gpu(GLOBAL_MEM_SIZE=(8 << 30) + 2**20))))


def test_gained_and_lost():
    a = machine(platform(gpu()), platform(gpu("Gone", MAX_COMPUTE_UNITS=1), name="Old"))
    b = machine(platform(name="Empty"), platform(gpu(), gpu("Fresh", MAX_COMPUTE_UNITS=2)))
    assert rows(compare_snapshots(a, b)) == [
        ("-", "Old", ""),
        ("+", "", "Empty"),
        ("-", "1:0 Gone", ""),
        ("+", "", "1:1 Fresh"),
    ]


def test_any_two_devices_compare():
    both = machine(gpu(results=[result(10)]), gpu("Big", MAX_COMPUTE_UNITS=64, results=[result(30)]))
    comparison = compare_snapshots(*(narrowed(both, device) for device in both.devices))
    assert summary(comparison) == "1 result faster, 2 properties changed."
    assert comparison.results[0].ratio == 3


@pytest.mark.parametrize(
    "a, b, outcome, ratio",
    [
        (result(100, spread=0.02), result(103, spread=0.02), "same", 1.03),
        (result(100, spread=0.0), result(97, spread=0.0), "same", 0.97),
        (result(100, spread=0.02), result(106, spread=0.02), "faster", 1.06),
        (result(100, spread=0.3), result(80, spread=0.0), "noisy", 0.8),
        (result(100), result(109), "same", 1.09),
        (result(100), result(89), "slower", 0.89),
        (result(10, "latency", unit="us"), result(20, "latency", unit="us"), "slower", 0.5),
        (result(100, "newer", unit="ns"), result(200, "newer", unit="ns"), "slower", 0.5),
        (stage(1, tool="darktable"), stage(2, tool="darktable"), "noisy", 0.5),
        (stage(0, tool="darktable"), stage(2, tool="darktable"), "noisy", None),
        (stage(0, tool="darktable"), stage(90, tool="darktable"), "slower", None),
        (result(86.6), result(0.0), "slower", None),
        (result(0.0), result(86.6), "faster", None),
        (result(9, "latency", unit="us"), result(0.0, "latency", unit="us"), "unrated", None),
        (mapped(500_000), mapped(4_000), "same", None),
        (mapped(500_000), result(9), "changed", None),
        (stage(10), stage(5, width=50), "unrated", None),
        (stage(10), stage(5, tool="darktable"), "unrated", None),
        (result(1), result(1, unit="GB/s"), "unrated", None),
        (result(1), result("cancelled"), "unrated", None),
        (result(1), result("wrong"), "broke", None),
        (result("failed"), result(1), "fixed", None),
        (result("failed"), result("failed"), "same", None),
        (result(1), ZERO_COPY, "changed", None),
        (result(1), None, "only-a", None),
    ],
)
def test_outcomes(a, b, outcome, ratio):
    change = compare_result(a, b)
    assert (change.outcome, change.ratio) == (outcome, ratio and pytest.approx(ratio))


def test_a_row_meets_its_own_tools_row_first():
    changes = compare_results([result(1, tool="clpeak"), result(4)], [result(8)])
    assert [(row.outcome, row.ratio) for row in changes] == [("only-a", None), ("faster", 2)]


@pytest.mark.parametrize(
    "a, b, note",
    [
        (result(1), result(1, tool="clpeak"), "come from cltop and B's from clpeak"),
        (result(1, kernel_version="1"), result(1, kernel_version="2"), "kernel versions of fp32 differ"),
        (stage(1), stage(1, width=50), "100×50 in A, 50×50 in B"),
        (result(1), result(1, quick=True), "One side is a quick run"),
        (result(1, cached=True), result(1), "A's fp32 may look too fast"),
    ],
)
def test_caveats(a, b, note):
    assert note in " ".join(diff(gpu(results=[a]), gpu(results=[b])).notes)


def test_a_narrow_screen_keeps_each_rows_name_and_both_figures():
    def device(scale):
        rates = {"float8": 100, "float16": 1200 * scale, "write": 100 / scale}
        return gpu(
            results=[result(v, "global-bandwidth", name, "GB/s", spread=0) for name, v in rates.items()]
        )

    *_, slower, faster, _ = (line.split() for line in shown(diff(device(1), device(2)), 51).splitlines())
    assert (faster[:4], faster[-1]) == (["float16", "1,200", "2,400", "2.00×"], "faster")
    assert (slower[:4], slower[-1]) == (["write", "100.0", "50.0", "0.50×"], "slower")


@pytest.mark.parametrize(
    "a, b, fails",
    [
        ([result(100)], [result(90)], False),
        ([result(100)], [result(80)], True),
        ([result(10, "latency", unit="us")], [result(5, "latency", unit="us")], False),
        ([result(10, "latency", unit="us")], [result(400, "latency", unit="us")], True),
        *(([result(1)], [result(status)], True) for status in ("wrong", "failed", "unsupported")),
        ([result(1)], [], True),
        *(([result(86.6)], [result(value)], True) for value in (0.0, -1.0, 5e-324)),
        *(
            ([mapped(9e5), result(1, "transfer")], [*now, result(1, "transfer")], fails)
            for now, fails in (
                ([mapped(9)], False),
                ([result(9, "transfer", "map")], False),
                ([], False),
                ([result("wrong", "transfer", "map")], True),
            )
        ),
        ([result(1), result(1, "transfer", "map")], [result(1), ZERO_COPY], False),
    ],
)
def test_the_gate_looks_at_results_alone(a, b, fails):
    assert bool(judge(diff(gpu(results=a), gpu(results=b, driver="2.0")), 90).failures) == fails


def test_a_quick_run_cannot_answer_for_the_rows_that_it_left_out():
    full = gpu(results=[result(50), result(100, variant="float4")])
    partly, slow = (
        judge(diff(full, gpu(results=[result(v, variant="float4", quick=True)])), 90) for v in (95, 80)
    )
    assert (partly.verdict.answer, len(partly.doubts), len(slow.failures)) == ("cannot-tell", 1, 1)
    assert judge(diff(full, gpu(results=[result(1, "fp64", quick=True)])), 90).failures


def test_quick_runs_of_different_widths_meet_by_their_best():
    old, new = (gpu(results=[result(v, variant=w, quick=True)]) for v, w in ((100, "float8"), (25, "float")))
    assert judge(diff(old, new), 90).failures == ("0:0 fp32 best: 25.0% of A's speed",)
    assert summary(diff(old, new)) == "1 result slower."


def test_between_drivers_the_best_figures_lead_and_the_properties_are_counted():
    def side(name, variant, value, **properties):
        rows = [result(value, variant=variant), result(1, variant="float2")]
        return machine(platform(gpu(results=rows, **properties), name=name))

    comparison = compare_snapshots(side("One", "float16", 186), side("Other", "float", 9, driver="2.0"))
    assert summary(comparison).startswith("1 result slower, 2 properties changed")
    assert re.search(r"Single precision +GFLOPS +186.0 +9.00 ", shown(comparison)) and not rows(comparison)
    assert "CL_DRIVER_VERSION" in "".join(as_text(comparison_blocks(comparison, unchanged=True)))


def test_the_bundled_driver_is_not_lost_to_a_tool_that_cannot_see_it():
    ours = machine(platform(gpu()), replace(platform(gpu("Processor"), name="PoCL"), bundled=True))
    ours = replace(ours, tools=("cltop",))
    for tool, missed in (("clinfo", 0), ("cltop", 1)):
        theirs = replace(ours, platforms=ours.platforms[:1], tools=(tool,))
        there, back = compare_snapshots(ours, theirs), compare_snapshots(theirs, ours)
        lone = there.devices_lost, there.platforms_lost, back.devices_gained, back.platforms_gained
        assert [len(each) for each in lone] == [missed] * 4


def test_markdown_leaves_out_the_bars_of_a_comparison():
    comparison = compare_snapshots(machine(gpu(results=[result(10)])), machine(gpu(results=[result(30)])))
    lines = as_markdown(comparison_blocks(comparison)).splitlines()
    assert "| Test | A | B | Speed | B is |" in lines
    assert "| float | 10.0 | 30.0 | 3.00× | ▲ faster |" in lines


def test_two_drivers_of_one_processor_have_the_luck_of_two_runs():
    def outcome(name, rate):
        def side(name, driver, rate):
            reads = [result(rate, "global-bandwidth", "float16", "GB/s", spread=0.01)]
            return machine(platform(gpu(name, TYPE=["CL_DEVICE_TYPE_CPU"], results=reads), name=driver))

        comparison = compare_snapshots(side("pthread-AMD EPYC", "One", 34), side(name, "Other", rate))
        assert not comparison.devices[0].same_device
        return comparison.results[0].outcome

    assert outcome("pthread-haswell-AMD EPYC", 46) == "noisy"
    assert outcome("pthread-haswell-AMD EPYC", 3) == "slower"
    assert outcome("pthread-Intel Xeon", 46) == "faster"


def test_runs_that_measured_different_devices_of_one_machine_meet_by_those():
    def run(first, second):
        return machine(gpu(results=first), gpu("Other", MAX_COMPUTE_UNITS=1, results=second))

    comparison = compare_snapshots(run([result(186)], []), run([], [result(9)]))
    assert re.search(r"Single precision +GFLOPS +186.0 +9.00 ", shown(comparison))
    assert judge(comparison, 90).verdict.answer == "no"


def test_another_tools_lower_figure_for_one_device_is_not_slower():
    comparison = diff(gpu(results=[result(186)]), gpu(results=[result(11, tool="clpeak 1")]))
    assert "how the tools differ" in summary(comparison) and "slower" not in shown(comparison)
    assert not differs(comparison) and judge(comparison, 90).verdict.answer == "cannot-tell"


def test_the_gate_fails_when_a_measured_device_is_gone():
    kept, gone = gpu(results=[result(1)]), gpu("Gone", MAX_COMPUTE_UNITS=1, results=[result(1)])
    assert "Gone" in judge(compare_snapshots(machine(kept, gone), machine(kept)), 90).failures[0]


@pytest.mark.parametrize("a, b", [([], []), ([], [result(1)]), ([stage(1)], [stage(1, width=50)])])
def test_the_gate_never_passes_on_nothing(a, b):
    with pytest.raises(InputError, match="no result"):
        judge(diff(gpu(results=a), gpu(results=b)), 90)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["name", "version"]), inner),
    max_leaves=8,
)
NAMES = st.sampled_from(["TYPE", "EXTENSIONS", "EXTENSIONS_WITH_VERSION", "GLOBAL_MEM_SIZE", "UUID_KHR"])
FIGURES = st.floats(allow_nan=False, allow_infinity=False)


@given(st.dictionaries(NAMES, VALUES), st.dictionaries(NAMES, VALUES), FIGURES, FIGURES)
def test_any_values_compare_alike_in_both_directions(first, second, x, y):
    a, b = gpu(results=[result(x)], **first), gpu(results=[result(y)], **second)
    assert not differs(diff(a, a))
    assert differs(diff(a, b)) == differs(diff(b, a))
    assert re.search("fp32|unchanged", shown(diff(a, b)))


def test_one_of_two_identical_cards_does_not_pass_for_the_other():
    def run(first, second):
        return machine(gpu(results=first), gpu(results=second))

    comparison = compare_snapshots(run([result(186)], []), run([], [result(186)]))
    assert [(d.a.id, d.b.id, d.same_device) for d in comparison.devices] == [("0:0", "0:1", False)]
    assert judge(comparison, 90).verdict.answer == "no"


def test_one_card_that_was_measured_through_another_driver_is_the_same_card():
    def run(first, second):
        return machine(platform(gpu(results=first)), platform(gpu(results=second), name="rusticl"))

    comparison = compare_snapshots(run([result(186)], []), run([], [result(186)]))
    assert [(d.a.id, d.b.id, d.same_device) for d in comparison.devices] == [("0:0", "1:0", True)]
