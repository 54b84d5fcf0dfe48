"""Says whether a device's figures are what they should be. docs/verdicts.md gives the rules."""

from typing import Literal

from msgspec.structs import replace

from cltop.bench.peak import fp32_peak
from cltop.model import Assessment, Cause, Device, Ground, Platform, Snapshot
from cltop.model.verdict import Answer, Need, Verdict

from .causes import contradictions, disturbance, slow_link, slowing, transfer_ground
from .identity import identity_need, mismatch, shortfalls
from .models import claimed, fitting
from .reference import comparable_rows
from .specifications import Specification, model_key
from .yardsticks import ARITHMETIC, MEMORY, Yardstick, yardstick

JUDGED = {ARITHMETIC: "arithmetic", MEMORY: "memory"}
_WORDS: dict[Answer, Literal["as-expected", "below", "unknown"]] = {
    "yes": "as-expected",
    "no": "below",
    "cannot-tell": "unknown",
}


def assessed(snapshot: Snapshot) -> Snapshot:
    """A copy in which each device with results has a fresh assessment, and another tool's rows their peak."""

    def judged(device: Device) -> Device:
        if not device.results:
            return replace(device, assessment=None)
        peak = fp32_peak(device)
        rows = (
            replace(r, peak=r.peak or peak) if r.test == ARITHMETIC and r.value else r for r in device.results
        )
        device = replace(device, results=tuple(rows))
        return replace(device, assessment=assess(snapshot.platform_of(device), device))

    return snapshot.with_each(judged)


def assess(platform: Platform, device: Device) -> Assessment:
    held = _yardsticks(platform, device)
    needs = {test: _figure_need(device, test, held.get(test)) for test in JUDGED}
    fake = mismatch(platform, device)
    preconditions = _preconditions(platform, device)
    verdict = Verdict((*preconditions, *needs.values()))
    grounds = [_ground(held[test], needs[test]) for test in held if not held[test].is_disturbed]
    is_above = verdict.answer == "yes" and any(ground.verdict == "above" for ground in grounds)
    deciding = verdict.failed or preconditions or verdict.open or verdict.met
    transfer, models = transfer_ground(device), _models(platform, device)
    causes = [Cause(kind="identity-mismatch", message=fake.sentence)] if fake else []
    causes += contradictions(device, comparable_rows(device, MEMORY))
    if any(needs[test].state != "met" for test in held):
        causes += slowing(platform, device, [row for row in device.results if row.test in JUDGED])
    is_one_model = len({model_key(each.name) for each in models}) == 1
    return Assessment(
        verdict="above" if is_above else _WORDS[verdict.answer],
        reason=_sentence([need.reason for need in deciding]),
        model=min((each.name for each in models), key=len) if is_one_model else "",
        grounds=(*grounds, *filter(None, [transfer])),
        causes=(*causes, *slow_link(device, transfer)),
    )


def _sentence(reasons: list[str]) -> str:
    """What two reasons share, or share after their comma, is said once."""
    clauses = [reason.partition(", ") for reason in dict.fromkeys(reasons)]
    rests = [rest for _, _, rest in clauses]
    text = "; ".join(c[0] if c[2] in rests[place + 1 :] else "".join(c) for place, c in enumerate(clauses))
    return f"{text[0].upper()}{text[1:]}."


def _models(platform: Platform, device: Device, *, by_clock: bool = True) -> list[Specification]:
    """A false card is held against the one that was paid for."""
    is_false = mismatch(platform, device)
    return claimed(platform, device) if is_false else fitting(platform, device, by_clock=by_clock)


def _yardsticks(platform: Platform, device: Device) -> dict[str, Yardstick]:
    found = {}
    for test in JUDGED:
        if rows := comparable_rows(device, test):
            # A chip's clock says nothing of the memory that it was given.
            found[test] = yardstick(
                platform, device, rows, _models(platform, device, by_clock=test != MEMORY)
            )
    return {test: held for test, held in found.items() if held}


def _preconditions(platform: Platform, device: Device) -> list[Need]:
    """What a tick claims besides the figures. Neither makes a device slow, so neither fails."""
    wrong = (row for row in device.results if row.status == "wrong" and row.test in JUDGED)
    needs = [Need("answers", "open", f"{row.test} {row.variant} gave a wrong answer") for row in wrong][:1]
    if shortfalls(platform, device) and (identity := identity_need(platform, device)):
        told = "it is not the card that its name says" if identity.state == "failed" else identity.reason
        needs.append(Need(identity.what, "open", f"{told[0].lower()}{told[1:].rstrip('.')}"))
    return needs


def _figure_need(device: Device, test: str, held: Yardstick | None) -> Need:
    what, rows = JUDGED[test], comparable_rows(device, test)
    if not rows:
        return Need(what, "open", f"{what} was not measured")
    if not held:
        is_cached = all(row.cached for row in rows)
        lack = "a cache may have served it" if is_cached else "nothing says what it should be"
        return Need(what, "open", f"{what} was not judged, since {lack}")
    if held.is_disturbed:
        return Need(what, "open", "the CPU was too busy for a fair test")
    share = held.value / held.expected
    seen = f"{what} is {share:.0%} of {held.words}"
    if held.is_low and disturbance(device, [held.row]):
        return Need(what, "open", f"{seen}, but other programs took a share")
    if held.is_low:
        return Need(what, "failed", seen)
    if held.is_fair and held.row.cached:
        return Need(what, "open", f"{seen}, but a cache may have served it")
    if held.is_fair:
        return Need(what, "met", f"{seen} ({held.caveat})" if held.caveat and share < 0.7 else seen)
    return Need(
        what,
        "open",
        f"{seen}, but {held.caveat}" if held.caveat else f"{seen}, which is too near the line to judge",
    )


def _ground(held: Yardstick, need: Need) -> Ground:
    verdict = _WORDS[Verdict((need,)).answer]
    return Ground(
        test=held.row.test,
        verdict="above" if need.state == "met" and held.is_high else verdict,
        value=held.value,
        expected=held.expected,
        unit=held.row.unit,
        basis=held.basis,
        source=held.source,
        against=held.words,
    )
