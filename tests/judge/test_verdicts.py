"""A verdict from both sides: sound devices must pass, and slowed ones must not."""

import pytest
from msgspec.structs import replace

from cltop.formats import snapshot_json
from cltop.formats.read import read_text
from cltop.judge.assess import JUDGED, assess, assessed
from cltop.judge.peers import peer_snapshot
from cltop.judge.specifications import specifications
from cltop.model import Conditions, PcieLink, Peak, Platform
from cltop.present.layout import as_text
from cltop.present.scorecard import scorecard_blocks
from cltop.suite.catalogue import BY_NAME, PINNED
from support.cards import CUDA, device, public, rtx
from support.poses import ROCM, pose

# As drivers name them, with their units and clock, and the GFLOPS and GB/s that their makers publish.
CARDS = [
    ("NVIDIA GeForce RTX 4070", 46, 2475, 29_150, 504),
    ("AMD Radeon RX 6800 (radeonsi, navi21, LLVM 17.0.6, DRM 3.57)", 60, 2105, 16_170, 512),
    ("AMD Radeon RX 7900 XTX", 48, 2498, 61_390, 960),
    ("gfx1201", 32, 2970, 48_660, 645),
    ("gfx1032", 16, 2589, 10_600, 256),
    ("Intel(R) Arc(TM) B580 Graphics", 160, 2850, 13_670, 456),
]


def pasted(name, units, mhz, gflops, gbps, more="", platform="rusticl"):
    log = f"""Platform: {platform}
  Device: {name}
    Compute units   : {units}
    Clock frequency : {mhz} MHz

    Global memory bandwidth (GBPS)
      float   : {gbps:.2f}

    Single-precision compute (GFLOPS)
      float   : {gflops:.2f}

{more}"""
    return assessed(read_text(log)[0])


@pytest.mark.parametrize(("name", "units", "mhz", "gflops", "gbps"), CARDS)
def test_a_sound_card_passes_and_a_slowed_one_is_below(name, units, mhz, gflops, gbps):
    def verdict(arithmetic, memory):
        card = device(name, units, mhz, fp32=0.95 * gflops * arithmetic, read=0.88 * gbps * memory)
        return assess(Platform(), card).verdict

    assert [verdict(1, 1), verdict(0.45, 1), verdict(1, 0.5)] == ["as-expected", "below", "below"]


@pytest.mark.parametrize(("gibibytes", "verdict"), [(8, "as-expected"), (12, "below"), (0, "unknown")])
def test_the_memorys_size_tells_the_variants_of_one_name_apart(gibibytes, verdict):
    memory = {"CL_DEVICE_GLOBAL_MEM_SIZE": gibibytes << 30}
    card = device("NVIDIA GeForce RTX 3060", 28, 1777, fp32=12_500, read=158, **memory)
    assert assess(CUDA, card).verdict == verdict


def test_another_tools_kernel_is_allowed_for_and_that_is_said():
    (card,) = pasted(*CARDS[2][:3], 30_000, 850, platform=ROCM).devices
    dual_issue = card.assessment
    assert dual_issue.verdict == "as-expected" and "dual issue" in dual_issue.reason
    assert "dual issue" in " ".join(as_text(scorecard_blocks(card)))
    alchemist = pasted("Intel(R) Arc(TM) A750 Graphics", 448, 2400, 11_400, 410, platform="Intel(R) OpenCL")
    assert alchemist.devices[0].assessment.verdict == "as-expected"


def test_a_tick_needs_both_arithmetic_and_memory():
    assert (found := assess(CUDA, rtx())).verdict == "unknown" and "Memory was not measured" in found.reason
    unheard_of = device("Kestrel 400", fp32=950, read=100, peak=Peak(value=1000, formula="f"))
    found = assess(Platform(), unheard_of)
    assert found.verdict == "unknown" and "Memory was not judged, since nothing says" in found.reason
    cached = tuple(replace(row, cached=row.test == "global-bandwidth") for row in unheard_of.results)
    assert "not judged, since a cache" in assess(Platform(), replace(unheard_of, results=cached)).reason


def test_a_wrong_answer_costs_the_tick():
    sound = rtx(read=public("GeForce RTX 2080", "global-bandwidth"))
    wrong = replace(sound, results=(*sound.results, BY_NAME["fp32"].row("float8", "wrong", "off by 2")))
    assert [assess(CUDA, each).verdict for each in (sound, wrong)] == ["as-expected", "unknown"]


@pytest.mark.parametrize(("share", "verdict"), [(1.1, "as-expected"), (0.45, "below"), (0.05, "below")])
def test_a_processor_is_held_against_native_code(share, verdict):
    kind = ["CL_DEVICE_TYPE_CPU"]
    processor = device("Some processor", 8, fp32=100 * share, read=95, native=100, CL_DEVICE_TYPE=kind)
    found = assess(Platform(), processor)
    assert (found.verdict, {ground.basis for ground in found.grounds}) == (verdict, {"native"})


@pytest.mark.parametrize(("share", "busy"), [(5.3, True), (5.3, False), (1, True), (0.2, True)])
def test_a_yardstick_that_was_disturbed_proves_nothing(share, busy):
    rows = tuple(
        BY_NAME[test].row("float", "ok", value=100 * share, native=100, busy=busy) for test in JUDGED
    )
    found = assess(
        Platform(), replace(device("Some processor", CL_DEVICE_TYPE=["CL_DEVICE_TYPE_CPU"]), results=rows)
    )
    assert {found.verdict, *(ground.verdict for ground in found.grounds)} == {"unknown"}
    assert [cause.kind for cause in found.causes] == ["busy"] * busy


@pytest.mark.parametrize(("share", "verdict"), [(1, "as-expected"), (0.4, "unknown")])
def test_a_card_that_other_programs_slowed_is_not_below(share, verdict):
    card = rtx(share, read=public("GeForce RTX 2080", "global-bandwidth"))
    assert assess(CUDA, replace(card, conditions=Conditions(load_before_percent=60))).verdict == verdict


@pytest.mark.parametrize(
    ("card", "gflops", "gbps", "why"),
    [
        (("NVIDIA CUDA", "GeForce GT 740", 2), 700, 24, "slower memory"),
        (("NVIDIA CUDA", "GeForce MX150", 3), 620, 36, "power limit"),
        (("NVIDIA CUDA", "NVIDIA GeForce RTX 4090 Laptop GPU", 76), 14_000, 500, "power limit"),
        (("NVIDIA CUDA", "NVIDIA L4", 58), 13_000, 250, "power limit"),
        (("NVIDIA CUDA", "NVIDIA CMP 90HX", 50), 700, 690, "mining"),
        (("NVIDIA CUDA", "Tesla T4", 40, 4), 2000, 70, "part of the card"),
        (("Apple", "Apple M4", 10), 1370, 100, "Mac"),
        (("Clover", "AMD Radeon RX 580 Series (POLARIS10, DRM 3.40.0)", 36), 2500, 200, "this driver"),
        (("rusticl", "AMD Radeon RX 7900 XTX (radeonsi, navi31, DRM 3.57)", 96), 28_000, 850, "dual issue"),
    ],
)
def test_a_yardstick_that_may_not_fit_condemns_nobody(card, gflops, gbps, why):
    platform, posed = pose(*card)
    found = assess(platform, replace(posed, results=device("", fp32=gflops, read=gbps).results))
    assert found.verdict == "unknown" and why in found.reason


def test_a_tool_that_reads_an_arc_at_half_speed_condemns_none():
    card = device("Intel(R) Arc(TM) A750 Graphics", 448, fp32=10_300, read=200, tool="OpenCL-Benchmark")
    assert [ground.verdict for ground in assess(Platform(), card).grounds] == ["as-expected", "unknown"]


def test_a_reason_that_holds_for_both_figures_is_given_once():
    (card,) = pasted("AMD Radeon RX 550 Series (POLARIS12)", 8, 1183, 570, 6, platform="Clover").devices
    reason = card.assessment.reason
    assert (reason.count("of its specification"), reason.count("this driver")) == (2, 1)


def test_no_allowance_excuses_a_laptop_at_a_tenth():
    assert (
        assess(CUDA, device("NVIDIA GeForce RTX 4090 Laptop GPU", 76, fp32=3300, read=500)).verdict == "below"
    )


@pytest.mark.parametrize("name", ["NVIDIA A100-SXM4-40GB MIG 1g.5gb", "NVIDIA A100-SXM4-40GB"])
def test_a_slice_is_not_held_against_the_whole_cards_bus(name):
    row = BY_NAME["global-bandwidth"].row("float", "ok", value=180, peak=Peak(value=1555, formula="its bus"))
    assert assess(CUDA, replace(device(name, 14), results=(row,))).verdict == "unknown"


def test_a_card_that_is_less_than_its_name_gets_no_tick_even_where_it_is_not_accused():
    chip = {"CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV": 2, "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV": 1}
    found = assess(CUDA, device("GeForce GTX 750 Ti", 5, fp32=1300, read=75, **chip))
    assert (found.verdict, found.causes) == ("unknown", ()) and "capability 2.1, not 5" in found.reason


def test_no_ground_is_unknown():
    kind = ["CL_DEVICE_TYPE_CPU"]
    processor = device("13th Gen Intel(R) Core(TM) i9-13900K", 32, 5500, fp32=1500, CL_DEVICE_TYPE=kind)
    for ours in (processor, device("Kestrel 400", 24, 1725, fp32=9000), device("GeForce RTX 2080")):
        found = assess(Platform(), ours)
        assert (found.verdict, found.grounds, bool(found.reason)) == ("unknown", (), True)


def test_memory_slower_than_the_bus_is_below_and_remarked():
    transfer = "    Transfer bandwidth (GBPS)\n      enqueueWriteBuffer : 11.20\n"
    snapshot = pasted("AMD Radeon RX 580 Series (radeonsi, polaris10)", 36, 1340, 5900, 7.3, transfer)
    found = snapshot.devices[0].assessment
    assert [ground.verdict for ground in found.grounds] == ["as-expected", "below"]
    assert found.verdict == "below" and "contradiction" in [cause.kind for cause in found.causes]
    assert snapshot_json.loads(snapshot_json.dumps(snapshot)).devices[0].assessment == found


def test_a_saved_verdict_is_not_believed():
    snapshot = pasted(*CARDS[0][:3], 28_000, 200, platform="NVIDIA CUDA")
    (card,) = snapshot.devices
    flattered = snapshot.with_device(
        replace(card, assessment=replace(card.assessment, verdict="as-expected"))
    )
    assert assessed(flattered).devices[0].assessment.verdict == "below"


def test_causes():
    conditions = Conditions(load_before_percent=60, throttled=("heat",), pcie=PcieLink(4, 16))
    clvk = Platform(properties={"CL_PLATFORM_NAME": "clvk"})

    def kinds(platform, ours):
        return [cause.kind for cause in assess(platform, ours).causes]

    slow, well = (replace(rtx(share), conditions=conditions) for share in (0.5, 1))
    assert kinds(clvk, slow) == ["busy", "throttled", "fallback-driver", "narrow-link"]
    assert kinds(clvk, well) == ["narrow-link"]
    calm = Conditions(load_before_percent=3, throttled=(), pcie=PcieLink(16, 16))
    assert kinds(CUDA, replace(rtx(0.5), conditions=calm)) == []


@pytest.mark.parametrize(("gbps", "verdict"), [(26, "as-expected"), (6, "below")])
def test_transfers_are_held_against_the_link(gbps, verdict):
    rows = (*rtx().results, BY_NAME["transfer"].row(PINNED[0], "ok", value=gbps))
    card = replace(rtx(), results=rows, conditions=Conditions(pcie=PcieLink(16, 16, generation=4)))
    ground = assess(CUDA, card).grounds[-1]
    assert (ground.test, ground.verdict, round(ground.expected, 1)) == ("transfer", verdict, 31.5)


@pytest.mark.parametrize("name", ["RTX 4070", "rtx 3060", "RX 580", "Arc A770", "M2 Max"])
def test_a_model_can_be_named_as_people_write_it(name):
    assert name.casefold() in peer_snapshot(name).devices[0].name.casefold()


@pytest.mark.slow
def test_every_model_in_the_table_can_be_compared_with():
    for model in specifications():
        snapshot = peer_snapshot(model.name)
        assert snapshot.devices[0].results, model.name
        assert snapshot.tools == ("clpeak",) or "specification" in snapshot.devices[0].name
