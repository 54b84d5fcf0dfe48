"""Is this device any good? The verdict, three bars against what is expected, and what casts doubt on them."""

from collections.abc import Iterator

from cltop.judge.assess import JUDGED
from cltop.judge.yardsticks import ARITHMETIC
from cltop.model import Assessment, Device, Ground, Result
from cltop.suite.catalogue import shape_of
from cltop.text import counted, figure, flops

from .blocks import About, Bar, Block, Cell, Column, Indented, Prose, Table, TableRow, Tone, Toned
from .results import FAULTS, about_result, by_test, headline, value_text

VERDICTS = {
    "as-expected": Toned("✓ As expected", "good"),
    "above": Toned("▲ Above what is expected", "good"),
    "below": Toned("▼ Below what is expected", "bad"),
    "unknown": Toned("? Cannot tell if this is good", "muted"),
}
LINES = {"fp32": "Arithmetic", "global-bandwidth": "Memory", "transfer": "Transfer"}
_TONES: dict[str, Tone] = {"below": "bad", "unknown": "doubt"}
_COLUMNS = (Column(least=10), Column(right=True, least=5), Column(least=6), Column(), Column())
_BRIEFLY = {
    "native": "plain CPU",
    "same-model": "published",
    "specification": "spec",
    "peak": "peak",
    "link": "the link",
}


def peak_tests(device: Device) -> list[list[Result]]:
    return by_test(row for row in device.results if shape_of(row) != "stage")


def has_scorecard(device: Device) -> bool:
    return any(row.test in JUDGED and shape_of(row) == "row" for row in device.results)


def scorecard_blocks(device: Device, *, narrow: bool = False) -> Iterator[Block]:
    if has_scorecard(device):
        yield from _verdict(device, device.assessment) if device.assessment else ()
        yield Indented([summary_table(device, narrow=narrow), *_doubts(device)])


def _verdict(device: Device, assessment: Assessment) -> Iterator[Block]:
    words, tone = VERDICTS[assessment.verdict]
    mark, sentence = words[:2], words[2:]
    if assessment.model and assessment.verdict != "unknown":
        sentence += f" for the {assessment.model}"
    # The bars say it all, unless one is short and still passes.
    if tone != "good" or any(g.value < 0.7 * g.expected for g in assessment.grounds if g.test == ARITHMETIC):
        sentence += f". {assessment.reason}"
    unsaid = [] if assessment.reason in sentence else [assessment.reason]
    told = "\n".join([*unsaid, *map(_held, assessment.grounds)])
    about = About((device.key, "assessment"), lambda: told, copy=assessment.reason) if told else None
    yield Prose(sentence, "strong", Toned(mark, tone), about)


def _held(ground: Ground) -> str:
    name = LINES.get(ground.test, ground.test)
    return f"{name}: {figure(ground.value)} against {figure(ground.expected)} {ground.unit} ({ground.source})"


def summary_table(device: Device, *, narrow: bool = False) -> Table:
    grounds = {ground.test: ground for ground in device.assessment.grounds} if device.assessment else {}
    tests = {rows[0].test: rows for rows in reversed(peak_tests(device))}
    lines = (_line(device, tests[test], grounds.get(test), narrow) for test in LINES if test in tests)
    return Table(_COLUMNS, [line for line in lines if line])


def _line(device: Device, rows: list[Result], ground: Ground | None, narrow: bool) -> TableRow | None:
    judged = (
        row for row in device.results if ground and (row.test, row.value) == (ground.test, ground.value)
    )
    if not (row := next(judged, None) or headline(device, rows)):
        return None
    value = row.value or 0
    number, unit = flops(value).split() if row.unit == "GFLOPS" else (figure(value), row.unit)
    cells: list[Cell] = [LINES[row.test], Toned(number, "strong"), Toned(unit, "muted"), "", ""]
    if ground and ground.expected > 0:
        share, tone = ground.value / ground.expected, _TONES.get(ground.verdict, "")
        cells[3:] = (
            Bar(min(share, 1), tone or "bar", track=True),
            Toned(f"{share:.0%} of {_BRIEFLY[ground.basis] if narrow else ground.against}", tone),
        )
    return TableRow(cells, about=about_result(device, row, "scorecard"))


def _doubts(device: Device) -> Iterator[Block]:
    """What was seen to be wrong, and then at most one caveat."""
    assessment = device.assessment or Assessment(verdict="unknown")
    if faults := [row for rows in peak_tests(device) for row in rows if row.status in FAULTS]:
        worst = min(faults, key=lambda row: row.status != "wrong")
        others = f" (and {counted(len(faults) - 1, 'more row')})" if len(faults) > 1 else ""
        words = f"{worst.test} {worst.variant}: {value_text(worst)}{others}"
        yield Prose(words, "bad", Toned("✗ ", "bad"), about_result(device, worst, "fault"))
    if causes := " ".join(cause.message for cause in assessment.causes):
        yield Prose(causes, lead=Toned("! ", "doubt"))
