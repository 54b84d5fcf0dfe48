"""The gate's answer in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cltop.compare.gate import Gate
from cltop.suite.catalogue import BY_NAME
from cltop.text import counted

from .blocks import Block, Indented, Prose

MOST_LISTED = 12


def gate_blocks(gate: Gate, advice: str) -> Iterator[Block]:
    """`advice` says how to settle a doubt."""
    against, answer = f"{gate.percent:g}% of the baseline's speed", gate.verdict.answer
    if answer == "no":
        yield Prose(f"FAIL, against {against}:", "bad")
        yield _listed(gate.failures)
        if gate.doubts:
            yield Prose(f"{counted(len(gate.doubts), 'more row')} could not be judged.", "muted")
    elif answer == "cannot-tell":
        yield Prose(f"Cannot tell, against {against}:", "doubt")
        yield _listed(gate.doubts)
        yield Prose(advice)
    else:
        passed = Counter(row.test for row in gate.rows if row.standing == "pass")
        checks = passed.pop("check", 0)
        parts = [f"{counted(passed.total(), 'result')} at {against} or more"] if passed else []
        for test in (BY_NAME[name] for name in passed if name in BY_NAME):
            if (tolerance := test.leeway.tolerance) != 1:
                parts.append(f"{test.name} is held to {gate.percent / tolerance:.0f}%")
        parts += [f"{counted(checks, 'check')} no worse"] if checks else []
        yield Prose(f"PASS: {'; '.join(parts)}.", "good")


def _listed(sentences: Sequence[str]) -> Block:
    more = [f"… and {len(sentences) - MOST_LISTED:,} more"] if len(sentences) > MOST_LISTED else []
    return Indented([Prose(each) for each in (*sentences[:MOST_LISTED], *more)])
