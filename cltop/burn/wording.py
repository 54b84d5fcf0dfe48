"""What a burn saw, as clauses: the reasons of its needs. The doctor's findings quote those of a failure."""

from collections.abc import Mapping

from cltop.model.burn import Burn, BurnFault, BurnTest, Slowdown, SlowdownCause
from cltop.model.readings import Counter
from cltop.sentence import ours, phrase
from cltop.text import counted, duration, figure, flops, size

TESTS: dict[BurnTest, str] = {
    "arithmetic": "arithmetic",
    "mixed": "arithmetic beside memory",
    "moving-inversions": "memory, moving inversions",
    "own-address": "memory, own address",
    "random": "memory, random pattern",
}
CAUSES: dict[SlowdownCause, str] = {
    "heat": "as heat held its clock down",
    "power": "as its power limit held its clock down",
    "hardware": "as the board's own protection held its clock down",
    "busy": "while other programs or virtual machines used it too",
    "clock": "as its clock fell, and the driver does not say why",
    "unknown": "and no sensor shows why",
}
COUNTER_NOUNS: dict[Counter, str] = {
    "uncorrected-errors": "uncorrected error",
    "pcie-fatal": "fatal PCIe error",
    "pcie-nonfatal": "uncorrected PCIe error",
    "resets": "reset",
    "corrected-errors": "corrected error",
    "retired-pages": "retired page",
    "pcie-replays": "PCIe replay",
    "pcie-corrected": "corrected PCIe error",
}


def progress_text(burn: Burn) -> str:
    return phrase("{} of {}", duration(burn.seconds), duration(burn.planned_seconds))


def errors_text(burn: Burn) -> str:
    first = [phrase("the first {} in {}", fault_time(fault), fault_place(fault)) for fault in burn.faults[:1]]
    return phrase("{}", [counted(burn.errors, "error"), *first])


def fault_time(fault: BurnFault) -> str:
    return phrase("after {}", duration(fault.seconds)) if fault.seconds else phrase("while tuning")


def fault_place(fault: BurnFault) -> str:
    if fault.place is None:
        return ours(TESTS[fault.test])
    if fault.test in ("arithmetic", "mixed"):
        return phrase("{:ours}, at work-item {}", TESTS[fault.test], fault.place)
    return phrase("{:ours}, at byte {:#x}", TESTS[fault.test], fault.place)


def counters_text(counters: Mapping[Counter, int]) -> str:
    counts = [counted(count, noun) for name, noun in COUNTER_NOUNS.items() if (count := counters.get(name))]
    return phrase("the hardware counted {}", counts) if counts else ""


def overheating_text(burn: Burn) -> str:
    heat = phrase("its {:name} at {:.0f} °C", burn.sensor or "chip", burn.hottest_c or 0)
    return phrase("stopped after {}, with {} ({})", progress_text(burn), heat, limit_text(burn))


def limit_text(burn: Burn) -> str:
    limit = burn.temperature_limit_c or 0
    if grace := burn.temperature_grace_seconds:
        return phrase("the limit is {} above {:.0f} °C", duration(grace), limit)
    return phrase("the limit is {:.0f} °C", limit)


def slowdown_text(slowdown: Slowdown) -> str:
    gbps = slowdown.opening_gbps
    return phrase(
        "its {of:ours} lost {percent:.0f}% of its opening {rate}{for_a_while:ours} after {time}, {why:ours}",
        of=slowdown.of,
        percent=slowdown.percent,
        rate=phrase("{} GB/s", figure(gbps)) if gbps else flops(slowdown.opening_gflops or 0),
        for_a_while=" for a while" if slowdown.recovered else "",
        time=duration(slowdown.after_seconds),
        why=CAUSES[slowdown.cause],
    )


def shortfall_text(burn: Burn, *, advise: bool) -> str:
    causes, advice = [], []
    if burn.memory_refused:
        causes.append("the driver gave less")
        advice.append("close other programs, or set --memory-limit")
    if burn.needed_seconds:
        causes.append("time ran out")
        advice.append(f"--duration {duration(burn.needed_seconds).replace(' ', '')} would test it all")
    missing = size(burn.memory_planned_bytes - burn.memory_bytes, digits=3)
    text = f"{missing} of the planned {size(burn.memory_planned_bytes, digits=3)} went untested"
    text = text if burn.memory_bytes else "no memory was tested"
    if causes:
        text += f", since {' and '.join(causes)}"
    return "; ".join([text, *advice]) if advise else text
