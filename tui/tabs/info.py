"""The Info tab: a summary, then every property."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from cltop.model import Device, Driver, Loader, Platform
from cltop.present.properties import Row, rows, summary
from cltop.present.search import matching_rows
from cltop.tui.state import State
from cltop.tui.tabs.base import SheetTab
from cltop.tui.widgets.cells import BAD, DOUBT, MUTED, hanging, left, lines, paragraph, text
from cltop.tui.widgets.sheet import GAP, Entry, heading, prose

SUMMARY = "Summary"  # its rows wrap; the others are cut short


class InfoTab(SheetTab):
    TAB = "info"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "clear_filter", "Clear", tooltip="Clear the filter"),
        Binding("slash", "app.filter", "Filter"),
    ]

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.filter = Input(placeholder="Filter by name or value", compact=True, select_on_focus=False)
        self.filter.display = False
        self._shown: object = None  # what the rows were made from

    def compose(self) -> ComposeResult:
        yield self.filter
        yield from super().compose()

    def show(self) -> None:
        item = self.state.selected or self.state.device
        if isinstance(item, Device):  # or each row of a run would count as a change
            item = replace(item, results=())
        shown, self._shown = self._shown, (self.state.source, item, self.filter.value)
        if item is None:
            self.explain("", self.why_no_device())
        elif shown == self._shown:
            return
        elif isinstance(item, Driver) and item.status == "pending":
            self.explain("Driver", f"Asking {item.file} for its devices…")
        elif isinstance(item, Driver):
            self.fill("Driver", _sections(_driver_rows(item)))
        else:
            self._show_properties(item)

    def _show_properties(self, item: Platform | Device | Loader) -> None:
        title = "System loader: what applications see" if isinstance(item, Loader) else item.name
        if wanted := self.filter.value.strip():
            found = matching_rows(item, wanted)
            nothing = prose(f"No property matches “{wanted}”. Esc clears the filter.")
            self.fill(title, _sections(found) if found else [nothing])
        else:
            notes = [prose(note, DOUBT) for note in self.state.snapshot.notes]
            self.fill(title, [*notes, *_sections([*self._summary(item), *rows(item)])])

    def _summary(self, item: Platform | Device | Loader) -> list[Row]:
        if isinstance(item, Loader):
            return []
        platform = self.state.snapshot.platform_of(item) if isinstance(item, Device) else item
        bundled = "It came with cltop, and other applications do not see it." * platform.bundled
        name = _fact("Platform", platform.name + " (bundled)" * platform.bundled, bundled)
        if isinstance(item, Device):
            return [*summary(item), name]
        count = _fact("Devices", str(len(item.devices) or "none; press 4 and the doctor will say why"))
        return [name, count, *([_fact("Driver file", item.driver)] if item.driver else [])]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.filter.display if action == "clear_filter" else super().check_action(action, parameters)

    def open_filter(self) -> None:
        self.filter.display = True
        self.screen.set_focus(self.filter)  # at once, unlike `focus`

    def action_clear_filter(self) -> None:
        if self.filter.has_focus:
            self.sheet.focus()
        self.filter.display = False
        self.filter.clear()
        self.refresh_bindings()

    def on_input_changed(self) -> None:
        self.show()

    def on_input_submitted(self) -> None:
        self.sheet.focus()

    def key_down(self) -> None:
        self.sheet.focus()


def _fact(label: str, value: str, explanation: str = "", *, failed: bool = False) -> Row:
    return Row(
        group=SUMMARY, name="", label=label, value=value, raw="", explanation=explanation, failed=failed
    )


def _driver_rows(driver: Driver) -> list[Row]:
    status = driver.status if driver.broken else "loads, but offers no platform"
    advice = "Press 4 and the doctor will say what to do."
    facts = {"File": driver.file, "Library": driver.library, "Cause": driver.reason, "It printed": driver.log}
    return [
        _fact("Status", status, advice, failed=driver.broken),
        *(_fact(label, value, advice) for label, value in facts.items() if value),
    ]


def _sections(found: list[Row]) -> Iterator[Entry]:
    for position, (group, grouped) in enumerate(groupby(found, lambda each: each.group)):
        if position:
            yield GAP
        yield heading(group)
        members = list(grouped)
        longest = max(len(each.label) for each in members)
        for each in members:
            key, copy = (group, each.name, each.label), f"{each.name or each.label}: {each.value}"
            yield Entry(
                partial(_line, each, longest), key, partial(_detail, each), copy, tall=group == SUMMARY
            )


def _line(each: Row, longest: int, width: int) -> Content:
    label_width = min(max(longest + 1, 14 if width < 80 else 30), width * 7 // 10)
    value = text(f"✗ {each.value}", BAD) if each.failed else text(each.value)
    label = left(each.label, label_width, MUTED) + Content(" ")
    if each.group == SUMMARY:
        return hanging(label, value, width)
    return label + value if each.value else text(each.label)


def _detail(each: Row) -> Content:
    raw = text(f" = {each.raw}") if each.name and each.raw else Content()
    return lines(
        text(each.explanation),
        text(each.name, "bold") + raw,
        paragraph(f"{each.label}: {each.value}", MUTED) if each.value != each.raw else Content(),
    )
