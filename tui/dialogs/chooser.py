"""Chooses the tests and devices of a benchmark run."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.events import Click
from textual.widgets import Static

from cltop.model import Device
from cltop.opencl.naming import known_name
from cltop.suite.catalogue import CLASSIC, TESTS, Test
from cltop.suite.options import Options
from cltop.tui.dialogs.base import Dialog
from cltop.tui.widgets.bars import KeyBar
from cltop.tui.widgets.cells import BAD, GOOD, MUTED, text
from cltop.tui.widgets.sheet import Entry, Sheet

PEAK_TESTS = [test for test in TESTS if test.runner == "alone"]
PHOTO_TESTS = [test for test in reversed(TESTS) if test.runner != "alone"]  # darktable's own first


class Ticks(Sheet):
    """A list of boxes. Textual's own shows a tick by colour alone."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "Tick"),
        Binding("a", "all_or_none", "All or none"),
        Binding("left,h", "app.focus_previous", show=False),
        Binding("right,l", "app.focus_next", show=False),
    ]

    def __init__(self, title: str, choices: Sequence[tuple[str, str, bool]]) -> None:
        """Each choice is a label, its explanation, and whether it is ticked."""
        super().__init__()
        self.border_title = title
        self._choices = choices
        self.ticked = {index for index, (_, _, on) in enumerate(choices) if on}

    def on_show(self) -> None:
        self.tick(self.ticked)

    def tick(self, ticked: set[int]) -> None:
        self.ticked = ticked
        self.show(
            Entry(partial(_box, label, index in ticked), index, partial(text, about, MUTED))
            for index, (label, about, _) in enumerate(self._choices)
        )

    def action_tick(self) -> None:
        if self.current and isinstance(self.current.key, int):
            self.tick(self.ticked ^ {self.current.key})

    def action_all_or_none(self) -> None:
        everything = set(range(len(self._choices)))
        self.tick(set() if self.ticked == everything else everything)

    def on_click(self, event: Click) -> None:
        self.call_next(self.action_tick)  # once the sheet has moved its cursor


def _box(label: str, on: bool, width: int) -> Content:
    return text("[x] ", GOOD) + text(label) if on else text(f"[ ] {label}", MUTED)


def _boxes(tests: Sequence[Test], options: Options) -> list[tuple[str, str, bool]]:
    return [(test.title, test.description, test.name in options.tests) for test in tests]


class Chooser(Dialog[tuple[Options, list[Device]]]):
    AUTO_FOCUS = "Ticks"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "classic", "clpeak's tests"),
        Binding("u", "quick", "Quick"),
        Binding("enter", "run", "Run", priority=True),
        Binding("b", "run", show=False),
        Binding("escape", "dismiss", "Close"),
        Binding("q", "dismiss", show=False),
    ]

    def __init__(self, options: Options, devices: Sequence[Device], chosen: Sequence[Device]) -> None:
        super().__init__()
        self._offered = devices
        keys = {device.key for device in chosen}
        self._tests = Ticks("Tests", _boxes(PEAK_TESTS, options))
        self._photos = Ticks("Photos", _boxes(PHOTO_TESTS, options))
        self._devices = Ticks(
            "Devices", [(f"{d.id} {known_name(d)}", d.name, d.key in keys) for d in devices]
        )
        self._quick = Ticks(
            "Length",
            [("Quick run", "One figure for each test, which may be below the device's best.", options.quick)],
        )
        self._hint = Static(id="hint")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = "What to measure"
            self._quick.add_class("single")
            self._photos.add_class("double")
            yield Horizontal(self._tests, Vertical(self._devices, self._photos, self._quick))
            yield self._hint
        yield KeyBar()

    def on_sheet_highlighted(self) -> None:
        if isinstance(self.focused, Sheet) and self.focused.current:
            self._hint.update(self.focused.current.detail())

    def on_descendant_focus(self) -> None:
        self.on_sheet_highlighted()

    def action_classic(self) -> None:
        self._tests.tick({index for index, test in enumerate(PEAK_TESTS) if test.name in CLASSIC})
        self._photos.tick(set())

    def action_quick(self) -> None:
        self._quick.action_tick()

    def action_run(self) -> None:
        ticked = {PEAK_TESTS[index].name for index in self._tests.ticked}
        ticked |= {PHOTO_TESTS[index].name for index in self._photos.ticked}
        tests = tuple(test.name for test in TESTS if test.name in ticked)
        devices = [self._offered[index] for index in sorted(self._devices.ticked)]
        if tests and devices:
            self.dismiss((Options(tests, quick=bool(self._quick.ticked)), devices))
        else:
            self._hint.update(text("Tick at least one test and one device, with space.", BAD))
