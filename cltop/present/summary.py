"""For a buyer: whether each card is what it says, as fast as it should be, and sound under load."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from cltop.burn.needs import verdict_of
from cltop.judge.drivers import through_best_drivers
from cltop.judge.identity import identity_need
from cltop.model import Device, Need, Snapshot, Verdict
from cltop.model.burn import Burn
from cltop.model.verdict import Answer, State
from cltop.opencl.naming import known_name

from .blocks import MARKS, Block, Column, Table, TableRow
from .burn import outcome_text

STATES: dict[Answer, State] = {"yes": "met", "no": "failed", "cannot-tell": "open"}
STATE_MARKS = {state: MARKS[answer].text for answer, state in STATES.items()}
SPEED_STATES: dict[str, State] = {"below": "failed", "unknown": "open"}
ANSWERS: dict[Answer, str] = {"yes": "Passes", "no": "Fails", "cannot-tell": "Cannot tell"}


def summary_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """The worst first. Beside a card, the processor is left out until it has been tested."""
    cards = snapshot.cards
    if not all(card[0].is_cpu for card in cards):
        cards = [card for card in cards if any(not d.is_cpu or d.assessment or d.burn for d in card)]
    judged = [(card, card_verdict(snapshot, card)) for card in cards]
    for card, verdict in sorted(judged, key=lambda pair: not pair[1].failed):
        name = f"{known_name(_best(snapshot, card))} ({', '.join(device.id for device in card)})"
        columns = Column(MARKS[verdict.answer].text + ANSWERS[verdict.answer]), Column(name)
        yield Table(columns, [TableRow([STATE_MARKS[n.state] + n.what, n.reason]) for n in verdict.needs])


def card_verdict(snapshot: Snapshot, card: Sequence[Device]) -> Verdict:
    """`card` is one piece of hardware, through each of its drivers."""
    return Verdict((*_identity(snapshot, card), _speed(card), *_burns(card)))


def _best(snapshot: Snapshot, card: Sequence[Device]) -> Device:
    return through_best_drivers(snapshot, card)[0]


def _identity(snapshot: Snapshot, card: Sequence[Device]) -> list[Need]:
    """By the driver that tells the most."""
    needs = filter(None, (identity_need(snapshot.platform_of(device), device) for device in card))
    return sorted(needs, key=lambda need: ("failed", "met", "open").index(need.state))[:1]


def _speed(card: Sequence[Device]) -> Need:
    """One driver that reaches the expected speed shows that the card can."""
    needs = []
    for device in card:
        if assessment := device.assessment:
            state = SPEED_STATES.get(assessment.verdict, "met")
            needs.append(Need("Speed", state, _through(device, card) + assessment.reason))
    unmeasured = Need("Speed", "open", "Not measured. Run: cltop bench")
    return min(needs, key=lambda need: ("met", "failed", "open").index(need.state), default=unmeasured)


def _burns(card: Sequence[Device]) -> list[Need]:
    needs = [
        Need(
            "Burn", STATES[verdict_of(burn).answer], _through(device, card) + outcome_text(burn) + _date(burn)
        )
        for device in card
        if (burn := device.burn)
    ]
    return needs or [Need("Burn", "open", "Not tested under load. Run: cltop burn")]


def _through(device: Device, card: Sequence[Device]) -> str:
    return f"Device {device.id}: " if len(card) > 1 else ""


def _date(burn: Burn) -> str:
    with suppress(ValueError):  # a file may hold anything
        return f" On {datetime.fromisoformat(burn.started):%Y-%m-%d}."
    return ""
