"""The Compare tab: picks what to hold the selection against, and shows its history."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from cltop.compare.diff import compare_snapshots, narrowed
from cltop.judge import reference, specifications
from cltop.judge.peers import Peer, peer_snapshot, peers
from cltop.judge.reference import comparable_rows
from cltop.model import Device, Snapshot
from cltop.opencl.naming import known_name
from cltop.output.diff_export import NamedSnapshot
from cltop.present.history import run_results, timeline_blocks
from cltop.store.history import History, SavedRun, load_runs
from cltop.store.timeline import RECENT_RUNS, Timeline, runs_of, timeline
from cltop.suite.catalogue import SPECIFICATION
from cltop.text import flops
from cltop.tui.background import BackgroundWork
from cltop.tui.source import Source
from cltop.tui.state import State
from cltop.tui.tabs.filter import FilterTab
from cltop.tui.views.blocks import block_entries
from cltop.tui.views.comparison import comparison_entries
from cltop.tui.widgets.cells import DOUBT, MUTED, text
from cltop.tui.widgets.sheet import GAP, Entry, Sheet, heading, prose

LISTED_PEERS = 40


@dataclass(frozen=True)
class Baseline:
    """Side A. Side B is whatever is on show: the whole source, or with `device`, the selected device."""

    name: str
    snapshot: Callable[[], Snapshot]
    device: Device | None = None


@dataclass(frozen=True)
class Past:
    """What the history holds of a device."""

    about: Hashable
    history: History
    runs: list[tuple[SavedRun, Device]]
    timeline: Timeline


class CompareTab(FilterTab):
    TAB = "compare"
    TAKES_FOCUS = True
    PLACEHOLDER = "Search for a device, such as RTX 4070"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back", tooltip="Choose something else to compare with"),
        Binding("slash", "open_filter", "Search", tooltip="Find a model to compare with"),
        Binding("a", "all_rows", "All", tooltip="Show the unchanged rows too"),
        Binding("v", "view", "View", tooltip="The device's past runs, or what to compare it with"),
        Binding("e", "export", "Export", tooltip="Write the comparison to a file"),
    ]

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._baseline: Baseline | None = None
        self._picked_in = state.source
        self._choices: dict[Hashable, Callable[[], Baseline]] = {}
        self._in_history = self._all_rows = False
        self._peers: tuple[Device | None, list[Peer]] = None, []
        self._loader = BackgroundWork(self)
        self._asked: Hashable = None
        self._history: tuple[int, History] | None = None  # and how many runs had been saved by then
        self._past: Past | None = None

    def compare_with(self, source: Source) -> None:
        self._picked(_whole(source))

    def show(self) -> None:
        device = self.state.device
        if self._picked_in is not self.state.source:
            self._baseline = None
        if sides := self._sides():
            self._show_comparison(*sides)
            return
        past = self._past_of(device) if device else None
        self.sheet.border_subtitle = "v compares" if self._in_history else "v shows the history"
        if not self._in_history:
            self._choices = {}
            self.fill("Compare with…", self._choice_entries(device, past))
        elif device and past:
            damaged = (prose(each.message, DOUBT) for each in past.timeline.damaged)
            self.fill(
                f"History of {known_name(device)}", [*damaged, *block_entries(timeline_blocks(past.timeline))]
            )
        else:
            self.explain("History", "Reading the history…" if device else self.why_no_device())

    def _sides(self) -> tuple[NamedSnapshot, NamedSnapshot] | None:
        """A and B, while a comparison is on show."""
        baseline, snapshot, device = self._baseline, self.state.snapshot, self.state.device
        if not baseline or (baseline.device and not device):
            return None
        a, b = baseline.snapshot(), NamedSnapshot(self.state.source.name, snapshot)
        if baseline.device and device:
            a = narrowed(a, baseline.device)
            b = NamedSnapshot(f"{device.id} {known_name(device)}", narrowed(snapshot, device))
        return NamedSnapshot(baseline.name, a), b

    def _show_comparison(self, a: NamedSnapshot, b: NamedSnapshot) -> None:
        comparison = compare_snapshots(a.snapshot, b.snapshot)
        self.sheet.border_subtitle = "esc goes back"
        self.fill(
            "What changed from A to B",
            comparison_entries(comparison, a.name, b.name, unchanged=self._all_rows),
        )

    def action_export(self) -> None:
        from cltop.tui.files import ask_to_export_comparison

        if sides := self._sides():
            ask_to_export_comparison(self.app, *sides)

    def _past_of(self, device: Device) -> Past | None:
        """What the history holds of the device; None until a worker has read it."""
        snapshot, saved = self.state.snapshot, sum(source.saved_runs for source in self.state.sources)
        about = self.state.source, device.key, saved

        def work() -> Iterator[Past]:
            if self._history is None or self._history[0] != saved:
                self._history = saved, load_runs()
            history = self._history[1]
            runs = list(runs_of(history, snapshot, device))[:RECENT_RUNS]
            yield Past(about, history, runs, timeline(history, snapshot, device))

        if about != self._asked:
            self._asked = about
            self._loader.start(lambda cancel: work(), self._loaded)
        return self._past if self._past and self._past.about == about else None

    def _loaded(self, past: Past) -> None:
        self._past = past
        self.show()

    def _choice_entries(self, device: Device | None, past: Past | None) -> Iterator[Entry]:
        if device and self.filter.value.strip():
            yield from self._peer_entries(device)
            return
        state = self.state
        sources = [s for s in state.sources if s is not state.source and s.snapshot.tools]
        sources.sort(key=lambda source: source.live != state.source.live)  # a file goes best with a file
        yield heading("Files and other machines")
        yield from (self._choice(source, source.name, "", partial(_whole, source)) for source in sources)
        if not sources:
            yield prose("Press o, or paste, to open someone's output.")
        if device is None:
            return
        yield from (GAP, heading("Past runs", f"of {device.id} {known_name(device)}"))
        for run, then in past.runs if past else ():
            name = f"{run.created:%Y-%m-%d %H:%M:%S}"
            yield self._choice(run.name, name, run_results(run), partial(_past_run, run, then))
        if past and not past.runs:
            yield prose("None yet. Every benchmark run is saved.")
        yield from (prose(damaged.message, DOUBT) for damaged in (past.history.damaged if past else ()))
        others = [(s, d) for s in (state.source, *sources) for d in s.snapshot.devices if d is not device]
        yield from (GAP, heading("Other devices")) if others else ()
        for source, other in others:
            where = "" if source is state.source else source.name
            pick = partial(_device_of, source, other)
            yield self._choice((source, other.key), f"{other.id} {known_name(other)}", where, pick)
        yield from (GAP, *self._peer_entries(device))

    def _peer_entries(self, device: Device) -> Iterator[Entry]:
        if self._peers[0] != device:
            self._peers = device, peers(self.state.snapshot.platform_of(device), device)
        wanted = self.filter.value.casefold().split()
        found = [peer for peer in self._peers[1] if all(word in peer.name.casefold() for word in wanted)]
        is_measured = any(row.value for row in comparable_rows(device, "fp32"))
        yield heading("Reference devices", "the nearest first" if is_measured else "/ searches them")
        for peer in found[:LISTED_PEERS]:
            speed = flops(peer.figures["fp32"]) if "fp32" in peer.figures else ""
            note = f"{speed} on paper" if peer.tool == SPECIFICATION else speed
            yield self._choice(("reference", peer.name), peer.name, note, partial(_reference, peer))
        if len(found) > LISTED_PEERS:
            yield prose(f"And {len(found) - LISTED_PEERS:,} more: / searches them.")
        yield prose(f"{reference.CREDIT} {specifications.CREDIT}" if found else "None has such a name.")

    def _choice(self, key: Hashable, name: str, note: str, pick: Callable[[], Baseline]) -> Entry:
        self._choices[key] = pick
        hint = text("Enter compares it with what is selected in the tree.", MUTED)
        return Entry(lambda width: text(name) + text(f"  {note}", MUTED), key, lambda: hint)

    def on_sheet_chosen(self, event: Sheet.Chosen) -> None:
        if pick := self._choices.get(event.entry.key):
            event.prevent_default()
            BackgroundWork(self).start(lambda cancel: [pick()], self._picked)

    def _picked(self, baseline: Baseline) -> None:
        self._baseline, self._picked_in = baseline, self.state.source
        self.action_clear_filter()
        self.show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        comparing = self._baseline is not None
        own = {"back": comparing or self.filter.display, "all_rows": comparing, "view": not comparing}
        own["export"] = comparing and self._sides() is not None
        own["open_filter"] = self.state.device is not None
        return own.get(action, super().check_action(action, parameters))

    def action_open_filter(self) -> None:
        self._baseline, self._in_history = None, False
        super().action_open_filter()
        self.show()

    def action_all_rows(self) -> None:
        self._all_rows = not self._all_rows
        self.show()

    def action_back(self) -> None:
        self._baseline = None
        self.action_clear_filter()
        self.show()

    def action_view(self) -> None:
        self._in_history = not self._in_history
        self.show()


def _whole(source: Source) -> Baseline:
    return Baseline(source.name, lambda: source.snapshot)


def _device_of(source: Source, device: Device) -> Baseline:
    return Baseline(f"{device.id} {known_name(device)}, {source.name}", lambda: source.snapshot, device)


def _reference(peer: Peer) -> Baseline:
    snapshot = peer_snapshot(peer.name)
    assert snapshot, "the name comes from the table"
    kind = "a specification" if SPECIFICATION in snapshot.tools else "a reference"
    return Baseline(f"{peer.name}, {kind}", lambda: snapshot, snapshot.devices[0])


def _past_run(run: SavedRun, outline: Device) -> Baseline:
    snapshot = run.open()
    device = next(device for device in snapshot.devices if device.id == outline.id)
    return Baseline(f"{known_name(device)}, {run.created:%Y-%m-%d %H:%M}", lambda: snapshot, device)
